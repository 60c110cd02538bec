# The rewriter of native control flow. `rewriter` names its target, or is empty without LibTooling.

set(rewriter "")
if(WICK_REWRITER)
  find_package(LibTooling 16)
endif()
if(NOT LibTooling_FOUND OR NOT WICK_REWRITER)
  return()
endif()

set(rewriter wick_rewriter)
file(GLOB sources CONFIGURE_DEPENDS rewriter/*.cpp)
add_executable(wick_rewriter ${sources})
target_link_libraries(wick_rewriter PRIVATE wick fmt::fmt LibTooling::LibTooling)
set_target_properties(wick_rewriter PROPERTIES OUTPUT_NAME wick-rewriter UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
wick_place(wick_rewriter)
set(CLANG_RESOURCE_FOLDER "${LibTooling_RESOURCE_DIR}")
set(LibTooling_VERSION ${LibTooling_VERSION} PARENT_SCOPE)
