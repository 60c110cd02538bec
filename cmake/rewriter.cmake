# The rewriter of native control flow, and Clang's precompiled form of the prelude. Without LibTooling there is neither.

if(WICK_REWRITER)
  find_package(LibTooling 16)
endif()
set(REWRITER "")
set(REWRITER_FLAGS -std=c++20)
if(NOT LibTooling_FOUND OR NOT WICK_REWRITER)
  add_custom_target(wick_rewriter_prelude)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS rewriter/*.cpp)
add_executable(wick_rewriter ${sources})
target_link_libraries(wick_rewriter PRIVATE wick fmt::fmt LibTooling::LibTooling)
set_target_properties(wick_rewriter PROPERTIES OUTPUT_NAME wick-rewriter UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(REWRITER "$<TARGET_FILE:wick_rewriter>")

# As system headers, Wick's own are told from the user's, which are rewritten.
list(APPEND REWRITER_FLAGS -resource-dir "${LibTooling_RESOURCE_DIR}")
foreach(directory IN LISTS WICK_INCLUDE_DIRS boost_dirs)
  list(APPEND REWRITER_FLAGS -isystem "${directory}")
endforeach()
set(parsed "${CMAKE_CURRENT_BINARY_DIR}/rewriter_prelude.pch")
add_custom_command(
  OUTPUT "${parsed}"
  COMMAND wick_rewriter precompile "${parsed}" "${PRELUDE}" ${REWRITER_FLAGS}
  DEPENDS wick_rewriter wick_prelude "${PRECOMPILED_PRELUDE}"
  COMMENT "Precompiling <wick/wick.hpp> for the rewriter"
  VERBATIM)
add_custom_target(wick_rewriter_prelude DEPENDS "${parsed}")
list(APPEND REWRITER_FLAGS -include-pch "${parsed}")
