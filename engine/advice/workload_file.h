// The text of a workload: statements, each after comments that may give its name, weight and time.
// docs/reference/advisor.md has the format. Stateless.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace drumlin {

struct WorkloadStatement {
  std::string sql;  // Without its semicolon. It has not been parsed.
  size_t line = 1;  // On which `sql` starts.
  std::string name;
  double weight = 1;  // Not negative.
  std::optional<int64_t> at_micros;
};

// In the order of the text, which is UTF-8, or UTF-16 with a byte order mark. A bad weight or time
// is a kData that names its line.
std::vector<WorkloadStatement> ReadWorkload(std::string_view text);

}  // namespace drumlin
