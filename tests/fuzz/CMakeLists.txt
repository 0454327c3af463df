add_library(fuzz_targets STATIC targets/targets.cc targets/partition.cc targets/sql.cc)
target_link_libraries(fuzz_targets PUBLIC drumlin_engine drumlin_planner)
target_compile_options(fuzz_targets PRIVATE -O0)

drumlin_test(fuzz fuzz_targets)

# Every build compiles it, and the one with libFuzzer links it.
add_library(fuzzer_entry OBJECT libfuzzer/entry.cc)
target_link_libraries(fuzzer_entry PUBLIC fuzz_targets)
if(DRUMLIN_SANITIZE STREQUAL address)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzzer_entry)
  # libFuzzer would put libstdc++ before a shared runtime, which must come first.
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer -static-libsan)
endif()
