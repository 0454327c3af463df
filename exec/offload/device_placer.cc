#include "exec/offload/device_placer.h"

#include <algorithm>
#include <unordered_map>

#include "exec/spill/holding.h"

namespace drumlin {
namespace {

// The chunks of batches, and then a stage's result, each take at most this part of the free memory.
constexpr uint64_t kFreeBytesPerByte = 4;
// One being bound, one waiting, and two under way.
constexpr uint64_t kBatchesHeld = 4;

uint64_t BytesPerResult(const gpu::Program& program) {
  if (program.top_rows) return sizeof(gpu::RowPlace) + sizeof(uint32_t);
  return 2 * sizeof(uint64_t) + program.aggregates.size() * (sizeof(uint64_t) + sizeof(Int128));
}

}  // namespace

DevicePlacer::DevicePlacer(Scan& scan, DeviceWork work)
    : scan_(scan),
      options_(scan.options()),
      offload_(*options_.offload),
      work_(std::move(work)),
      memory_(*options_.memory, "batches for the device") {
  if (offload_.mode() == OffloadMode::kAuto) {
    advisor_.emplace(options_, scan.table(), *work_.lowering, work_.text);
  }
  scan.PlaceWith(*this);
}

ScanPlacer::Stage DevicePlacer::Begin(std::span<const size_t> partitions, bool is_whole) {
  CheckNotCancelled(options_);
  stage_.clear();
  for (const size_t partition : partitions) {
    stage_.push_back({partition, work_.lowering->BytesOf(partition)});
  }
  const StageChoice choice = Choose(is_whole);
  side_ = choice.side == Side::kCpuForNow ? Side::kCpu : choice.side;
  if (side_ != Side::kCpu) PreparePass();
  const std::string obstacle = Obstacle();
  if (!obstacle.empty()) side_ = Side::kCpu;
  stage_start_ = Clock::now();
  if (side_ == Side::kCpu) {
    LogOnCpu(stage_, obstacle.empty() ? std::string(choice.reason) : obstacle);
    return {stage_.size()};
  }

  is_whole_ = is_whole && side_ == Side::kDevice;
  if (!is_whole_ || !BestGroups()) KeepResultsWithinMemory();
  ReserveBatches();
  scan_.FetchAhead(partitions.first(stage_.size()));
  if (side_ == Side::kDevice) {
    RunOnDevice(choice.reason);
    return {stage_.size()};
  }
  shared_.emplace(
      SharedStage::Setup{options_, scan_.table().zones(), *pass_, offload_.Open().device,
                         [this](size_t partition) { return Bind(partition); }, advisor_->speeds(),
                         max_batch_bytes_, scan_.ThreadsMustSharePartitions(stage_[0].number)},
      stage_);
  return {stage_.size(), shared_->turns()};
}

// It may shorten the stage.
StageChoice DevicePlacer::Choose(bool is_whole) {
  if (!Obstacle().empty()) return {Side::kCpu};
  if (!advisor_) return {Side::kDevice, "requested"};
  const uint64_t results = ExpectedResults();
  const uint64_t alone = is_whole && BestGroups() ? work_.wanted_groups->count : results;
  const StageAdvisor::Advice advice = advisor_->Advise(stage_, {results, std::min(alone, results)});
  stage_.resize(advice.partitions);
  return advice.choice;
}

// Why the device cannot be used at all; empty if it can.
std::string DevicePlacer::Obstacle() const {
  if (!refusal_.empty()) return refusal_;
  if (pass_ && pass_->has_stopped()) return pass_->stop_reason();
  return offload_.state().failure;
}

void DevicePlacer::PreparePass() {
  if (pass_ || offload_.Open().device == nullptr) return;
  Lowered<gpu::Program> program = work_.lowering->MakeProgram();
  if (auto* refusal = std::get_if<Refusal>(&program)) {
    refusal_ = std::move(refusal->reason);
  } else {
    pass_.emplace(offload_, std::get<gpu::Program>(std::move(program)));
  }
}

std::optional<gpu::TopGroups> DevicePlacer::BestGroups() const {
  if (!work_.wanted_groups) return std::nullopt;
  return work_.lowering->TopGroupsBy(work_.wanted_groups->key, work_.wanted_groups->count);
}

uint64_t DevicePlacer::ExpectedResults() const {
  uint64_t rows = 0;
  for (const SizedPartition& partition : stage_) {
    rows += scan_.table().zones().row_counts[partition.number];
  }
  return std::min(rows, work_.expected_results);
}

// Any number of rows may tie with the last of a top-k.
void DevicePlacer::KeepResultsWithinMemory() {
  const uint64_t fitting =
      options_.memory->free_bytes() / kFreeBytesPerByte / BytesPerResult(pass_->program());
  if (work_.merge && work_.expected_results <= fitting) return;
  uint64_t rows = 0;
  const auto excess = std::ranges::find_if(stage_, [&](const SizedPartition& partition) {
    rows += scan_.table().zones().row_counts[partition.number];
    return rows > fitting;
  });
  stage_.erase(std::max(excess, stage_.begin() + 1), stage_.end());
}

// A batch has at least one partition, whatever is free, as has the CPU's scan.
void DevicePlacer::ReserveBatches() {
  const uint64_t largest = BatchLimitBytes(SIZE_MAX, {});
  max_batch_bytes_ =
      std::min(largest, options_.memory->free_bytes() / kFreeBytesPerByte / kBatchesHeld);
  CountHeld(memory_, std::min(TotalBytes(stage_), kBatchesHeld * max_batch_bytes_), options_);
}

// The CPU reads a chunk only where rows pass, so it alone can tell whether a read that fails ends
// the query. No more are tried, as each may wait for a store that is gone.
Lowered<gpu::Partition> DevicePlacer::Bind(size_t partition) {
  CheckNotCancelled(options_);
  Lowered<gpu::Partition> bound = Refusal{"a chunk could not be read"};
  if (has_failed_to_read_) return bound;
  scan_.Visit(partition, work_.lowering->ColumnsOf(partition), [&] {
    try {
      bound = work_.lowering->MakePartition(partition);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kIo && error.kind() != ErrorKind::kCorruption) throw;
      has_failed_to_read_ = true;
    }
  });
  return bound;
}

