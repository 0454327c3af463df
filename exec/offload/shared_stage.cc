#include "exec/offload/shared_stage.h"

#include <algorithm>

#include "exec/operator.h"

namespace drumlin {
namespace {

// One that the pass is taking, and one that is ready for it.
constexpr size_t kMaxPendingBatches = 2;
// The CPU's rate shows once each thread has begun this many partitions.
constexpr size_t kMeasuredPartitionsPerThread = 4;
// The device's rates are this query's once it has been given this many batches.
constexpr size_t kMeasuredBatches = 3;

}  // namespace

std::optional<ScanPlacer::Piece> SharedStage::Claim::Take() {
  const size_t morsel = next++;
  if (morsel >= morsels) return std::nullopt;
  return ScanPlacer::Piece{partition, morsel};
}

SharedStage::SharedStage(Setup setup, std::span<const SizedPartition> partitions)
    : setup_(std::move(setup)),
      claims_(setup_.options.threads),
      thread_(setup_.pass, setup_.options.cancelled) {
  for (const SizedPartition& partition : partitions) {
    (partition.is_resident ? resident_ : cold_).push_back(partition);
    (partition.is_resident ? backlog_.resident : backlog_.cold) += partition.bytes;
    turns_ += MorselCount(setup_.zones.row_counts[partition.number]);
  }
}

std::optional<ScanPlacer::Piece> SharedStage::TakeTurn() {
  if (is_drained_) return std::nullopt;
  std::shared_ptr<Claim>& own = claims_.at(CurrentWorker());
  std::optional<ScanPlacer::Piece> piece = own != nullptr ? own->Take() : std::nullopt;
  if (piece) return piece;

  std::unique_lock lock(mutex_);
  if (forming_.partitions.empty()) FormBatch();
  if (begun_ < forming_.partitions.size()) {
    BindNext(lock);
    return std::nullopt;
  }
  if (setup_.threads_share_partitions) piece = JoinClaim(own);
  if (!piece) piece = NewClaim(own);
  if (!piece) piece = JoinClaim(own);
  if (!piece) is_drained_ = true;
  return piece;
}

std::vector<SizedPartition> SharedStage::Finish() {
  Invariant(resident_.empty() && cold_.empty() && forming_.partitions.empty(),
            "a shared stage's turns cover all its partitions");
  thread_.Finish();
  return std::move(on_cpu_);
}

double SharedStage::Elapsed() const {
  return std::chrono::duration<double>(Clock::now() - start_).count();
}

Speeds SharedStage::CurrentSpeeds() const {
  Speeds speeds = setup_.speeds;
  if (batches_ >= kMeasuredBatches && setup_.device != nullptr) {
    speeds.device = OverStoredBytes(setup_.device->rates(), setup_.pass.expansion());
  }
  if (cpu_bytes_ > 0 && on_cpu_.size() >= kMeasuredPartitionsPerThread * claims_.size()) {
    speeds.cpu = static_cast<double>(cpu_bytes_) / Elapsed();
  }
  return speeds;
}

void SharedStage::FormBatch() {
  const size_t pending = thread_.pending();
  if (pending >= kMaxPendingBatches || setup_.pass.has_stopped()) return;
  const Speeds speeds = CurrentSpeeds();
  const double now = Elapsed();
  // A batch that is still pending shows a device that is behind the estimate.
  const double busy =
      std::max(device_free_at_ - now, static_cast<double>(pending) * last_batch_seconds_);
  const uint64_t wanted = ChooseBatchBytes(backlog_, speeds, busy);
  const uint64_t limit = std::min(wanted, setup_.pass.BatchLimit(batches_, setup_.max_batch_bytes));
  const bool is_resident = !resident_.empty();
  std::deque<SizedPartition>& queue = is_resident ? resident_ : cold_;
  // `wanted` is half the device's share, unless that is small.
  if (queue.empty() || wanted == 0 || queue.front().bytes > 2 * wanted) return;

  uint64_t bytes = 0;
  do {
    bytes += forming_.partitions.emplace_back(Remove(queue, false)).bytes;
  } while (!queue.empty() && bytes + queue.front().bytes <= limit &&
           forming_.partitions.size() < kMaxBatchPartitions);
  forming_.bound.resize(forming_.partitions.size());
  forming_.reason = is_resident ? "resident" : "worth the copy";
  ++batches_;
  last_batch_seconds_ = DeviceSeconds(
      is_resident ? Backlog{.resident = bytes} : Backlog{.cold = bytes}, speeds.device);
  device_free_at_ = now + busy + last_batch_seconds_;
}

void SharedStage::BindNext(std::unique_lock<std::mutex>& lock) {
  const size_t place = begun_++;
  const size_t partition = forming_.partitions[place].number;
  lock.unlock();
  Lowered<gpu::Partition> bound = setup_.bind(partition);
  lock.lock();
  forming_.bound[place] = std::move(bound);
  if (++bound_ < forming_.partitions.size()) return;
  thread_.Push(std::exchange(forming_, {}));
  begun_ = bound_ = 0;
}

SizedPartition SharedStage::Remove(std::deque<SizedPartition>& queue, bool from_back) {
  const SizedPartition partition = from_back ? queue.back() : queue.front();
  from_back ? queue.pop_back() : queue.pop_front();
  (partition.is_resident ? backlog_.resident : backlog_.cold) -= partition.bytes;
  return partition;
}

std::optional<ScanPlacer::Piece> SharedStage::JoinClaim(std::shared_ptr<Claim>& own) {
  for (const std::shared_ptr<Claim>& claim : claims_) {
    if (claim == nullptr) continue;
    if (const std::optional<ScanPlacer::Piece> piece = claim->Take()) {
      own = claim;
      return piece;
    }
  }
  return std::nullopt;
}

// Cold partitions go in order, in which a remote table is fetched ahead. Of the resident ones, the
// CPU takes those that the device would reach last.
std::optional<ScanPlacer::Piece> SharedStage::NewClaim(std::shared_ptr<Claim>& own) {
  if (cold_.empty() && resident_.empty()) return std::nullopt;
  const SizedPartition partition = cold_.empty() ? Remove(resident_, true) : Remove(cold_, false);
  on_cpu_.push_back(partition);
  cpu_bytes_ += partition.bytes;
  own = std::make_shared<Claim>(partition.number,
                                MorselCount(setup_.zones.row_counts[partition.number]));
  return own->Take();
}

}  // namespace drumlin
