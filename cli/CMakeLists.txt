file(GLOB sources CONFIGURE_DEPENDS *.cc *.h)
add_executable(drumlin ${sources})
target_link_libraries(drumlin PRIVATE
  drumlin_options drumlin_datasets drumlin_report drumlin::drumlin
  CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json PkgConfig::libedit PkgConfig::utf8proc)
# They run once, and take three times as long to compile when optimized.
file(GLOB flag_sources CONFIGURE_DEPENDS *arguments.cc)
set_source_files_properties(${flag_sources} PROPERTIES COMPILE_OPTIONS -O0)
