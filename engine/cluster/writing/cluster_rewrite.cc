#include "engine/cluster/writing/cluster_rewrite.h"

#include <algorithm>
#include <deque>

#include "engine/cluster/portable_table.h"
#include "engine/cluster/writing/exchange_graph.h"
#include "engine/cluster/writing/key_sampling.h"
#include "engine/cluster/writing/partition_runs.h"
#include "engine/cluster/writing/rewrite_tasks.h"
#include "engine/statement_run.h"
#include "storage/table_rows.h"
#include "storage/write/partition_cutter.h"

namespace drumlin {
namespace {

// Each bucket ends in a partition that is not full, so it has at least this many. It has no more
// bytes than so many of the usual size, as a task holds its rows in memory.
constexpr uint64_t kPartitionsPerBucket = 4;
constexpr uint64_t kBucketsPerWorker = 2;
// In partitions: a bucket ends between these amounts short of a whole number. Its last partition
// is then well filled, and an error of the sample seldom adds a sliver.
constexpr double kLeastShortfall = 0.15;
constexpr double kMostShortfall = 0.55;

// They place a bound to within about 2% of a bucket.
constexpr double kSampledPerBucket = 2048;
constexpr double kLeastSampledPerBucket = 32;
constexpr double kMemoryPerSampleByte = 8;
constexpr double kBytesPerSampledRow = 96;  // Beside its text, while it is sorted.
constexpr size_t kMostMergesPerTask = 256;

// Of the rows of one merge.
struct SampledTuples {
  std::vector<Column> tuples;
  std::vector<uint64_t> places;
};

class ClusterRewrite {
 public:
  ClusterRewrite(ClusterUse& cluster, const StoredTable& table,
                 std::span<const PartitionSet> merges, const RewriteOrder& order)
      : cluster_(cluster), table_(table), merges_(merges), order_(order), builder_(cluster) {
    const TableDefinition& definition = order.terms.definition;
    if (definition.clustering.key) key_ = ClusteringKey::Of(*definition.clustering.key, definition);
    const auto usual_rows = static_cast<uint64_t>(kPartitionBytes / order.row_bytes) + 1;
    full_rows_ = definition.options.partition_rows.value_or(usual_rows);
    for (const PartitionSet& merge : merges) all_rows_ += RowCount(table, merge);
    const uint64_t even_rows = all_rows_ / cluster.workers().size() / kBucketsPerWorker;
    const uint64_t rows = std::min(even_rows, kPartitionsPerBucket * usual_rows);
    bucket_rows_ =
        std::max(kPartitionsPerBucket, (rows + full_rows_ - 1) / full_rows_) * full_rows_;
  }

  Rewritten Run() {
    for (size_t i = 0; i < merges_.size(); ++i) writes_.emplace_back(cluster_, order_.terms);
    RequireOwnStore(cluster_);
    AddTasks();
    Rewritten rewritten;
    const auto adopt = [&](size_t task, const TaskResult& result) {
      WireReader in(result.parts[0].bytes());
      uint64_t rows = 0;
      for (const size_t merge : merges_of_task_[task]) rows += writes_[merge].Adopt(in);
      for (const TaskCounts& counts : result.counts) rewritten.cpu_seconds += CpuSecondsIn(counts);
      return rows;
    };
    AdoptInOrder(builder_.Submit(), tasks_, adopt, order_.on_rows);
    for (size_t i = 0; i < merges_.size(); ++i) {
      rewritten.rows.push_back(writes_[i].rows());
      Invariant(rewritten.rows[i].rows == RowCount(table_, merges_[i]),
                "a rewrite keeps every row");
    }
    return rewritten;
  }

 private:
  void AddTasks() {
    std::vector<size_t> large;
    std::vector<size_t> small;
    uint64_t small_rows = 0;
    for (size_t merge = 0; merge < merges_.size(); ++merge) {
      const uint64_t rows = RowCount(table_, merges_[merge]);
      if (key_ && rows > bucket_rows_ + bucket_rows_ / 2) {
        large.push_back(merge);
        continue;
      }
      if (small_rows + rows > bucket_rows_ || small.size() == kMostMergesPerTask) {
        AddWhole(std::exchange(small, {}));
        small_rows = 0;
      }
      small.push_back(merge);
      small_rows += rows;
    }
    AddWhole(std::move(small));
    const std::vector<SampledTuples> samples = Sample(large);
    for (size_t i = 0; i < large.size(); ++i) AddBuckets(large[i], samples[i]);
  }

  void AddWriter(TaskSpec spec, const Buffer& body, std::vector<size_t> merges) {
    spec.wanted = true;
    tasks_.push_back(builder_.Add(std::move(spec), body.bytes()));
    merges_of_task_.push_back(std::move(merges));
  }

  void AddWhole(std::vector<size_t> merges) {
    if (merges.empty()) return;
    Buffer body;
    PutFixed(order_.row_bytes, body);
    PutVarint(merges.size(), body);
    for (const size_t merge : merges) {
      writes_[merge].Put(body);
      PutTable(table_, merges_[merge], body);
    }
    AddWriter({.kind = TaskKind::kRewrite, .label = "rewrite"}, body, std::move(merges));
  }

