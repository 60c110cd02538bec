cmake_minimum_required(VERSION 3.22)
project(Wick VERSION 0.1.0 LANGUAGES CXX)

option(WICK_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WICK_REWRITER "Build the rewriter of native control flow, if Clang's LibTooling is installed" ON)
option(WICK_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/library.cmake)
include(cmake/onnx.cmake)
add_subdirectory(tools)

if(WICK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
