// The text of a workload: statements, each after comments that may give its name, weight and time.
// docs/reference/advisor.md has the format. Stateless.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/advice/plain_text.h"

namespace drumlin {

struct WorkloadStatement {
  std::string sql;  // Without its semicolon. It has not been parsed.
  size_t line = 1;  // On which `sql` starts.
  std::string name;
  double weight = 1;  // Not negative.
  std::optional<int64_t> at_micros;
};

// In the order of the text, whose bytes are as a file has them. A weight or a time that is bad, or
// has two readings, is a kData that names its line.
std::vector<WorkloadStatement> ReadWorkload(std::string_view bytes, const TextOptions& options = {},
                                            const OnReadingNotice& on_notice = {});

}  // namespace drumlin
