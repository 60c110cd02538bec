# ONNX files are read with protobuf and ONNX's own classes. Without them Wick builds, and refuses such files.

option(WICK_ONNX "Read and write ONNX files, if libonnx-dev and libprotobuf-dev are installed" ON)

set(WICK_HAS_ONNX OFF)
if(WICK_ONNX)
  find_package(Protobuf QUIET)
  if(Protobuf_FOUND)
    find_package(ONNX QUIET CONFIG)
  endif()
  if(Protobuf_FOUND AND ONNX_FOUND)
    set(WICK_HAS_ONNX ON)
  endif()
endif()

# The one source that sees protobuf's headers is compiled apart, so that edits beside it do not pay for them.
set(wire "${PROJECT_SOURCE_DIR}/tensor/onnx/proto/wire.cpp")
set_source_files_properties("${wire}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(WICK_HAS_ONNX)
  # Linking the target itself would give its definitions to every source of the library.
  target_link_libraries(wick PRIVATE $<TARGET_FILE:onnx_proto> protobuf::libprotobuf)
  get_target_property(folders onnx_proto INTERFACE_INCLUDE_DIRECTORIES)
  list(APPEND folders ${Protobuf_INCLUDE_DIRS})
  list(REMOVE_ITEM folders ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
  set_source_files_properties("${wire}" PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS WICK_HAS_ONNX
                              INCLUDE_DIRECTORIES "${folders}")
endif()

# The runner of ONNX's own test cases, which scripts/onnx-conformance starts.
if(WICK_HAS_ONNX AND WICK_TESTS)
  file(GLOB sources CONFIGURE_DEPENDS tests/onnx/conformance/*.cpp)
  add_executable(onnx_conformance ${sources})
  target_link_libraries(onnx_conformance PRIVATE wick fmt::fmt)
  target_compile_options(onnx_conformance PRIVATE -O0)
  set_target_properties(onnx_conformance PROPERTIES UNITY_BUILD ON RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
endif()
