# What `cpack` makes: a tarball, and a .deb where Debian's tools are.

set(CPACK_GENERATOR TGZ)
find_program(WICK_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(WICK_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_NAME wick)
set(CPACK_PACKAGE_CONTACT "The Wick authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Staged C++ language for differentiable programs")
set(CPACK_PACKAGE_DESCRIPTION "Wick turns a C++ function or an ONNX file into one standalone source file,
which trains or serves the model with no framework and no Python.")
set(CPACK_PACKAGE_FILE_NAME "wick-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

# dpkg-shlibdeps finds the shared libraries. These are what the command compiles snippets and their programs with.
set(depends g++ "libboost-dev (>= 1.74)" libopenblas-openmp-dev zlib1g-dev)
string(REGEX MATCH "^[0-9]+" major "${CMAKE_CXX_COMPILER_VERSION}")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND depends g++-${major})
else()
  list(APPEND depends clang-${major})
endif()
if(TARGET wick_rewriter)
  list(APPEND depends libclang-common-${LibTooling_VERSION}-dev)
endif()
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake, graphviz, make")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

include(CPack)
