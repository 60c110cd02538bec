# What the library and the command need. The tests find their own, and CUDA is looked for only when a program is compiled.

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")

# Defines TARGET for a library that distributions ship without a CMake package.
function(wick_find_plain target name header package)
  find_path(WICK_${name}_INCLUDE_DIR ${header})
  find_library(WICK_${name}_LIBRARY ${name})
  if(NOT WICK_${name}_INCLUDE_DIR OR NOT WICK_${name}_LIBRARY)
    message(FATAL_ERROR "Wick needs the library ${name}: install ${package}.")
  elseif(NOT TARGET ${target})
    add_library(${target} UNKNOWN IMPORTED)
    set_target_properties(${target} PROPERTIES IMPORTED_LOCATION "${WICK_${name}_LIBRARY}"
                                               INTERFACE_INCLUDE_DIRECTORIES "${WICK_${name}_INCLUDE_DIR}")
  endif()
endfunction()

find_package(Boost 1.74 REQUIRED CONFIG)
find_package(fmt 8 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
wick_find_plain(xxHash::xxhash xxhash xxhash.h libxxhash-dev)
wick_find_plain(isl::isl isl isl/set.h libisl-dev)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

# Staging makes and frees millions of small objects, and takes half as long with this allocator. It is optional.
find_library(WICK_ALLOCATOR mimalloc)
set(allocator "")
if(WICK_ALLOCATOR)
  set(allocator "${WICK_ALLOCATOR}")
endif()
