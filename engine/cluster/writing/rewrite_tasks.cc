#include "engine/cluster/writing/rewrite_tasks.h"

#include <algorithm>
#include <numeric>

#include "core/cancellation.h"
#include "engine/cluster/portable_table.h"
#include "engine/cluster/writing/exchange_graph.h"
#include "engine/cluster/writing/row_pages.h"
#include "engine/cluster/writing/task_fields.h"
#include "engine/cluster/writing/task_memory.h"
#include "engine/partition_rows.h"
#include "engine/warehouses/metered_arena.h"
#include "exec/workers.h"
#include "layout/tuple_range.h"
#include "storage/partition/lineage.h"
#include "storage/table_rows.h"

namespace drumlin {
namespace {

// Smaller pages compress badly, so a batch grows with the buckets.
constexpr size_t kLeastPageRows = 256;

void Metered(TaskContext& task, const std::function<void()>& work) {
  MeteredArena arena(task.threads, MeteredArena::Priority::kNormal);
  arena.Run([&] {
    const double start = arena.CpuSeconds();
    work();
    Buffer details;
    PutFixed(arena.CpuSeconds() - start, details);
    task.counts.details = AsText(details.bytes());
  });
}

// All the rows of a task's table.
class TableRows final : public TableSource {
 public:
  TableRows(const StoredTable& table, size_t batch_rows, bool with_lineage)
      : partitions_(AllPartitions(table)),
        rows_(table, partitions_, batch_rows, [this](uint64_t rows) { rows_given_ += rows; }),
        schema_(with_lineage ? rows_.schema() : table.schema()) {}

  uint64_t rows_given() const { return rows_given_; }

  const Schema& schema() const override { return schema_; }
  Task Next() override {
    Task task = rows_.Next();
    if (!task) return {};
    return [task = std::move(task), columns = schema_.size()] {
      Batch batch = task();
      batch.columns.resize(columns);
      return batch;
    };
  }

