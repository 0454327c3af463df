// Parses sqllogictest files, and runs them through the public API. docs/reference/development.md
// gives the format. Stateless.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "drumlin/database.h"

namespace drumlin::logic_test {

struct Record {
  enum class Kind : uint8_t { kStatement, kQuery, kError };

  Kind kind = Kind::kStatement;
  size_t line = 0;
  std::string sql;
  std::string column_types;  // One letter for each column of a query.
  bool sort_rows = false;
  bool only_with_defaults = false;
  // A query's rows, with tabs between values, or a part of an error's message.
  std::vector<std::string> expected;
};

// Throws std::runtime_error, naming the line, for a record that it does not understand.
std::vector<Record> Parse(std::string_view text);

// Under this setting each SELECT runs twice, and under any other no result is reused.
inline constexpr std::string_view kReuseResults = "USE_CACHED_RESULT = TRUE";
// This one is not a session's: the database gets the least memory limit that there is.
inline constexpr std::string_view kTinyMemory = "--memory-limit 1MiB";

struct Findings {
  // One for each record that failed, which starts with its line number.
  std::vector<std::string> failures;
  // Statements of which some batch ran on the device.
  size_t offloaded = 0;
  size_t distributed = 0;  // Those of which some task ran on the cluster.
};

// Runs the records on a new database, after ALTER SESSION SET `setting` unless that is empty.
Findings Run(const std::vector<Record>& records, const std::string& setting,
             Device device = Device::kCpu, std::shared_ptr<Cluster> cluster = nullptr);

}  // namespace drumlin::logic_test