  std::vector<SampledTuples> Sample(std::span<const size_t> merges) {
    if (merges.empty()) return {};
    const bool has_text = std::ranges::any_of(key_->tuple_types(), &Type::IsString);
    const double row_bytes = kBytesPerSampledRow + (has_text ? 2 * order_.row_bytes : 0);
    const double affordable = static_cast<double>(cluster_.run().memory().free_bytes()) /
                              kMemoryPerSampleByte / row_bytes / static_cast<double>(all_rows_);
    const auto bucket_rows = static_cast<double>(bucket_rows_);
    const double share = std::clamp(affordable, kLeastSampledPerBucket / bucket_rows,
                                    kSampledPerBucket / bucket_rows);
    const uint64_t highest_lot = share >= 1 ? UINT64_MAX : static_cast<uint64_t>(share * 0x1p64);

    std::vector<KeySampleWish> wishes;
    std::vector<SampledTuples> samples(merges.size());
    for (size_t i = 0; i < merges.size(); ++i) {
      wishes.push_back({merges_[merges[i]], highest_lot});
      for (const Type type : key_->tuple_types()) samples[i].tuples.emplace_back(type);
    }
    SampleKeysOnCluster(
        cluster_, table_, *key_, wishes,
        [&](size_t wish, std::span<const uint64_t> places, ColumnsByPosition columns) {
          SampledTuples& sample = samples[wish];
          const std::vector<Column> tuples = key_->Evaluate(columns, places.size());
          for (size_t part = 0; part < tuples.size(); ++part) {
            sample.tuples[part].AppendRange(tuples[part], 0, places.size());
          }
          sample.places.insert(sample.places.end(), places.begin(), places.end());
        });
    return samples;
  }

  BucketBounds BoundsOf(size_t merge, const SampledTuples& sample) const {
    const double sampled_per_row = static_cast<double>(sample.places.size()) /
                                   static_cast<double>(RowCount(table_, merges_[merge]));
    const double bucket = sampled_per_row * static_cast<double>(bucket_rows_);
    const double partition = sampled_per_row * static_cast<double>(full_rows_);
    return ChooseBounds(*key_, sample.tuples, sample.places,
                        {.least = bucket - kMostShortfall * partition,
                         .most = bucket - kLeastShortfall * partition,
                         .least_last = std::max(partition, bucket / 4)});
  }

  void AddBuckets(size_t merge, const SampledTuples& sample) {
    BucketBounds bounds = BoundsOf(merge, sample);
    const std::vector<uint32_t> sampled = BucketsOf(bounds, sample.tuples, sample.places);
    const auto buckets = static_cast<uint32_t>(bounds.size() + 1);
    const size_t rules =
        builder_.Add({.kind = TaskKind::kBroadcast, .label = "broadcast"},
                     DealingRules(order_.terms, order_.row_bytes, std::move(bounds)).bytes());
    const auto sampled_from = [&](uint64_t row) {
      return sampled.begin() +
             (std::ranges::lower_bound(sample.places, row) - sample.places.begin());
    };
    std::vector<DealingTask> dealers;
    for (const PartitionRun& run : CutIntoRuns(table_, merges_[merge], bucket_rows_)) {
      Buffer body;
      PutTable(table_, run.partitions, body);
      PutVarint(run.first_row, body);
      const size_t task = builder_.Add({.kind = TaskKind::kDealRows,
                                        .label = "deal",
                                        .inputs = {{rules}},
                                        .parts = FirstBuckets(0, buckets).size()},
                                       body.bytes());
      dealers.push_back(
          {task, {sampled_from(run.first_row), sampled_from(run.first_row + run.rows)}});
    }
    Buffer body;
    writes_[merge].Put(body);
    for (auto& inputs : AddExchange(builder_, std::move(dealers), buckets)) {
      AddWriter({.kind = TaskKind::kSortBucket, .label = "sort", .inputs = std::move(inputs)}, body,
                {merge});
    }
  }

  ClusterUse& cluster_;
  const StoredTable& table_;
  const std::span<const PartitionSet> merges_;
  const RewriteOrder& order_;
  std::optional<ClusteringKey> key_;
  uint64_t all_rows_ = 0;
  uint64_t full_rows_ = 0;    // Of a partition.
  uint64_t bucket_rows_ = 0;  // A multiple of those.

  std::deque<DelegatedWrite> writes_;  // For each merge.
  JobBuilder builder_;
  // Those that write files, with the merges whose files each hands over.
  std::vector<size_t> tasks_;
  std::vector<std::vector<size_t>> merges_of_task_;
};

}  // namespace

Rewritten RewriteOnCluster(ClusterUse& cluster, const StoredTable& table,
                           std::span<const PartitionSet> merges, const RewriteOrder& order) {
  return ClusterRewrite(cluster, table, merges, order).Run();
}

}  // namespace drumlin
