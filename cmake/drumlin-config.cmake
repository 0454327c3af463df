# Gives the target drumlin::drumlin, for C and for C++20.
include(${CMAKE_CURRENT_LIST_DIR}/drumlin-targets.cmake)

# Older CMakes refuse a C++ feature in a project that has only C.
if(CMAKE_CXX_COMPILER_LOADED)
  set_property(TARGET drumlin::drumlin PROPERTY INTERFACE_COMPILE_FEATURES cxx_std_20)
endif()
