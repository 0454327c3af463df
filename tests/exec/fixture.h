// Runs SQL on one table `t` that is held in memory, on several threads.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "exec/query.h"

namespace drumlin {

struct ColumnRecipe {
  std::string name;
  std::function<Value(int64_t row)> value;  // Gives the type for row 0.
  std::optional<Encoding> encoding;         // Forced, where it can hold the values.
};

struct Outcome {
  // Each as its values' text, with spaces between them.
  std::vector<std::string> rows;
  std::vector<std::string> Sorted() const;

  QueryProfile profile;
  // Those of all steps, joined.
  std::string methods;
};

class ExecTest : public testing::Test {
 protected:
  void MakeTable(int64_t rows, int64_t partition_rows, const std::vector<ColumnRecipe>& columns);
  PlanPtr PlanOf(const std::string& sql) const;
  Outcome Run(const std::string& sql);

  // Runs it with and without statistics, expects the same rows, and gives the first outcome.
  Outcome RunBothWays(const std::string& sql);

  MemoryBudget memory_{size_t{1} << 30};
  ExecutionOptions options_{.threads = 3, .memory = &memory_};

  std::shared_ptr<const TableSnapshot> table_;
};

// A number below `count` that looks random.
int64_t Scatter(int64_t row, int64_t count);

}  // namespace drumlin
