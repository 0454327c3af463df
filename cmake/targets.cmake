# One library per source folder, and one test program per folder of tests/.

add_library(drumlin_options INTERFACE)
target_include_directories(drumlin_options INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
# Fused multiply-add would make a double's last bit depend on the instruction set.
target_compile_options(drumlin_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
  $<$<BOOL:${DRUMLIN_WERROR}>:-Werror>)

# drumlin_library(NAME [PUBLIC lib...] [PRIVATE lib...]) builds the current folder as drumlin_NAME.
function(drumlin_library name)
  cmake_parse_arguments(ARG "" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc *.h)
  add_library(drumlin_${name} STATIC ${sources})
  set_target_properties(drumlin_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(drumlin_${name} PUBLIC drumlin_options ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# For a library that works on every block. GCC would clear each 128-byte Mask with `rep stos`, which
# takes longer to start than plain stores take to finish, and would loop over its 16 words.
function(drumlin_tune_for_blocks name)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_compile_options(drumlin_${name} PRIVATE -mstringop-strategy=libcall -fpeel-loops)
  endif()
endfunction()

# drumlin_test(NAME lib...) builds the current folder as the GoogleTest program NAME_test.
function(drumlin_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE drumlin_options GTest::gmock GTest::gtest_main ${ARGN})
  # Tests spend longer compiling than running.
  target_compile_options(${name}_test PRIVATE -O0)
  if(DRUMLIN_SANITIZE)
    target_precompile_headers(${name}_test PRIVATE
      "$<$<COMPILE_LANGUAGE:CXX>:<gmock/gmock.h$<ANGLE-R>>")
  endif()
  add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()
