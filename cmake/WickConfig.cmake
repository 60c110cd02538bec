# What find_package(Wick) reads. It gives Wick::wick, Wick::command and wick_add_model.

include(CMakeFindDependencyMacro)
find_dependency(Boost 1.74 CONFIG)

include("${CMAKE_CURRENT_LIST_DIR}/WickTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/WickAddModel.cmake")
