# tests/kernels, compiled as emitted programs are, once for each vector width that this machine can run.

include(CheckCXXSourceRuns)
find_library(OpenBLAS_LIBRARY openblas REQUIRED)

set(program_flags -O2 -fopenmp -fno-math-errno -fno-trapping-math -fwrapv)

function(wick_add_kernel_tests name)
  wick_add_tests(${name} kernels)
  target_compile_options(test_${name} PRIVATE ${program_flags} ${ARGN})
  target_link_libraries(test_${name} PRIVATE OpenMP::OpenMP_CXX "${OpenBLAS_LIBRARY}")
endfunction()

if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  wick_add_kernel_tests(kernels -march=native)
  return()
endif()

wick_add_kernel_tests(kernels -march=native -mprefer-vector-width=512)
check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"avx512f\"); }" WICK_HOST_AVX512)
if(WICK_HOST_AVX512)
  wick_add_kernel_tests(kernels_avx2 -march=x86-64-v3)
endif()

# SSE2 is only for `ctest -C all`.
file(GLOB sources CONFIGURE_DEPENDS kernels/*.cpp)
add_executable(test_kernels_sse2 EXCLUDE_FROM_ALL ${sources})
set_target_properties(test_kernels_sse2 PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(test_kernels_sse2 PRIVATE ${program_flags} -march=x86-64)
target_link_libraries(test_kernels_sse2 PRIVATE wick_test_main OpenMP::OpenMP_CXX "${OpenBLAS_LIBRARY}")
add_test(NAME kernels_sse2 CONFIGURATIONS all COMMAND test_kernels_sse2)
set_tests_properties(kernels_sse2 PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)

# NEON, under an emulator. There is no OpenBLAS for it, so files with "blas" in their name stay out.
find_program(WICK_AARCH64_CXX NAMES aarch64-linux-gnu-g++-12 aarch64-linux-gnu-g++)
find_program(WICK_QEMU_AARCH64 qemu-aarch64)
if(NOT WICK_AARCH64_CXX OR NOT WICK_QEMU_AARCH64)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" main.cpp kernels/*.cpp)
list(FILTER sources EXCLUDE REGEX "blas")
get_target_property(doctest_dirs doctest::doctest INTERFACE_INCLUDE_DIRECTORIES)
list(TRANSFORM doctest_dirs PREPEND -idirafter)
list(TRANSFORM WICK_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
set(neon "${CMAKE_CURRENT_BINARY_DIR}/neon")
file(MAKE_DIRECTORY "${neon}/kernels")
set(objects "")
foreach(source IN LISTS sources)
  add_custom_command(
    OUTPUT "${neon}/${source}.o"
    COMMAND "${WICK_AARCH64_CXX}" -std=c++20 ${program_flags} ${WICK_WARNINGS} -Wno-psabi ${includes} ${doctest_dirs}
            "-I${CMAKE_CURRENT_SOURCE_DIR}" -MD -MF "${neon}/${source}.d"
            -c "${CMAKE_CURRENT_SOURCE_DIR}/${source}" -o "${neon}/${source}.o"
    DEPENDS ${source}
    DEPFILE "${neon}/${source}.d"
    VERBATIM)
  list(APPEND objects "${neon}/${source}.o")
endforeach()
add_custom_command(
  OUTPUT "${neon}/test_kernels"
  COMMAND "${WICK_AARCH64_CXX}" -fopenmp ${objects} -o "${neon}/test_kernels"
  DEPENDS ${objects}
  VERBATIM)
add_custom_target(test_kernels_neon DEPENDS "${neon}/test_kernels")
add_test(NAME kernels_neon CONFIGURATIONS all
         COMMAND "${WICK_QEMU_AARCH64}" -L /usr/aarch64-linux-gnu "${neon}/test_kernels" --test-suite-exclude=slow)
