# What the library and the command need. The tests find their own, and CUDA is looked for only when a program is compiled.

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")

find_package(Boost 1.74 REQUIRED CONFIG)
find_package(fmt 8 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(xxHash REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

# Staging makes and frees millions of small objects, and takes half as long with this allocator. It is optional.
find_library(WICK_ALLOCATOR mimalloc)
set(allocator "")
if(WICK_ALLOCATOR)
  set(allocator "${WICK_ALLOCATOR}")
endif()
