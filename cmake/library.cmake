# libdrumlin.so: the engine and the reports behind include/drumlin/. The CLI and the Python module
# link to it as any other program would.

file(CONFIGURE OUTPUT library.cc CONTENT "")
add_library(drumlin_library SHARED ${CMAKE_CURRENT_BINARY_DIR}/library.cc)
add_library(drumlin::drumlin ALIAS drumlin_library)
set_target_properties(drumlin_library PROPERTIES
  OUTPUT_NAME drumlin EXPORT_NAME drumlin
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(drumlin_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(drumlin_library PRIVATE
  "$<LINK_LIBRARY:WHOLE_ARCHIVE,drumlin_engine,drumlin_capi,drumlin_report>")
target_link_options(drumlin_library PRIVATE LINKER:--no-undefined LINKER:--build-id
  LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
set_property(TARGET drumlin_library PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)
