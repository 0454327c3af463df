# What injection.py preloads, so that faults reach the product with no hook in it.
if(DRUMLIN_BUILD_PYTHON)
  add_library(drumlin_faults MODULE preload/allocations.cc preload/files.cc)
  set_target_properties(drumlin_faults PROPERTIES
    LINK_LIBRARIES "drumlin_options;PkgConfig::sqlite;${CMAKE_DL_LIBS}"
    CXX_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()
