# The `wick` command, and what it compiles a snippet with: a precompiled header and the stager's `main`.

add_library(wick_stager OBJECT stager/main.cpp)
target_link_libraries(wick_stager PRIVATE wick)
set_target_properties(wick_stager PROPERTIES POSITION_INDEPENDENT_CODE ON)

# A compiler accepts a precompiled header only with the flags that made it, so both uses share this list.
set(SNIPPET_FLAGS -std=c++20 -O0 -pipe -Werror=return-type -Winvalid-pch)
foreach(directory IN LISTS WICK_INCLUDE_DIRS)
  list(APPEND SNIPPET_FLAGS "-I${directory}")
endforeach()
get_target_property(boost_dirs Boost::headers INTERFACE_INCLUDE_DIRECTORIES)
list(REMOVE_ITEM boost_dirs ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
foreach(directory IN LISTS boost_dirs)
  list(APPEND SNIPPET_FLAGS -isystem "${directory}")
endforeach()

# Given `-include prelude.hpp`, both compilers load the precompiled file beside it, whatever the snippet starts with.
set(PRELUDE "${CMAKE_CURRENT_BINARY_DIR}/prelude.hpp")
file(CONFIGURE OUTPUT "${PRELUDE}" CONTENT "#include <wick/tools/stager/prelude.hpp>\n")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(PRECOMPILED_PRELUDE "${PRELUDE}.gch")
else()
  set(PRECOMPILED_PRELUDE "${PRELUDE}.pch")
  set(instantiate -fpch-instantiate-templates)
endif()
add_custom_command(
  OUTPUT "${PRECOMPILED_PRELUDE}"
  COMMAND "${CMAKE_CXX_COMPILER}" ${SNIPPET_FLAGS} ${instantiate} -MD -MF "${PRELUDE}.d" -MQ "${PRECOMPILED_PRELUDE}"
          -x c++-header "${PRELUDE}" -o "${PRECOMPILED_PRELUDE}"
  DEPENDS "${PRELUDE}"
  DEPFILE "${PRELUDE}.d"
  COMMENT "Precompiling <wick/wick.hpp> for snippets"
  VERBATIM)
add_custom_target(wick_prelude DEPENDS "${PRECOMPILED_PRELUDE}")

include(../cmake/rewriter.cmake)

list(JOIN REWRITER_FLAGS ")\", R\"(" QUOTED_REWRITER_FLAGS)
list(JOIN SNIPPET_FLAGS ")\", R\"(" QUOTED_FLAGS)
configure_file(installation.cpp.in installation.cpp.in @ONLY)
file(GENERATE OUTPUT installation.cpp INPUT "${CMAKE_CURRENT_BINARY_DIR}/installation.cpp.in")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(wick_command ${sources} "${CMAKE_CURRENT_BINARY_DIR}/installation.cpp")
target_link_libraries(wick_command PRIVATE ${allocator} wick CLI11::CLI11)
set_target_properties(wick_command PROPERTIES OUTPUT_NAME wick RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_dependencies(wick_command wick_stager wick_prelude wick_rewriter_prelude)
