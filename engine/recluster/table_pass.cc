#include "engine/recluster/table_pass.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/cancellation.h"
#include "core/error.h"
#include "engine/cluster/writing/cluster_rewrite.h"
#include "engine/cluster/writing/cluster_sampling.h"
#include "engine/cluster/writing/key_sampling.h"
#include "engine/partition_rows.h"
#include "engine/recluster/layout_commit.h"
#include "engine/recluster/table_survey.h"
#include "engine/system/recluster_log.h"
#include "layout/key_sample.h"
#include "layout/recluster/compaction.h"
#include "layout/sort/sorted_write.h"
#include "storage/write/partition_cutter.h"

namespace drumlin {
namespace {

// A commit that a writer forestalls loses this much work, and a merge of more runs than this takes
// a second rewrite. The floor keeps a table of tiny partitions to few commits.
constexpr double kFullPartitionsPerCommit = 32;
constexpr uint64_t kLeastCommitBytes = uint64_t{64} << 20;
constexpr size_t kMaxMergesPerCommit = 256;

// Under a low memory limit, Storage::Write gives a partition this share of it.
constexpr size_t kLimitPerPartitionByte = 8;

// Reading a row is one step of progress, and writing it another.
constexpr uint64_t kStepsPerRow = 2;

// Their rows may have been wider than the sample's, so that they were not small after all.
bool IsGain(const ReclusterPlan& plan, const PartitionSet& merge, const StagedRows& rows) {
  return !plan.is_compaction || rows.partitions < merge.size();
}

class TablePass {
 public:
  TablePass(Engine& engine, MeteredArena& arena, int64_t table_id, const PassOptions& options)
      : engine_(engine),
        arena_(arena),
        options_(options),
        record_{.start_micros = engine.clock().NowMicros(),
                .table_id = table_id,
                .is_automatic = options.effort == Effort::kUpkeep} {}

  ReclusterReport Run();

 private:
  void Work();
  bool Refresh();
  bool RenewRanks();
  void Log();
  void TakeSurvey();

  uint64_t FullRows() const;
  ReclusterPlan Plan();
  ReclusterPlan PlanWithWidth(RowWidth width);
  ReclusterPlan PlanWithoutKey(uint64_t full_rows) const;

  bool Execute(const ReclusterPlan& plan);
  bool ExecuteOnCluster(const ReclusterPlan& plan);
  StagedRows Rewrite(const PartitionSet& merge);
  RewriteChange ChangeOf(const PartitionSet& merge, StagedRows rows) const;
  bool Commit(std::span<const RewriteChange> rewrites, std::span<const PartitionSet> merges);
  void Advance(uint64_t steps);

  LayoutCommitter committer() const { return {engine_.storage(), table_->summary(), committer_}; }
  std::optional<uint64_t> partition_rows() const {
    const std::optional<uint64_t>& own = table_->definition().options.partition_rows;
    return own ? own : options_.settings.default_partition_rows;
  }
  TableDefinition definition() const {
    TableDefinition with_defaults = table_->definition();
    with_defaults.options.partition_rows = partition_rows();
    return with_defaults;
  }

  Engine& engine_;
  MeteredArena& arena_;
  const PassOptions& options_;
  Committer committer_ = options_.committer;  // With the epoch of the first Refresh.
  const double start_cpu_seconds_ = arena_.CpuSeconds();
  double workers_cpu_seconds_ = 0;
  ReclusterRecord record_;
  ReclusterReport& report_ = record_.report;

  // As of the last Refresh. The snapshot's lease keeps its files.
  std::shared_ptr<const StoredTable> table_;
  std::optional<ClusteringKey> key_;
  TableSurvey survey_;
  // As of the last Plan.
  double row_bytes_ = 0;
  uint64_t commit_bytes_ = 0;

