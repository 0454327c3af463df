// What a statement gives back, and the ways to build it. Stateless.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/column.h"

namespace drumlin {

struct Outcome {
  // With no rows yet.
  static Outcome Table(Schema schema);
  // One VARCHAR named "status".
  static Outcome Status(std::string sentence = "Statement executed successfully.");
  // "Table t successfully created.", or with `created` false, that it already exists.
  static Outcome Created(std::string_view noun, const std::string& name, bool created,
                         const std::string& addition = {});
  // That it was dropped, or with `dropped` false, that it was gone already.
  static Outcome Dropped(const std::string& name, bool dropped);
  // One row of named BIGINTs, such as "number of rows inserted".
  static Outcome Counts(const std::vector<std::pair<std::string, uint64_t>>& counts);

  void AddRow(const std::vector<Value>& values);

  Schema schema;
  // All the rows. Without them, the rows are those of the run's query, which has been started.
  std::optional<Batch> rows;
  bool is_status = false;
};

inline Value CountValue(uint64_t count) { return Value::BigInt(static_cast<int64_t>(count)); }
inline Value FlagValue(bool yes) { return Value::Varchar(yes ? "Y" : "N"); }
inline Value TimeValue(int64_t micros) { return Value::Exact(Type::TimestampTz(), micros); }

// For SHOW ... LIKE: case is ignored, and no pattern matches every name.
bool MatchesPattern(const std::string& name, const std::optional<std::string>& pattern);

}  // namespace drumlin
