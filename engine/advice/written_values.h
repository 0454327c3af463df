// The numbers and times of a small text file, in the spellings that a CSV load takes. As there, a
// value with only one reading settles the others. Stateless.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "drumlin/csv_options.h"

namespace drumlin {

struct WrittenValue {
  std::string_view text;
  size_t line = 1;
};

// One for each of `values`, and empty for what is no number. Where nothing tells what 1,500 is, it
// throws a kData that names the line of `file`, such as "the workload", and the flag.
std::vector<std::optional<double>> ReadNumbers(std::span<const WrittenValue> values,
                                               DecimalMark given, std::string_view file);

// The same for times, as microseconds since 1970. They are in UTC unless they have an offset.
std::vector<std::optional<int64_t>> ReadInstants(std::span<const WrittenValue> values,
                                                 DateOrder given, std::string_view file);

}  // namespace drumlin
