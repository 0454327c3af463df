#include "engine/cluster/writing/key_sampling.h"

#include <numeric>

#include "core/cancellation.h"
#include "engine/cluster/job.h"
#include "engine/cluster/portable_table.h"
#include "engine/cluster/writing/partition_runs.h"
#include "engine/cluster/writing/task_fields.h"
#include "engine/statement_run.h"
#include "exec/workers.h"
#include "layout/partition_ranges.h"
#include "layout/sort/row_sample.h"
#include "storage/table_rows.h"

namespace drumlin {
namespace {

// The places and then the columns of one partition's sampled rows.
Buffer SamplePartition(const StoredTable& table, size_t partition, std::span<const size_t> columns,
                       uint64_t first_row, uint64_t highest_lot) {
  std::vector<uint64_t> rows;
  std::vector<uint64_t> places;
  for (uint64_t row = 0; row < table.zones().row_counts[partition]; ++row) {
    if (RowSample::LotOf(first_row + row) > highest_lot) continue;
    rows.push_back(row);
    places.push_back(first_row + row);
  }
  Buffer out;
  if (rows.empty()) return out;
  const Prefetched fetched = table.Prefetch(partition, columns, Need::kNow);
  Batch sample{.rows = rows.size()};
  for (const size_t column : columns) {
    const Column all = table.ReadColumn(partition, column);
    sample.columns.emplace_back(all.type()).AppendRows(all, rows);
  }
  PutList(places, out);
  PutColumns(sample, out);
  return out;
}

}  // namespace

void SampleKeysOnCluster(
    ClusterUse& cluster, const StoredTable& table, const ClusteringKey& key,
    std::span<const KeySampleWish> wishes,
    const std::function<void(size_t, std::span<const uint64_t> places, ColumnsByPosition)>& take) {
  if (wishes.empty()) return;
  const std::vector<size_t> columns = key.columns();
  JobBuilder builder(cluster);
  std::vector<size_t> wish_of_task;
  for (size_t wish = 0; wish < wishes.size(); ++wish) {
    for (const PartitionRun& run : CutForWorkers(cluster, table, wishes[wish].partitions)) {
      Buffer body;
      PutTable(table, run.partitions, body);
      PutList(columns, body);
      PutVarint(run.first_row, body);
      PutVarint(wishes[wish].highest_lot, body);
      builder.Add({.kind = TaskKind::kSampleKeys, .label = "sample", .wanted = true}, body.bytes());
      wish_of_task.push_back(wish);
    }
  }
  Job job = builder.Submit();
  std::vector<const Column*> by_position(table.schema().size());
  for (size_t task = 0; task < wish_of_task.size(); ++task) {
    const TaskResult result = job.Take(task);
    for (WireReader in(result.parts[0].bytes()); !in.rest().empty();) {
      const auto places = ReadingTask([&] { return ReadList<uint64_t>(in); });
      const Batch sample = ReadingTask([&] { return ReadColumns(in); });
      for (size_t i = 0; i < columns.size(); ++i) by_position[columns[i]] = &sample.columns.at(i);
      take(wish_of_task[task], places, by_position);
    }
  }
}

ClusteringKey RankOnCluster(ClusterUse& cluster, const StoredTable& table,
                            const ClusteringKey& key) {
  const std::vector<size_t> all = AllPartitions(table);
  const KeySampleWish wish{all, RowSample::HighestUsefulLot(table.summary().rows)};
  MemoryBudget& memory = cluster.run().memory();
  RowSample sample(table.schema(), key.columns(), memory.free_bytes() / kRoomPerSampleByte, memory);
  SampleKeysOnCluster(cluster, table, key, {&wish, 1},
                      [&](size_t, std::span<const uint64_t> places, ColumnsByPosition columns) {
                        sample.Add(places, columns);
                      });
  return sample.Rank(key);
}

std::vector<KeyRange> ReadRangesOnCluster(ClusterUse& cluster, const StoredTable& table,
                                          std::span<const size_t> partitions) {
  const std::vector<PartitionRun> runs = CutForWorkers(cluster, table, partitions);
  JobBuilder builder(cluster);
  for (const PartitionRun& run : runs) {
    Buffer body;
    PutTable(table, run.partitions, body);
    builder.Add({.kind = TaskKind::kReadRanges, .label = "ranges", .wanted = true}, body.bytes());
  }
  Job job = builder.Submit();
  std::vector<KeyRange> ranges;
  for (size_t task = 0; task < runs.size(); ++task) {
    const TaskResult result = job.Take(task);
    WireReader in(result.parts[0].bytes());
    const Batch ends = ReadingTask([&] { return ReadColumns(in); });
    RequireWellFormed(ends.rows == 2 * runs[task].partitions.size(), "ranges are missing");
    for (size_t row = 0; row < ends.rows; row += 2) {
      KeyRange& range = ranges.emplace_back();
      for (const Column& part : ends.columns) {
        range.lo.push_back(part.GetValue(row));
        range.hi.push_back(part.GetValue(row + 1));
      }
    }
  }
  return ranges;
}

std::vector<Buffer> RunSampleKeys(TaskContext& task) {
  WireReader in(task.body);
  const std::shared_ptr<const StoredTable> table = ReadingTask([&] { return ReadTable(in, task); });
  const auto columns = ReadingTask([&] { return ReadList<size_t>(in); });
  const uint64_t first_row = ReadingTask([&] { return in.Varint(); });
  const uint64_t highest_lot = ReadingTask([&] { return in.Varint(); });
  const std::vector<uint64_t>& counts = table->zones().row_counts;
  std::vector<uint64_t> first_rows(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), first_rows.begin(), first_row);
  std::vector<Buffer> samples(counts.size());
  ParallelFor(counts.size(), [&](size_t partition) {
    ThrowIfCancelled(task.cancelled);
    samples[partition] =
        SamplePartition(*table, partition, columns, first_rows[partition], highest_lot);
  });
  Buffer out;
  for (const Buffer& sample : samples) out.Append(sample.data(), sample.size());
  return OnePart(std::move(out));
}

std::vector<Buffer> RunReadRanges(TaskContext& task) {
  WireReader in(task.body);
  const std::shared_ptr<const StoredTable> table = ReadingTask([&] { return ReadTable(in, task); });
  const TableDefinition& definition = table->definition();
  RequireWellFormed(definition.clustering.key != nullptr, "its table has no key");
  const ClusteringKey key = ClusteringKey::Of(*definition.clustering.key, definition);
  std::vector<KeyRange> ranges(table->zones().size());
  ParallelFor(ranges.size(), [&](size_t partition) {
    ThrowIfCancelled(task.cancelled);
    ranges[partition] = ReadRange(*table, key, partition);
  });
  Batch ends{.rows = 2 * ranges.size()};
  for (const Type type : key.tuple_types()) {
    const size_t part = ends.columns.size();
    Column& column = ends.columns.emplace_back(type);
    for (const KeyRange& range : ranges) {
      column.AppendValue(range.lo[part]);
      column.AppendValue(range.hi[part]);
    }
  }
  Buffer out;
  PutColumns(ends, out);
  return OnePart(std::move(out));
}

}  // namespace drumlin
