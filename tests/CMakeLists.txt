find_package(GTest REQUIRED)

# Every test program gets it, so that none can reach an S3 service outside this machine.
add_library(drumlin_test_environment OBJECT environment/s3.cc)
target_link_libraries(drumlin_test_environment PRIVATE drumlin_options)
link_libraries(drumlin_test_environment)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