// The next batch is bound while the device works on those before it.
void DevicePlacer::RunOnDevice(std::string_view reason) {
  auto next = stage_.begin();
  for (size_t number = 0; next != stage_.end(); ++number) {
    const uint64_t limit = pass_->BatchLimit(number, max_batch_bytes_);
    DeviceBatch batch{.reason = reason};
    uint64_t bytes = 0;
    do {
      bytes += batch.partitions.emplace_back(*next++).bytes;
    } while (next != stage_.end() && bytes + next->bytes <= limit &&
             batch.partitions.size() < kMaxBatchPartitions);
    batch.bound.resize(batch.partitions.size());
    ParallelFor(batch.partitions.size(), [&](size_t i) {
      batch.bound[i] =
          pass_->has_stopped() ? Refusal{pass_->stop_reason()} : Bind(batch.partitions[i].number);
    });
    pass_->Add(std::move(batch));
    CheckNotCancelled(options_);
  }
}

std::vector<CpuShare> DevicePlacer::End() {
  if (side_ == Side::kCpu) {
    std::vector<CpuShare> shares;
    shares.reserve(stage_.size());
    for (const SizedPartition& partition : stage_) shares.push_back({partition.number});
    return shares;
  }
  if (shared_) EndSharing();
  CheckNotCancelled(options_);
  GuardedPass::Outcome outcome = pass_->Collect(is_whole_ ? BestGroups() : std::nullopt);
  const gpu::Result& result = outcome.result;
  CountHeld(memory_,
            (result.groups.keys.size() + result.top_rows.size()) * BytesPerResult(pass_->program()),
            options_);
  std::vector<CpuShare> shares = TakeOutcome(std::move(outcome));
  memory_.Resize(0);
  return shares;
}

