// drumlin-gpu-check: the self-check and the benchmark of the GPU back end.
#include <charconv>
#include <iostream>

#include "cuda/check/benchmark.h"
#include "cuda/check/checks.h"

namespace drumlin::gpu::check {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;
// What CTest and Automake take for a test that was skipped.
constexpr int kNoDevice = 77;

constexpr std::string_view kUsage =
    R"(Usage: drumlin-gpu-check [check|bench] [OPTION]...

Checks the GPU back end against scalar answers, and then measures it. It makes its own data.

  check, bench                 do only the one or the other
  --device cuda|cuda-host      the GPU (default), or the same code on the CPU
  --size quick|normal|large    default: large on a GPU, else normal; quick suits compute-sanitizer
  --seed N                     of the data and the random programs (default 1)
  --only NAME                  with check or bench: one check, or one query

Exit status: 0 all answers were right, 1 one was not, 2 bad usage, 77 no such device here.
)";

struct Request {
  bool checks = true;
  bool benchmark = true;
  bool help = false;
  Settings settings;
};

size_t Choose(const std::string& option, const std::string& value,
              const std::vector<std::string>& choices) {
  std::string all;
  for (size_t i = 0; i < choices.size(); ++i) {
    if (choices[i] == value) return i;
    all += (i == 0 ? "" : i + 1 < choices.size() ? ", " : " or ") + choices[i];
  }
  throw std::invalid_argument(option + " takes " + all + ", not \"" + value + '"');
}

uint64_t ParseSeed(const std::string& text) {
  uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
  if (error == std::errc{} && end == text.data() + text.size()) return seed;
  throw std::invalid_argument("--seed takes a whole number, not \"" + text + '"');
}

Request Parse(const std::vector<std::string>& words) {
  Request request;
  bool on_host = false;
  std::optional<Size> size;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string word = words[i].substr(0, words[i].find('='));
    const auto value = [&] {
      if (word != words[i]) return words[i].substr(word.size() + 1);
      if (++i == words.size()) throw std::invalid_argument(word + " needs a value");
      return words[i];
    };
    if ((word == "check" || word == "bench") && request.checks && request.benchmark) {
      (word == "check" ? request.benchmark : request.checks) = false;
    } else if (word == "--device") {
      on_host = Choose(word, value(), {"cuda", "cuda-host"}) == 1;
    } else if (word == "--size") {
      size = static_cast<Size>(Choose(word, value(), {"quick", "normal", "large"}));
    } else if (word == "--seed") {
      request.settings.seed = ParseSeed(value());
    } else if (word == "--only") {
      request.settings.only = value();
    } else if (word == "--help" || word == "-h") {
      request.help = true;
    } else {
      throw std::invalid_argument("unexpected argument \"" + words[i] + '"');
    }
  }
  if (!request.settings.only.empty() && request.checks && request.benchmark) {
    throw std::invalid_argument("--only needs check or bench");
  }
  request.settings.open = on_host ? OpenHostDevice : OpenCudaDevice;
  request.settings.size = size.value_or(on_host ? Size::kNormal : Size::kLarge);
  return request;
}

int Run(const Request& request) {
  if (request.help) {
    std::cout << kUsage;
    return 0;
  }
  if (request.checks && !RunChecks(request.settings, std::cout)) return kFailed;
  if (request.checks && request.benchmark) std::cout << '\n';
  return request.benchmark && !RunBenchmark(request.settings, std::cout) ? kFailed : 0;
}

int Main(const std::vector<std::string>& words) {
  const auto fail = [](int status, const std::exception& error, const char* advice = "") {
    std::cerr << "drumlin-gpu-check: " << error.what() << '\n' << advice;
    return status;
  };
  try {
    return Run(Parse(words));
  } catch (const std::invalid_argument& error) {
    return fail(kBadUsage, error, "See --help.\n");
  } catch (const Failure& failure) {
    if (failure.kind() != Failure::Kind::kUnavailable) return fail(kFailed, failure);
    return fail(kNoDevice, failure, "Nothing was checked or measured.\n");
  } catch (const std::exception& error) {
    return fail(kFailed, error);
  }
}

}  // namespace
}  // namespace drumlin::gpu::check

int main(int argc, char** argv) { return drumlin::gpu::check::Main({argv + 1, argv + argc}); }