 private:
  const std::vector<size_t> partitions_;
  PartitionRows rows_;
  const Schema schema_;
  uint64_t rows_given_ = 0;
};

struct Rules {
  ClusteringKey key;
  bool with_lineage = false;
  double row_bytes = 0;
  BucketBounds bounds;
};

Rules ReadRules(const Buffer& bytes) {
  WireReader in(bytes.bytes());
  const TableDefinition definition = ReadDefinition(in);
  RequireWellFormed(definition.clustering.key != nullptr, "its table has no key");
  return {ClusteringKey::Of(*definition.clustering.key, definition),
          ReadFlag(in),
          in.Fixed<double>(),
          {ReadColumns(in).columns, ReadList<uint32_t>(in), ReadList<uint64_t>(in)}};
}

// A page for each bucket that has any of the rows.
Buffer CutIntoPages(const Batch& batch, uint64_t first_row, const Rules& rules) {
  std::vector<const Column*> columns;
  columns.reserve(batch.columns.size());
  for (const Column& column : batch.columns) columns.push_back(&column);
  std::vector<uint64_t> places(batch.rows);
  std::iota(places.begin(), places.end(), first_row);
  const std::vector<uint32_t> buckets =
      BucketsOf(rules.bounds, rules.key.Evaluate(columns, batch.rows), places);
  std::vector<std::vector<uint64_t>> rows(rules.bounds.size() + 1);
  for (size_t row = 0; row < batch.rows; ++row) rows[buckets[row]].push_back(row);
  Buffer pages;
  for (uint32_t bucket = 0; bucket < rows.size(); ++bucket) {
    if (rows[bucket].empty()) continue;
    PutPage(bucket, {PickRows(batch.columns, rows[bucket]), rows[bucket].size()}, pages);
  }
  return pages;
}

void Deal(const StoredTable& table, uint64_t first_row, const Rules& rules, TaskContext& task,
          std::span<Buffer> parts) {
  const auto buckets = static_cast<uint32_t>(rules.bounds.size() + 1);
  const std::vector<uint32_t> firsts = FirstBuckets(0, buckets);
  const size_t most_rows = std::max(kMaxBatchRows, buckets * kLeastPageRows);
  TableRows rows(table, BatchRowsWithin(TaskMemory(task), rules.row_bytes, most_rows),
                 rules.with_lineage);
  for (bool has_more = true; has_more;) {
    ThrowIfCancelled(task.cancelled);
    std::vector<std::pair<uint64_t, TableSource::Task>> wave;
    while (has_more && wave.size() < task.threads) {
      const uint64_t place = first_row + rows.rows_given();
      TableSource::Task decode = rows.Next();
      has_more = decode != nullptr;
      if (has_more) wave.emplace_back(place, std::move(decode));
    }
    std::vector<Buffer> pages(wave.size());
    ParallelFor(wave.size(),
                [&](size_t i) { pages[i] = CutIntoPages(wave[i].second(), wave[i].first, rules); });
    for (const Buffer& some : pages) DealPages(some.bytes(), firsts, parts);
  }
}

}  // namespace

Buffer DealingRules(const WriteTerms& terms, double row_bytes, BucketBounds bounds) {
  Buffer out;
  PutDefinition(terms.definition, out);
  PutFixed(terms.with_lineage, out);
  PutFixed(row_bytes, out);
  PutColumns({std::move(bounds.tuples), bounds.size()}, out);
  PutList(bounds.lengths, out);
  PutList(bounds.places, out);
  return out;
}

double CpuSecondsIn(const TaskCounts& counts) {
  double seconds = 0;
  if (counts.details.size() == sizeof seconds) {
    std::memcpy(&seconds, counts.details.data(), sizeof seconds);
  }
  return seconds;
}

std::vector<Buffer> RunRewrite(TaskContext& task) {
  WireReader in(task.body);
  const auto row_bytes = ReadingTask([&] { return in.Fixed<double>(); });
  TaskMemory memory(task);
  std::vector<WriteShare> shares;
  Buffer out;
  Metered(task, [&] {
    for (size_t left = ReadingTask([&] { return ReadCount(in); }); left > 0; --left) {
      WriteShare& share = shares.emplace_back(ReadingTask([&] { return WriteShare(in, task); }));
      const auto table = ReadingTask([&] { return ReadTable(in, task); });
      TableRows rows(*table, BatchRowsWithin(memory, row_bytes), share.terms().with_lineage);
      if (share.terms().definition.clustering.key != nullptr) {
        share.WriteSorted(rows, memory);
      } else {
        share.Write(rows, memory);
      }
      share.HandOver(out);
    }
  });
  std::vector<Buffer> parts = OnePart(std::move(out));
  for (WriteShare& share : shares) share.Keep();
  return parts;
}

std::vector<Buffer> RunDealRows(TaskContext& task) {
  RequireWellFormed(task.inputs.size() == 1, "it lacks the bounds of its buckets");
  const Rules rules = ReadingTask([&] { return ReadRules(task.inputs[0]); });
  WireReader in(task.body);
  const auto table = ReadingTask([&] { return ReadTable(in, task); });
  const uint64_t first_row = ReadingTask([&] { return in.Varint(); });
  std::vector<Buffer> parts(task.parts);
  Metered(task, [&] { Deal(*table, first_row, rules, task, parts); });
  return parts;
}

std::vector<Buffer> RunSortBucket(TaskContext& task) {
  WireReader in(task.body);
  WriteShare share = ReadingTask([&] { return WriteShare(in, task); });
  Schema schema = share.terms().definition.ToSchema();
  if (share.terms().with_lineage) {
    for (const TableColumn& lineage : {RowIdColumn(), RowVersionColumn()}) {
      schema.push_back({lineage.name, lineage.type});
    }
  }
  PagedRows rows(std::move(schema), task.inputs);
  TaskMemory memory(task);
  Buffer out;
  Metered(task, [&] {
    share.WriteSorted(rows, memory);
    share.HandOver(out);
  });
  std::vector<Buffer> parts = OnePart(std::move(out));
  share.Keep();
  return parts;
}

}  // namespace drumlin