  std::mutex progress_mutex_;
  uint64_t steps_done_ = 0;
  uint64_t steps_known_ = 0;
};

ReclusterReport TablePass::Run() {
  try {
    Work();
  } catch (const std::exception& error) {
    const bool was_cancelled = options_.cancelled != nullptr && *options_.cancelled;
    record_.error = was_cancelled ? "it was stopped before its end" : error.what();
    if (!was_cancelled || report_.partitions_removed > 0) Log();
    throw;
  }
  if (report_.partitions_removed > 0) Log();
  return report_;
}

void TablePass::Log() {
  report_.cpu_seconds = arena_.CpuSeconds() - start_cpu_seconds_ + workers_cpu_seconds_;
  report_.credits_used = report_.cpu_seconds / kCpuSecondsPerCredit;
  record_.end_micros = std::max(record_.start_micros, engine_.clock().NowMicros());
  if (!report_.key.empty()) AppendToReclusterLog(engine_.storage().catalog(), record_);
}

void TablePass::Work() {
  if (!Refresh()) return;
  const bool has_ranks = RenewRanks();
  if (table_ == nullptr) return;
  bool goes_on = has_ranks;
  for (int plans = 0;; ++plans) {
    TakeSurvey();
    if (plans == 0) report_.depth_before = survey_.average_depth;
    report_.depth_after = survey_.average_depth;
    const ReclusterPlan plan = Plan();
    if (plan.merges.empty()) {
      report_.stopped_by_budget = plan.is_partial && options_.budget_bytes.has_value();
      // Under outgrown ranks, work may only seem to be done.
      report_.stopped_by_writer = !has_ranks;
      return;
    }
    if (!goes_on || plans == kMaxPlansPerPass || committer().IsBusy()) {
      report_.stopped_by_writer = true;
      return;
    }
    const uint64_t removed_before = report_.partitions_removed;
    const int64_t rows_version = table_->summary().rows_version;
    goes_on = Execute(plan);
    if (goes_on && report_.partitions_removed == removed_before) return;
    if (!Refresh()) return;
    // Or each few rows that arrive during a complete sort would bring on another.
    if (!record_.is_automatic && !plan.is_partial) {
      goes_on &= table_->summary().rows_version == rows_version;
    }
  }
}

void TablePass::TakeSurvey() {
  RangeOptions ranges{.cancelled = options_.cancelled};
  if (options_.cluster != nullptr) {
    ranges.read_elsewhere = [this](std::span<const size_t> partitions) {
      return ReadRangesOnCluster(*options_.cluster, *table_, partitions);
    };
  }
  survey_ = Survey(*table_, key_ ? &*key_ : nullptr, ranges);
}

// False if the table is gone, or is not to be touched.
bool TablePass::Refresh() {
  {
    const Storage::View view(engine_.storage(), committer_.session, options_.cache);
    if (committer_.epoch == 0) committer_.epoch = view.epoch();
    table_ = view.FindTableById(record_.table_id);
  }
  if (table_ == nullptr) return false;
  const TableClustering& clustering = table_->definition().clustering;
  record_.name = table_->summary().name;
  report_.table = DisplayName(record_.name);
  key_.reset();
  if (clustering.key != nullptr) {
    report_.key = clustering.key->text;
    key_ = ClusteringKey::Of(*clustering.key, table_->definition());
  }
  return !(clustering.suspended && record_.is_automatic);
}

// False if they are due, and a writer was in the way.
bool TablePass::RenewRanks() {
  if (!key_ || !key_->OutgrownBy(table_->summary().rows)) return true;
  const std::unique_ptr<SampleReaders> readers = ReadersOn(options_.cluster);
  const ClusteringKey ranked = RankedByTable(
      *key_, *table_,
      {.memory = options_.memory, .cancelled = options_.cancelled, .readers = readers.get()});
  return committer().Commit(ranked.ToStored(table_->definition())) && Refresh();
}

// A guess makes partitions seem smaller than they are, so it misses no work.
ReclusterPlan TablePass::Plan() {
  if (survey_.partitions.empty()) return {};
  const ReclusterPlan guessed = PlanWithWidth(RowWidth::kGuessed);
  return guessed.merges.empty() && !guessed.is_partial ? guessed
                                                       : PlanWithWidth(RowWidth::kSampled);
}

// It errs low, so that nothing that a writer takes for full is taken for small.
uint64_t TablePass::FullRows() const {
  if (const std::optional<uint64_t> rows = partition_rows()) return *rows;
  const size_t limit_bytes = options_.memory->limit_bytes();
  const size_t bytes = std::min(kPartitionBytes, limit_bytes / kLimitPerPartitionByte);
  auto rows = static_cast<uint64_t>(static_cast<double>(bytes) / row_bytes_);
  if (key_) {
    rows = std::min<uint64_t>(
        rows, LeastRowsThatMemoryAllows(table_->schema(), *key_, row_bytes_, limit_bytes));
  }
  return std::max<uint64_t>(rows, 1);
}

ReclusterPlan TablePass::PlanWithWidth(RowWidth width) {
  row_bytes_ = NaturalRowBytes(*table_, width);
  const uint64_t full_rows = FullRows();
  const TableSummary& summary = table_->summary();
  const double stored_row_bytes =
      static_cast<double>(summary.stored_bytes) / static_cast<double>(summary.rows);
  commit_bytes_ = options_.commit_bytes.value_or(std::max(
      kLeastCommitBytes, static_cast<uint64_t>(kFullPartitionsPerCommit * stored_row_bytes *
                                               static_cast<double>(full_rows))));
  if (!key_) return PlanWithoutKey(full_rows);

  PolicyOptions policy{.effort = options_.effort, .full_rows = full_rows};
  if (record_.is_automatic) policy.max_merge_bytes = commit_bytes_;
  if (options_.budget_bytes) policy.budget_bytes = *options_.budget_bytes - report_.bytes_rewritten;
  ReclusterPlan plan = PlanReclustering(survey_.partitions, policy);
  if (width == RowWidth::kGuessed || plan.merges.empty() || !plan.is_partial) return plan;
  policy.past_queries = CountPastScans(engine_, table_, *key_, survey_.partitions);
  return policy.past_queries == 0 ? plan : PlanReclustering(survey_.partitions, policy);
}

ReclusterPlan TablePass::PlanWithoutKey(uint64_t full_rows) const {
  // What a clone shares with its source costs nothing to keep, and a merged copy would.
  PartitionSet own;
  for (size_t i = 0; i < survey_.partitions.size(); ++i) {
    const PartitionInfo info = table_->Partition(i);
    if (info.written_version == info.added_version) own.push_back(i);
  }
  return {.merges = PlanCompaction(
              survey_.partitions, own,
              {.full_rows = full_rows, .max_merge_bytes = commit_bytes_, .keeps_order = true}),
          .is_compaction = true};
}

// False if a writer was in the way.
bool TablePass::Execute(const ReclusterPlan& plan) {
  for (const PartitionSet& merge : plan.merges) {
    for (const size_t i : merge) steps_known_ += kStepsPerRow * survey_.partitions[i].rows;
  }
  if (options_.cluster != nullptr) return ExecuteOnCluster(plan);
  std::vector<RewriteChange> rewrites;
  std::vector<PartitionSet> merges;
  uint64_t bytes = 0;
  for (const PartitionSet& merge : plan.merges) {
    const uint64_t merge_bytes = StoredBytesOf(survey_.partitions, merge);
    if (bytes + merge_bytes > commit_bytes_ || merges.size() == kMaxMergesPerCommit) {
      if (!Commit(std::exchange(rewrites, {}), std::exchange(merges, {}))) return false;
      bytes = 0;
    }
    StagedRows rows = Rewrite(merge);
    if (!IsGain(plan, merge, rows)) continue;
    rewrites.push_back(ChangeOf(merge, std::move(rows)));
    merges.push_back(merge);
    bytes += merge_bytes;
  }
  return Commit(rewrites, merges);
}

bool TablePass::ExecuteOnCluster(const ReclusterPlan& plan) {
  Advance(0);
  Rewritten rewritten =
      RewriteOnCluster(*options_.cluster, *table_, plan.merges,
                       {.terms = {.definition = definition(),
                                  .with_lineage = true,
                                  .forced_encoding = options_.settings.force_encoding},
                        .row_bytes = row_bytes_,
                        .on_rows = [this](uint64_t rows) { Advance(kStepsPerRow * rows); }});
  workers_cpu_seconds_ += rewritten.cpu_seconds;
  std::vector<RewriteChange> rewrites;
  std::vector<PartitionSet> merges;
  for (size_t i = 0; i < plan.merges.size(); ++i) {
    if (!IsGain(plan, plan.merges[i], rewritten.rows[i])) continue;
    rewrites.push_back(ChangeOf(plan.merges[i], std::move(rewritten.rows[i])));
    merges.push_back(plan.merges[i]);
  }
  return Commit(rewrites, merges);
}

RewriteChange TablePass::ChangeOf(const PartitionSet& merge, StagedRows rows) const {
  RewriteChange rewrite{.table_id = record_.table_id, .rows = std::move(rows), .keeps_rows = true};
  for (const size_t i : merge) rewrite.removed.push_back(table_->Partition(i).id);
  return rewrite;
}

StagedRows TablePass::Rewrite(const PartitionSet& merge) {
  PartitionRows rows(*table_, merge, BatchRowsWithin(*options_.memory, row_bytes_),
                     [this](uint64_t read) { Advance(read); });
  uint64_t written = 0;
  const WriteOptions write{.forced_encoding = options_.settings.force_encoding,
                           .memory = options_.memory,
                           .cache = options_.cache,
                           .cancelled = options_.cancelled,
                           .on_progress = [&](const WriteProgress& progress) {
                             Advance(progress.rows - std::exchange(written, progress.rows));
                           }};
  Storage& storage = engine_.storage();
  const std::unique_ptr<SpillSpace> own =
      options_.spill != nullptr ? nullptr : engine_.NewSpillSpace();
  return key_ ? WriteSorted(storage, definition(), rows,
                            {.write = write,
                             .spill = own ? own.get() : options_.spill,
                             .threads = arena_.threads(),
                             .with_lineage = true})
              : storage.WriteWithLineage(definition(), rows, write);
}

bool TablePass::Commit(std::span<const RewriteChange> rewrites,
                       std::span<const PartitionSet> merges) {
  if (rewrites.empty()) return true;
  Advance(0);
  const std::vector<size_t> committed = committer().Commit(rewrites);
  for (const size_t i : committed) {
    report_.rows_rewritten += rewrites[i].rows.rows;
    report_.bytes_rewritten += StoredBytesOf(survey_.partitions, merges[i]);
    report_.partitions_removed += merges[i].size();
    report_.partitions_added += rewrites[i].rows.partitions;
    report_.depth_after = 0;  // Unknown until the next survey.
  }
  return committed.size() == rewrites.size();
}

void TablePass::Advance(uint64_t steps) {
  const std::scoped_lock lock(progress_mutex_);
  steps_done_ += steps;
  if (options_.on_progress) options_.on_progress(steps_done_, steps_known_);
  ThrowIfCancelled(options_.cancelled);
}

}  // namespace

ReclusterReport RunPass(Engine& engine, MeteredArena& arena, int64_t table_id,
                        const PassOptions& options) {
  ReclusterReport report;
  arena.Run([&] { report = TablePass(engine, arena, table_id, options).Run(); });
  return report;
}

}  // namespace drumlin