void DevicePlacer::EndSharing() {
  const std::chrono::duration<double> elapsed = Clock::now() - stage_start_;
  const std::vector<SizedPartition> on_cpu = shared_->Finish();
  shared_.reset();
  LogOnCpu(on_cpu, pass_->has_stopped() ? pass_->stop_reason() : "alongside the device");
  // Otherwise its threads were mostly binding.
  if (2 * on_cpu.size() >= stage_.size())
    advisor_->NoteCpuWork(TotalBytes(on_cpu), elapsed.count());
}

std::vector<CpuShare> DevicePlacer::TakeOutcome(GuardedPass::Outcome outcome) {
  for (Placed& batch : outcome.done) {
    partitions_taken_ += batch.partitions.size();
    for (const SizedPartition& partition : batch.partitions) {
      rows_taken_ += scan_.table().zones().row_counts[partition.number];
    }
    log_.Add({offload_.label(), std::move(batch.reason), batch.partitions.size(),
              TotalBytes(batch.partitions), batch.bytes_copied});
  }
  if (advisor_ && !outcome.done.empty()) advisor_->NoteDeviceWork(pass_->expansion());
  rows_kept_ += outcome.result.rows_kept;
  has_only_best_ = outcome.has_only_best;
  if (work_.merge) MergeGroups(outcome.result.groups);

  std::unordered_map<size_t, std::vector<uint32_t>> rows;
  for (const gpu::RowPlace& place : outcome.result.top_rows) {
    rows[place.partition].push_back(place.row);
  }
  for (Placed& returned : outcome.returned) {
    for (const SizedPartition& partition : returned.partitions) rows.try_emplace(partition.number);
    LogOnCpu(returned.partitions, std::move(returned.reason));
  }
  // In the scan's own order, by which a top-k breaks ties.
  std::vector<CpuShare> shares;
  for (const SizedPartition& partition : stage_) {
    const auto found = rows.find(partition.number);
    if (found == rows.end()) continue;
    std::ranges::sort(found->second);
    shares.push_back({partition.number, std::move(found->second)});
  }
  return shares;
}

void DevicePlacer::MergeGroups(const gpu::Groups& groups) {
  ParallelFor(BlockCount(groups.keys.size()), [&](size_t block) {
    CheckNotCancelled(options_);
    work_.merge(work_.lowering->Partials(groups, block * kBlockRows));
  });
}

void DevicePlacer::Settle() {
  if (!advisor_ || side_ != Side::kCpu) return;
  const std::chrono::duration<double> elapsed = Clock::now() - stage_start_;
  advisor_->NoteCpuWork(TotalBytes(stage_), elapsed.count());
}

void DevicePlacer::LogOnCpu(std::span<const SizedPartition> partitions, std::string reason) {
  if (partitions.empty()) return;
  log_.Add({std::string(kCpuLabel), std::move(reason), partitions.size(), TotalBytes(partitions)});
}

// The device runs the terms fused, so it cannot say what each one kept.
void DevicePlacer::AddTo(ScanProfile& profile) const {
  std::ranges::copy(log_.entries(), std::back_inserter(profile.batches));
  if (partitions_taken_ > 0 && !scan_.terms().empty()) {
    profile.filters.push_back({.text = "the whole filter on " + offload_.label(),
                               .rows_in = rows_taken_,
                               .rows_out = rows_kept_});
  }
}

std::string DevicePlacer::Method() const {
  if (partitions_taken_ == 0) return {};
  return offload_.label() + ": " + pass_->method() + (has_only_best_ ? ", best groups only" : "");
}

}  // namespace drumlin
