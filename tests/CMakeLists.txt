# Each folder that holds *_test.cpp files is one executable, test_<folder>, and each such file is one CTest test.
# `ctest -C all` adds the doctest suite "slow" and the NEON and SSE2 kernels.

find_package(doctest REQUIRED)
find_package(OpenMP REQUIRED)
find_package(ZLIB REQUIRED)

# It has room for all the precompiled headers that the tests share.
set(cache "WICK_CACHE_DIR=${PROJECT_BINARY_DIR}/cache;WICK_CACHE_MB=2048")

# Registers the tests of an area under NAME. The remaining arguments are the command that runs its executable.
function(wick_register_tests name area)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/${area}" ${area}/*_test.cpp)
  set(tests ${name}/slow)
  add_test(NAME ${name}/slow CONFIGURATIONS all COMMAND ${ARGN} --test-suite=slow)
  foreach(file IN LISTS files)
    # Excluding the other files, where selecting this one would do, keeps cases that are defined in a header.
    set(others ${files})
    list(REMOVE_ITEM others ${file})
    list(TRANSFORM others PREPEND "*/")
    list(JOIN others "," others)
    string(REPLACE "_test.cpp" "" stem ${file})
    add_test(NAME ${name}/${stem} COMMAND ${ARGN} --test-suite-exclude=slow --source-file-exclude=${others})
    list(APPEND tests ${name}/${stem})
  endforeach()
  # Tests run side by side, and a thread that spins would wait for one that has no core.
  set_tests_properties(${tests} PROPERTIES TIMEOUT 900
                       ENVIRONMENT "${cache};OMP_WAIT_POLICY=passive")
  set_tests_properties(${name}/slow PROPERTIES TIMEOUT 7200)
endfunction()

# Builds test_<NAME> from all the sources of an area.
function(wick_add_tests name area)
  file(GLOB sources CONFIGURE_DEPENDS ${area}/*.cpp)
  add_executable(test_${name} ${sources})
  set_target_properties(test_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(test_${name} PRIVATE wick_test_main)
  wick_register_tests(${name} ${area} test_${name})
endfunction()

# It checks what a snippet sees, so it must not see what other tests include.
set_source_files_properties(staging/names_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(wick_test_main OBJECT main.cpp)
target_link_libraries(wick_test_main PUBLIC doctest::doctest wick_headers)
target_include_directories(wick_test_main PUBLIC .)
target_compile_definitions(wick_test_main PUBLIC "WICK_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(wick_test_support STATIC ${sources})
target_link_libraries(wick_test_support PUBLIC wick_test_main wick fmt::fmt ZLIB::ZLIB ${CMAKE_DL_LIBS})
set_target_properties(wick_test_support PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(wick_test_support PUBLIC -O0)
target_compile_definitions(wick_test_support PUBLIC "WICK_COMMAND=\"$<TARGET_FILE:wick_command>\"")
target_precompile_headers(wick_test_support PRIVATE
  <doctest/doctest.h> <filesystem> <fmt/format.h> <sstream> <wick/wick.hpp>)
include(../cmake/cuda_emulator.cmake)

file(GLOB areas CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*_test.cpp)
list(TRANSFORM areas REPLACE "/.*" "")
list(REMOVE_DUPLICATES areas)
if(WICK_HAS_ONNX)
  add_test(NAME onnx/cases COMMAND onnx_conformance --strict "${CMAKE_CURRENT_SOURCE_DIR}/onnx/models")
  set_tests_properties(onnx/cases PROPERTIES ENVIRONMENT "${cache}")
else()
  list(REMOVE_ITEM areas onnx)
endif()
foreach(area IN LISTS areas)
  if(area STREQUAL "kernels")
    include(../cmake/kernel_tests.cmake)
    continue()
  endif()
  wick_add_tests(${area} ${area})
  if(area STREQUAL "runtime")
    target_link_libraries(test_runtime PRIVATE fmt::fmt ZLIB::ZLIB OpenMP::OpenMP_CXX)
  elseif(area STREQUAL "fuzz")
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
    target_compile_options(test_fuzz PRIVATE ${sanitizers} -O0 -g1 -D_GLIBCXX_ASSERTIONS)
    target_link_options(test_fuzz PRIVATE ${sanitizers})
    target_link_libraries(test_fuzz PRIVATE ZLIB::ZLIB)
  elseif(NOT area STREQUAL "layers")
    target_link_libraries(test_${area} PRIVATE wick_test_support)
    target_precompile_headers(test_${area} REUSE_FROM wick_test_support)
    add_dependencies(test_${area} wick_command)
  endif()
endforeach()

# The benchmark harness is Python, and so is its test. So are the tests of installing, the docs and the course.
find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME benchmarks/harness COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/benchmarks/harness_test.py")
  add_test(NAME torch/package CONFIGURATIONS all COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/torch/package_test.py")
  set_tests_properties(torch/package PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
                       "WICK=$<TARGET_FILE:wick_command>;WICK_CACHE_DIR=${PROJECT_BINARY_DIR}/cache")

  if(WICK_INSTALL AND PROJECT_IS_TOP_LEVEL)
    set(installing Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/install/install_test.py" "${PROJECT_BINARY_DIR}")
    add_test(NAME install/packages COMMAND ${installing} Packages)
    add_test(NAME install/git COMMAND ${installing} FromGit)
    add_test(NAME install/slow CONFIGURATIONS all COMMAND ${installing} Slow)
    set_tests_properties(install/packages install/git install/slow PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
  endif()

  # The remaining arguments are unittest's.
  function(wick_add_docs_test name file)
    add_test(NAME ${name} COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/${file}"
                                  "$<TARGET_FILE:wick_command>" "${PROJECT_BINARY_DIR}" ${ARGN})
    set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT
                         "${cache};OMP_WAIT_POLICY=passive;CXX=${CMAKE_CXX_COMPILER}")
    if(NOT TARGET wick_rewriter AND name MATCHES "docs/code|course/0[56]")  # They show native control flow.
      set_tests_properties(${name} PROPERTIES DISABLED ON)
    endif()
  endfunction()

  file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" docs/*_test.py)
  foreach(file IN LISTS files)
    string(REPLACE "_test.py" "" name ${file})
    wick_add_docs_test(${name} ${file})
  endforeach()

  set(course "${PROJECT_SOURCE_DIR}/docs/course")
  file(GLOB lessons CONFIGURE_DEPENDS RELATIVE "${course}" "${course}/*/README.md")
  list(TRANSFORM lessons REPLACE "/.*" "")
  foreach(lesson IN LISTS lessons)
    string(REPLACE "-" "_" method ${lesson})
    wick_add_docs_test(course/${lesson} course/course_test.py Lessons.test_${method})
  endforeach()
endif()

# A new build folder has no times to go by. The longest tests start first, so that no core idles at the end.
get_property(tests DIRECTORY PROPERTY TESTS)
list(FILTER tests INCLUDE REGEX "^(examples|install|library|onnx|native|random|vmap|command|cuda|training|models|docs/code)")
set_tests_properties(${tests} PROPERTIES COST 100)
