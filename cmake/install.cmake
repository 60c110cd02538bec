# What `cmake --install` copies, in the layout of layout.cmake.

install(TARGETS wick wick_headers wick_command EXPORT WickTargets RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS wick_stager ARCHIVE DESTINATION lib)
if(TARGET wick_rewriter)
  install(TARGETS wick_rewriter RUNTIME DESTINATION bin)
endif()
install(DIRECTORY include/wick/ ${WICK_LAYERS} DESTINATION include/wick
        FILES_MATCHING REGEX "\\.(hpp|cuh|h)$" PATTERN rewriter EXCLUDE PATTERN page EXCLUDE)

install(FILES README.md LICENSE DESTINATION share/doc/wick)
install(DIRECTORY docs examples DESTINATION share/doc/wick USE_SOURCE_PERMISSIONS)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(WickConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT WickTargets NAMESPACE Wick:: DESTINATION lib/cmake/Wick)
install(FILES cmake/WickConfig.cmake cmake/WickAddModel.cmake "${PROJECT_BINARY_DIR}/WickConfigVersion.cmake"
        DESTINATION lib/cmake/Wick)
