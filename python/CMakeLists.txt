# drumlin._native, the compiled part of the Python package.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
# From PyPI or conda-forge, nanobind lies among Python's packages, where CMake does not look.
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG REQUIRED HINTS ${nanobind_hint})

set(DRUMLIN_PYTHON_OUTPUT ${CMAKE_CURRENT_SOURCE_DIR}/drumlin CACHE PATH
  "The folder that the Python module is built into")

file(GLOB sources CONFIGURE_DEPENDS native/*.cc)
nanobind_add_module(_native NB_STATIC NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_native PRIVATE drumlin_options drumlin::drumlin Threads::Threads)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${DRUMLIN_PYTHON_OUTPUT})
# nanobind builds for size, but this file runs once for each value of a result.
set_source_files_properties(native/rows.cc PROPERTIES COMPILE_OPTIONS -O2)
