// fuzzer --target=NAME [libFuzzer's flags] CORPUS: an empty corpus first gets the target's seeds.
#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "tests/fuzz/targets/targets.h"

namespace {

const drumlin::fuzz::Target* target = nullptr;

void Seed(const std::filesystem::path& corpus) {
  size_t number = 0;
  for (const std::string& seed : target->seeds()) {
    std::ofstream(corpus / fmt::format("seed-{}", ++number), std::ios::binary) << seed;
  }
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const std::span<char*> words(*arguments, *count);
  for (const std::string_view word : words) {
    for (const drumlin::fuzz::Target& each : drumlin::fuzz::Targets()) {
      if (word == fmt::format("--target={}", each.name)) target = &each;
    }
  }
  if (target == nullptr) {
    fmt::print(stderr, "Name a target of tests/fuzz/targets/targets.cc with --target=NAME.\n");
    std::exit(2);
  }
  const std::filesystem::path last = words.back();
  if (is_directory(last) && is_empty(last)) Seed(last);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  target->read({data, size});
  return 0;
}
