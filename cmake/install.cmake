# What `cmake --install` puts in a prefix, which may then be moved. The components are `runtime`,
# `development` and `python`.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Lets `target`, installed in `folder`, find libdrumlin, and other libraries where the build did.
function(drumlin_find_libraries_from target folder)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} NORMALIZE)
  file(RELATIVE_PATH libraries ${folder} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${libraries})
  set_property(TARGET ${target} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

drumlin_find_libraries_from(drumlin_library ${CMAKE_INSTALL_LIBDIR})
drumlin_find_libraries_from(drumlin ${CMAKE_INSTALL_BINDIR})
install(TARGETS drumlin COMPONENT runtime)
install(TARGETS drumlin_library EXPORT drumlin
  LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/drumlin TYPE INCLUDE COMPONENT development)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/drumlin)
install(EXPORT drumlin FILE drumlin-targets.cmake NAMESPACE drumlin::
  DESTINATION ${config_folder} COMPONENT development)
write_basic_package_version_file(drumlin-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/drumlin-config.cmake ${PROJECT_BINARY_DIR}/drumlin-config-version.cmake
  DESTINATION ${config_folder} COMPONENT development)

file(RELATIVE_PATH headers_from_libraries
  ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/drumlin.pc.in drumlin.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/drumlin.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)

if(TARGET _native)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  set(DRUMLIN_INSTALL_PACKAGEDIR
    lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages/drumlin
    CACHE STRING "The Python package's own folder, within the prefix")
  drumlin_find_libraries_from(_native ${DRUMLIN_INSTALL_PACKAGEDIR})
  install(TARGETS _native DESTINATION ${DRUMLIN_INSTALL_PACKAGEDIR} COMPONENT python)
  install(DIRECTORY python/drumlin/ DESTINATION ${DRUMLIN_INSTALL_PACKAGEDIR} COMPONENT python
    PATTERN __pycache__ EXCLUDE PATTERN *.so EXCLUDE)
endif()
