# Each public header must compile alone, as standard C++, with only include/ to search.
file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include
  ${PROJECT_SOURCE_DIR}/include/drumlin/*.h)
add_library(public_headers_alone OBJECT)
foreach(header ${headers})
  file(CONFIGURE OUTPUT ${header}.cc CONTENT "#include <${header}>\n")
  target_sources(public_headers_alone PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${header}.cc)
endforeach()
set_target_properties(public_headers_alone PROPERTIES
  CXX_EXTENSIONS OFF EXPORT_COMPILE_COMMANDS OFF LINK_LIBRARIES "")
target_include_directories(public_headers_alone PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(public_headers_alone PRIVATE -O0 -Wall -Wextra -Wpedantic -Werror)
