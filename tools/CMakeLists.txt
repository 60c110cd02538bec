# The `wick` command, and the stager's `main`, which it links with a snippet.

add_library(wick_stager STATIC stager/main.cpp)
target_link_libraries(wick_stager PRIVATE wick)
set_target_properties(wick_stager PROPERTIES POSITION_INDEPENDENT_CODE ON)
wick_place(wick_stager)

include(../cmake/rewriter.cmake)

get_target_property(BOOST_FOLDER Boost::headers INTERFACE_INCLUDE_DIRECTORIES)
list(REMOVE_ITEM BOOST_FOLDER ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
if(allocator)
  file(REAL_PATH "${allocator}" ALLOCATOR_FILE)  # which is there without the allocator's -dev package
endif()
configure_file(configuration.cpp.in configuration.cpp @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(wick_command ${sources} "${CMAKE_CURRENT_BINARY_DIR}/configuration.cpp")
add_executable(Wick::command ALIAS wick_command)
target_link_libraries(wick_command PRIVATE ${allocator} wick CLI11::CLI11 fmt::fmt)
set_target_properties(wick_command PROPERTIES OUTPUT_NAME wick EXPORT_NAME command UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # CLI11 is slow to compile
wick_place(wick_command)
add_dependencies(wick_command wick_stager ${rewriter})
