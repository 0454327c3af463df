# Builds under the sanitizers, which need clang. docs/reference/development.md says how to run them.

set(DRUMLIN_SANITIZE "" CACHE STRING "address (with undefined behaviour and fuzzers) or thread")

if(DRUMLIN_SANITIZE STREQUAL address)
  set(checks address,undefined)
elseif(DRUMLIN_SANITIZE STREQUAL thread)
  set(checks thread)
elseif(DRUMLIN_SANITIZE)
  message(FATAL_ERROR "DRUMLIN_SANITIZE is ${DRUMLIN_SANITIZE}, but must be address or thread.")
endif()

if(DRUMLIN_SANITIZE)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    message(FATAL_ERROR "DRUMLIN_SANITIZE needs clang. `./dev soak asan` sets it up.")
  endif()
  # A shared runtime, since libdrumlin.so must have no undefined symbol.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir
    OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(GLOB runtime_folders ${resources}/lib/*linux*)
  list(APPEND CMAKE_BUILD_RPATH ${runtime_folders})
  add_compile_options(-fsanitize=${checks} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${checks} -shared-libsan)
  # Parsing these would be half of the build.
  foreach(header algorithm array atomic chrono cmath filesystem functional map memory mutex optional
      span string thread unordered_map variant vector)
    target_precompile_headers(drumlin_options INTERFACE
      "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
  target_precompile_headers(drumlin_options INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:<fmt/format.h$<ANGLE-R>>")
  target_link_libraries(drumlin_options INTERFACE fmt::fmt)
endif()

# Built with the tests too, so that CI compiles and lints it.
if(DRUMLIN_SANITIZE STREQUAL thread OR DRUMLIN_BUILD_TESTS)
  add_library(drumlin_tbb_under_tsan OBJECT tests/environment/tbb_under_tsan.cc)
  target_link_libraries(drumlin_tbb_under_tsan PRIVATE TBB::tbb)
endif()
if(DRUMLIN_SANITIZE STREQUAL thread)
  target_link_libraries(drumlin_options INTERFACE
    $<TARGET_OBJECTS:drumlin_tbb_under_tsan> TBB::tbb ${CMAKE_DL_LIBS})
endif()

# Folders that touch every row are optimised. The others would compile for longer than they run.
function(drumlin_sanitize_libraries)
  foreach(folder core kernels functions exec)
    target_compile_options(drumlin_${folder} PRIVATE -O1)
  endforeach()
  if(DRUMLIN_SANITIZE STREQUAL address)
    # What guides the fuzzers. Tracing comparisons would slow the kernels too much.
    foreach(folder core kernels functions storage planner)
      target_compile_options(drumlin_${folder} PRIVATE
        -fsanitize-coverage=inline-8bit-counters,pc-table)
    endforeach()
    target_compile_options(drumlin_planner PRIVATE -fsanitize-coverage=trace-cmp)
  endif()
endfunction()
