# Builds against an installed Drumlin:
#
#   cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/examples
cmake_minimum_required(VERSION 3.20)
project(drumlin_examples LANGUAGES C CXX)

find_package(drumlin REQUIRED)
find_package(Threads REQUIRED)

add_executable(example_c example.c)
target_link_libraries(example_c PRIVATE drumlin::drumlin)

add_executable(example_cpp example.cc)
target_compile_features(example_cpp PRIVATE cxx_std_20)
target_link_libraries(example_cpp PRIVATE drumlin::drumlin Threads::Threads)
