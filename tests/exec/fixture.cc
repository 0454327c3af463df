#include "tests/exec/fixture.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

#include "core/text.h"
#include "kernels/chunk_encoder.h"
#include "kernels/hash.h"
#include "planner/plan_builder.h"
#include "planner/planner.h"
#include "planner/syntax/parser.h"

namespace drumlin {
namespace {

class MemoryTable final : public TableSnapshot {
 public:
  MemoryTable(int64_t rows, int64_t partition_rows, const std::vector<ColumnRecipe>& recipes) {
    for (int64_t first = 0; first < rows; first += partition_rows) {
      zones_.row_counts.push_back(std::min(partition_rows, rows - first));
    }
    for (const ColumnRecipe& recipe : recipes) AddColumn(recipe);
  }

  const std::string& name() const override { return name_; }
  const Schema& schema() const override { return schema_; }
  const ZoneMap& zones() const override { return zones_; }
  ColumnStatistics Statistics(size_t partition, size_t column) const override {
    return statistics_[column][partition];
  }
  ChunkRead ReadChunk(size_t partition, size_t column) const override {
    // One byte each, so that bytes scanned count chunks.
    return {chunks_[column][partition], 1, true};
  }

 private:
  void AddColumn(const ColumnRecipe& recipe) {
    const Type type = recipe.value(0).type();
    schema_.push_back({recipe.name, type});
    const auto zones = std::make_shared<ColumnZones>(ColumnZones{Column(type), Column(type)});
    zones_.columns.push_back(zones);
    chunks_.emplace_back();
    statistics_.emplace_back();
    int64_t row = 0;
    for (const uint64_t rows : zones_.row_counts) {
      Column column(type);
      while (column.size() < rows) column.AppendValue(recipe.value(row++));
      EncodedChunk encoded = EncodeChunk(column, recipe.encoding);
      zones->min.AppendValue(encoded.statistics.min);
      zones->max.AppendValue(encoded.statistics.max);
      zones->null_counts.push_back(encoded.statistics.null_count);
      statistics_.back().push_back(encoded.statistics);
      chunks_.back().push_back(std::make_shared<Chunk>(type, std::move(encoded.bytes)));
    }
  }

  std::string name_ = "t";
  Schema schema_;
  ZoneMap zones_;
  std::vector<std::vector<std::shared_ptr<const Chunk>>> chunks_;
  std::vector<std::vector<ColumnStatistics>> statistics_;
};

class OneTable final : public TableResolver {
 public:
  explicit OneTable(std::shared_ptr<const TableSnapshot> table) : table_(std::move(table)) {}
  PlanPtr Resolve(const TableRequest& /*request*/) override { return MakeScan(table_); }
  std::vector<Value> RunSubquery(const PlanPtr& /*plan*/) override { return {}; }

 private:
  std::shared_ptr<const TableSnapshot> table_;
};

void AppendRows(const Batch& batch, std::vector<std::string>& rows) {
  for (size_t row = 0; row < batch.rows; ++row) {
    std::string& text = rows.emplace_back();
    for (const Column& column : batch.columns) {
      text += (&column == batch.columns.data() ? "" : " ") + ToString(column.GetValue(row));
    }
  }
}

}  // namespace

std::vector<std::string> Outcome::Sorted() const {
  std::vector<std::string> sorted = rows;
  std::ranges::sort(sorted);
  return sorted;
}

void ExecTest::MakeTable(int64_t rows, int64_t partition_rows,
                         const std::vector<ColumnRecipe>& columns) {
  table_ = std::make_shared<MemoryTable>(rows, partition_rows, columns);
}

PlanPtr ExecTest::PlanOf(const std::string& sql) const {
  OneTable tables(table_);
  return PlanQuery(*std::get<syntax::QueryPtr>(syntax::ParseStatement(sql)), tables, {});
}

Outcome ExecTest::Run(const std::string& sql) {
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, options_.threads);
  Outcome outcome;
  tbb::task_arena(static_cast<int>(options_.threads)).execute([&] {
    Query query(PlanOf(sql), options_);
    while (const std::optional<Batch> batch = query.Next()) AppendRows(*batch, outcome.rows);
    outcome.profile = query.Profile();
  });
  for (const StepProfile& step : outcome.profile.steps) outcome.methods += step.method;
  EXPECT_EQ(options_.memory->reserved_bytes(), 0);
  return outcome;
}

Outcome ExecTest::RunBothWays(const std::string& sql) {
  options_.pruning = false;
  const Outcome blind = Run(sql);
  options_.pruning = true;
  Outcome outcome = Run(sql);
  EXPECT_TRUE(outcome.Sorted() == blind.Sorted()) << sql;
  return outcome;
}

int64_t Scatter(int64_t row, int64_t count) { return static_cast<int64_t>(HashValue(row) % count); }

}  // namespace drumlin
