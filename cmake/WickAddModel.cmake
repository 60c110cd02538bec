# wick_add_model(NAME SRC [LIBRARY [SHARED] [PREFIX name]] [BACKEND cpu|cuda] [MARCH processor]
#                [SETTINGS name=value...] [INCLUDE_DIRECTORIES folder...] [DEPENDS file...] [OPTIONS word...])
#
# Makes the program or library NAME from a snippet, an .onnx or a .wir file. `wick emit` writes the source at build
# time, and the project's own compiler builds it, so the result is an ordinary target that does not link Wick.

include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

# Links those of the given libraries that were found, and keeps only what the emitted source turns out to call.
function(_wick_link_if_used target)
  list(FILTER ARGN EXCLUDE REGEX "-NOTFOUND$")
  if(ARGN)
    list(JOIN ARGN "," libraries)
    target_link_libraries(${target} PRIVATE "-Wl,--push-state,--as-needed,${libraries},--pop-state")
  endif()
endfunction()

# The flags are those of an emitted source's first line, and tests/install compares the two.
function(_wick_compile_for_cpu target march threads)
  target_compile_features(${target} PRIVATE cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE -O2 -fno-math-errno -fno-trapping-math -fwrapv)
  if(march)
    target_compile_options(${target} PRIVATE -march=${march})
  elseif(NOT CMAKE_CROSSCOMPILING)
    target_compile_options(${target} PRIVATE -march=native)
  endif()
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    target_compile_options(${target} PRIVATE -mprefer-vector-width=512)
  endif()
  if(threads)
    target_compile_options(${target} PRIVATE -fopenmp)
    target_link_libraries(${target} PRIVATE -fopenmp)
  else()
    target_compile_options(${target} PRIVATE -fopenmp-simd)
  endif()
  _wick_link_if_used(${target} "${WICK_OPENBLAS}" "${WICK_ZLIB}")
endfunction()

function(_wick_compile_for_cuda target)
  find_package(CUDAToolkit REQUIRED)
  find_library(WICK_CUDNN cudnn HINTS "${CUDAToolkit_LIBRARY_DIR}")
  target_compile_options(${target} PRIVATE -std=c++20 -O2 -diag-suppress=39,61,186
                         -Xcompiler=-fno-math-errno,-fno-trapping-math,-fwrapv)
  set_property(TARGET ${target} PROPERTY CUDA_STANDARD)
  target_link_libraries(${target} PRIVATE CUDA::cublas)
  if(WICK_CUDNN)
    target_link_libraries(${target} PRIVATE "${WICK_CUDNN}")
  endif()
  _wick_link_if_used(${target} "${WICK_ZLIB}")
endfunction()

function(wick_add_model name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "LIBRARY;SHARED" "BACKEND;PREFIX;MARCH"
                        "SETTINGS;INCLUDE_DIRECTORIES;DEPENDS;OPTIONS")
  if(NOT arg_BACKEND)
    set(arg_BACKEND cpu)
  endif()
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "wick_add_model(${name}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT arg_LIBRARY AND (arg_SHARED OR arg_PREFIX))
    message(FATAL_ERROR "wick_add_model(${name}): SHARED and PREFIX go with LIBRARY")
  elseif(NOT arg_BACKEND MATCHES "^(cpu|cuda)$")
    message(FATAL_ERROR "wick_add_model(${name}): BACKEND is cpu or cuda, not '${arg_BACKEND}'")
  elseif(arg_BACKEND STREQUAL "cuda" AND NOT CMAKE_CUDA_COMPILER_LOADED)
    message(FATAL_ERROR "wick_add_model(${name}): BACKEND cuda needs CUDA among the project's languages")
  elseif(arg_BACKEND STREQUAL "cpu" AND NOT CMAKE_CXX_COMPILER_LOADED)
    message(FATAL_ERROR "wick_add_model(${name}): CXX must be among the project's languages")
  endif()

  set(options ${arg_OPTIONS})
  foreach(setting IN LISTS arg_SETTINGS)
    list(APPEND options "--set=${setting}")
  endforeach()
  foreach(directory IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH directory)
    list(APPEND options -I "${directory}")
  endforeach()
  find_library(WICK_ZLIB z)
  find_library(WICK_OPENBLAS openblas)
  if(arg_BACKEND STREQUAL "cpu" AND NOT WICK_OPENBLAS AND NOT "--no-blas" IN_LIST options)
    message(STATUS "There is no OpenBLAS, so ${name} is emitted with --no-blas")
    list(APPEND options --no-blas)
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.wick")
  file(MAKE_DIRECTORY "${folder}")
  set(emitted "${folder}/${name}.cpp")
  if(arg_BACKEND STREQUAL "cuda")
    set(emitted "${folder}/${name}.cu")
  endif()
  set(outputs "${emitted}")
  if(arg_LIBRARY)
    if(NOT arg_PREFIX)
      string(MAKE_C_IDENTIFIER "${name}" arg_PREFIX)
    endif()
    list(APPEND options --library --prefix "${arg_PREFIX}")
    list(APPEND outputs "${folder}/${name}.h")
  endif()
  cmake_path(ABSOLUTE_PATH source NORMALIZE)
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND Wick::command emit "${source}" -o "${emitted}" --backend ${arg_BACKEND} --depfile "${emitted}.d" ${options}
    DEPENDS "${source}" ${arg_DEPENDS} Wick::command Wick::wick
    DEPFILE "${emitted}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Staging ${name}"
    VERBATIM)

  # Only staging shows whether there are weights. A program looks for them under its own name.
  set(weights "${folder}/${name}.safetensors")
  if(NOT arg_LIBRARY)
    add_executable(${name} ${outputs})
    add_custom_command(TARGET ${name} POST_BUILD VERBATIM COMMAND test ! -e "${weights}" ||
                       "${CMAKE_COMMAND}" -E copy "${weights}" "$<TARGET_FILE:${name}>.safetensors")
  elseif(arg_SHARED)
    add_library(${name} SHARED ${outputs})
  else()
    add_library(${name} ${outputs})
  endif()
  if(arg_LIBRARY)
    target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${folder}>")
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON PUBLIC_HEADER "${folder}/${name}.h")
  endif()
  set_target_properties(${name} PROPERTIES WICK_WEIGHTS "${weights}")

  if(arg_BACKEND STREQUAL "cuda")
    _wick_compile_for_cuda(${name})
  elseif(arg_LIBRARY AND "--no-blas" IN_LIST options)
    _wick_compile_for_cpu(${name} "${arg_MARCH}" FALSE)
  else()
    _wick_compile_for_cpu(${name} "${arg_MARCH}" TRUE)
  endif()
endfunction()

cmake_policy(POP)
