cmake_minimum_required(VERSION 3.25)
project(drumlin VERSION 0.1.0 LANGUAGES C CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "Drumlin needs GCC 12 or later, and ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_VERSION}. Name another compiler in CXX.")
endif()

option(DRUMLIN_BUILD_TESTS "Build the tests" ON)
option(DRUMLIN_BUILD_BENCHMARKS "Build the kernel benchmarks" ON)
option(DRUMLIN_BUILD_PYTHON "Build the Python module" ON)
option(DRUMLIN_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

if(DRUMLIN_BUILD_TESTS)
  enable_testing()
endif()

foreach(folder core kernels cuda functions storage planner exec layout io engine capi report datasets)
  add_subdirectory(${folder})
endforeach()
include(cmake/library.cmake)
add_subdirectory(cli)
if(DRUMLIN_BUILD_PYTHON)
  add_subdirectory(python)
endif()
include(cmake/install.cmake)

if(DRUMLIN_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(DRUMLIN_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
