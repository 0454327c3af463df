#include "cuda/check/checks.h"

#include <algorithm>
#include <chrono>
#include <iomanip>

#include "cuda/check/trial.h"

namespace drumlin::gpu::check {
namespace {

struct Check {
  std::string_view name;
  void (*run)(Trial&);
};

constexpr Check kChecks[] = {
    {"encodings", CheckEncodings},
    {"widths", CheckWidths},
    {"block-edges", CheckBlockEdges},
    {"lookups", CheckLookups},
    {"terms", CheckTerms},
    {"integers", CheckIntegers},
    {"doubles", CheckDoubles},
    {"logic", CheckLogic},
    {"long-programs", CheckLongPrograms},
    {"faults", CheckFaults},
    {"groups", CheckGroups},
    {"wide-sums", CheckWideSums},
    {"top-rows", CheckTopRows},
    {"top-groups", CheckTopGroups},
    {"many-blocks", CheckManyBlocks},
    {"batches", CheckBatches},
    {"cache", CheckCache},
    {"out-of-memory", CheckOutOfMemory},
    {"concurrency", CheckConcurrency},
    {"random", CheckRandomPrograms},
};

// How Pass::Method() starts and ends. Each pair is a kernel of its own.
constexpr std::string_view kMethods[] = {"one group", "per-block accumulators", "dense array",
                                         "hash table", "top rows"};
constexpr std::string_view kWidths[] = {"64-bit", "128-bit"};

// One cause tends to fail many comparisons.
constexpr size_t kFailuresShown = 3;

// A check's numbers depend on no other check, so it fails alone as it did among them.
uint64_t SeedOf(std::string_view name, uint64_t seed) {
  for (const char letter : name) seed = Random(seed + letter).Next();
  return seed;
}

bool RunOne(const Check& check, Trial& trial, std::ostream& out) {
  out << std::left << std::setw(15) << check.name << std::flush;
  const auto start = std::chrono::steady_clock::now();
  try {
    check.run(trial);
  } catch (const std::exception& error) {
    trial.Require(false, std::string("it stopped: ") + error.what());
  }
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  const std::vector<std::string>& failures = trial.failures();
  out << std::right << std::setw(5) << trial.comparisons() << " comparisons" << std::fixed
      << std::setprecision(2) << std::setw(7) << took.count() << " s  "
      << (failures.empty() ? "ok" : std::to_string(failures.size()) + " FAILED") << '\n';
  for (size_t i = 0; i < std::min(failures.size(), kFailuresShown); ++i) {
    out << "  " << failures[i] << '\n';
  }
  return failures.empty();
}

bool ReachedEveryMethod(const std::set<std::string>& reached, std::ostream& out) {
  bool all = true;
  for (const std::string_view method : kMethods) {
    for (const std::string_view width : kWidths) {
      const auto is_it = [&](const std::string& text) {
        return text.starts_with(method) && text.ends_with(width);
      };
      if (std::ranges::any_of(reached, is_it)) continue;
      out << "FAILED: no check reached the method \"" << method << ", " << width << "\"\n";
      all = false;
    }
  }
  return all;
}

void RequireKnown(const std::string& name) {
  std::string names;
  for (const Check& check : kChecks) {
    if (check.name == name) return;
    names.append(names.empty() ? "" : ", ").append(check.name);
  }
  throw std::invalid_argument("no check is named \"" + name + "\"; there are " + names);
}

}  // namespace

bool RunChecks(const Settings& settings, std::ostream& out) {
  if (!settings.only.empty()) RequireKnown(settings.only);
  const std::shared_ptr<Device> device = settings.open({});
  out << "Checking " << device->name() << " with seed " << settings.seed << "\n\n";
  bool passed = true;
  std::set<std::string> methods;
  for (const Check& check : kChecks) {
    if (!settings.only.empty() && settings.only != check.name) continue;
    Trial trial(settings, *device, SeedOf(check.name, settings.seed));
    if (!RunOne(check, trial, out)) {
      passed = false;
      out << "  To run it alone, add: --only " << check.name << " --seed " << settings.seed << '\n';
    }
    methods.insert(trial.methods().begin(), trial.methods().end());
    if (device->is_lost()) {
      out << "\nFAILED: the device is lost, so no more checks can run.\n";
      return false;
    }
  }
  if (settings.only.empty()) passed &= ReachedEveryMethod(methods, out);
  out << (passed ? "\nAll checks passed.\n" : "\nSome checks FAILED.\n");
  return passed;
}

}  // namespace drumlin::gpu::check
