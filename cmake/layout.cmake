# The build folder is laid out as an installation is: bin/, lib/ and include/wick/. The command finds the rest from its
# own path (tools/installation.cpp), so the folders' names are fixed and the whole may move.

set(WICK_LAYERS runtime staging tensor codegen backends tools)

# A header sits beside its source. These links give it its public name, <wick/staging/graph.hpp>.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include/wick")
file(GLOB public_headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" include/wick/*)
foreach(path IN LISTS WICK_LAYERS public_headers)
  cmake_path(GET path FILENAME name)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${path}" "${PROJECT_BINARY_DIR}/include/wick/${name}" SYMBOLIC)
endforeach()

# Puts a target in its place. A generator expression keeps a folder for the configuration from being added.
function(wick_place target)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>"
    LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>"
    ARCHIVE_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>"
    DEBUG_POSTFIX ""
    INSTALL_RPATH "$ORIGIN/../lib"
    INSTALL_RPATH_USE_LINK_PATH ON
    BUILD_WITH_INSTALL_RPATH ON)
endfunction()
