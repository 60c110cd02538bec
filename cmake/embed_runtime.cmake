# Run with -P: writes OUTPUT, the source of FUNCTION, which HEADER declares, from the files under ROOT/FOLDER.

file(GLOB_RECURSE names RELATIVE "${ROOT}" "${ROOT}/${FOLDER}/*")
set(PIECES "")
foreach(name IN LISTS names)
  file(READ "${ROOT}/${name}" text)
  string(APPEND PIECES "  if (name == \"${name}\") return R\"wick_piece(${text})wick_piece\";\n")
endforeach()
configure_file("${CMAKE_CURRENT_LIST_DIR}/runtime_pieces.cpp.in" "${OUTPUT}" @ONLY)
file(TOUCH "${OUTPUT}")
