# Defines LibTooling::LibTooling, and LibTooling_RESOURCE_DIR for Clang's own headers. Clang's CMake package would need
# every static library and tool of LLVM to be installed, so this looks for just the two shared libraries.

file(GLOB prefixes /usr/lib/llvm-1[6-9] /usr/lib/llvm-[2-9][0-9])
find_path(LibTooling_INCLUDE_DIR clang/Tooling/Tooling.h HINTS ${prefixes} PATH_SUFFIXES include)
if(LibTooling_INCLUDE_DIR)
  cmake_path(GET LibTooling_INCLUDE_DIR PARENT_PATH prefix)
  set(libraries "${prefix}/lib" "${prefix}/lib64")
  find_library(LibTooling_CLANG_LIBRARY clang-cpp PATHS ${libraries} NO_DEFAULT_PATH)
  find_library(LibTooling_LLVM_LIBRARY LLVM PATHS ${libraries} NO_DEFAULT_PATH)
  find_file(LibTooling_CONFIGURATION llvm/Config/llvm-config.h PATHS "${LibTooling_INCLUDE_DIR}" NO_DEFAULT_PATH)
  if(LibTooling_CONFIGURATION)
    file(STRINGS "${LibTooling_CONFIGURATION}" major REGEX "define LLVM_VERSION_MAJOR")
    string(REGEX MATCH "[0-9]+" LibTooling_VERSION "${major}")
    find_path(LibTooling_RESOURCE_DIR include/stddef.h PATHS ${libraries} PATH_SUFFIXES "clang/${LibTooling_VERSION}"
              NO_DEFAULT_PATH)
  endif()
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibTooling VERSION_VAR LibTooling_VERSION
                                  REQUIRED_VARS LibTooling_CLANG_LIBRARY LibTooling_LLVM_LIBRARY LibTooling_RESOURCE_DIR
                                  REASON_FAILURE_MESSAGE "install libclang-16-dev, libclang-cpp16-dev and llvm-16-dev")

if(LibTooling_FOUND AND NOT TARGET LibTooling::LibTooling)
  add_library(LibTooling::LibTooling INTERFACE IMPORTED)
  target_include_directories(LibTooling::LibTooling INTERFACE "${LibTooling_INCLUDE_DIR}")
  target_link_libraries(LibTooling::LibTooling INTERFACE "${LibTooling_CLANG_LIBRARY}" "${LibTooling_LLVM_LIBRARY}")
endif()
