#include "exec/offload/stage_advisor.h"

#include <algorithm>

#include "exec/offload/experience.h"
#include "kernels/hash.h"

namespace drumlin {
namespace {

// Stored bytes a second for one thread, until that is measured.
constexpr double kAssumedCpuRate = 2e9;
// Assumed for one thread to take in a group or a row from the device.
constexpr double kSecondsPerReturn = 40e-9;
// Chunks that need more of the device's memory would push each other out.
constexpr double kMaxResidentShare = 0.75;
// Of the first stage that the CPU runs for now. Later ones double.
constexpr size_t kBriefPartitionsPerThread = 2;

}  // namespace

StageAdvisor::StageAdvisor(const ExecutionOptions& options, const TableSnapshot& table,
                           const Lowering& lowering, std::string_view work)
    : offload_(*options.offload),
      threads_(options.threads),
      table_(table),
      lowering_(lowering),
      table_kind_(HashValue(std::string_view(table.name()))),
      work_kind_(MixBits(table_kind_) ^ HashValue(work)),
      earlier_cpu_rate_(offload_.experience().Recall(work_kind_).cpu_rate),
      brief_partitions_(kBriefPartitionsPerThread * threads_) {}

bool StageAdvisor::FindResidence(SizedPartition& partition, const gpu::Cache* cache) const {
  partition.is_resident = cache != nullptr;
  for (const size_t column : lowering_.ColumnsOf(partition.number)) {
    const std::optional<ChunkIdentity> id = table_.IdentityOf(partition.number, column);
    partition.is_resident = partition.is_resident && id && cache->Holds(*id);
    if (!id) return false;
  }
  return true;
}

StageAdvisor::Advice StageAdvisor::Advise(std::span<SizedPartition> partitions,
                                          const Returns& returns) {
  const Offload::State state = offload_.state();
  const double seconds_per_return = kSecondsPerReturn / static_cast<double>(threads_);
  StageFacts facts{.speeds = speeds(),
                   .is_cpu_measured = earlier_cpu_rate_ > 0 || cpu_bytes_ > 0,
                   .device = state.is_opening ? DeviceState::kOpening : DeviceState::kClosed,
                   .can_stay = true,
                   .missed_seconds = offload_.experience().Recall(table_kind_).missed_seconds,
                   .shared_merge_seconds = static_cast<double>(returns.shared) * seconds_per_return,
                   .lone_merge_seconds = static_cast<double>(returns.alone) * seconds_per_return};
  for (SizedPartition& partition : partitions) {
    facts.can_stay &= FindResidence(partition, state.cache.get());
    (partition.is_resident ? facts.backlog.resident : facts.backlog.cold) += partition.bytes;
  }
  const auto total = static_cast<double>(facts.backlog.total());
  if (state.device != nullptr) {
    facts.device = DeviceState::kOpen;
    const double expansion = offload_.experience().Recall(work_kind_).expansion;
    facts.can_stay &=
        total * expansion <= kMaxResidentShare * static_cast<double>(state.device->memory_bytes());
  }

  Advice advice{ChooseStage(facts), partitions.size()};
  if (advice.choice.opens_device) offload_.OpenInBackground();
  double missed = advice.choice.missed_seconds;
  if (advice.choice.side == Side::kCpuForNow) {
    advice.partitions = std::min(partitions.size(), brief_partitions_);
    brief_partitions_ *= 2;
    missed *= static_cast<double>(TotalBytes(partitions.first(advice.partitions))) / total;
  }
  if (missed != 0) {
    offload_.experience().Update(table_kind_, [&](Experience::Record& record) {
      record.missed_seconds = std::max(0.0, record.missed_seconds + missed);
    });
  }
  return advice;
}

Speeds StageAdvisor::speeds() const {
  const Experience::Record record = offload_.experience().Recall(work_kind_);
  Speeds speeds;
  speeds.cpu =
      (record.cpu_rate > 0 ? record.cpu_rate : kAssumedCpuRate) * static_cast<double>(threads_);
  if (const std::shared_ptr<gpu::Device> device = offload_.state().device) {
    speeds.device = device->rates();
  }
  // The device's own is that of its latest work, which may have been quite different.
  if (record.kernel_rate > 0) speeds.device.kernel = record.kernel_rate;
  speeds.device = OverStoredBytes(speeds.device, record.expansion);
  return speeds;
}

// This query counts as much as all earlier ones together.
void StageAdvisor::NoteCpuWork(uint64_t bytes, double seconds) {
  if (bytes == 0 || seconds <= 0) return;
  cpu_bytes_ += bytes;
  cpu_seconds_ += seconds;
  const double rate =
      static_cast<double>(cpu_bytes_) / cpu_seconds_ / static_cast<double>(threads_);
  offload_.experience().Update(work_kind_, [&](Experience::Record& record) {
    record.cpu_rate = earlier_cpu_rate_ > 0 ? (earlier_cpu_rate_ + rate) / 2 : rate;
  });
}

void StageAdvisor::NoteDeviceWork(double expansion) {
  const std::shared_ptr<gpu::Device> device = offload_.state().device;
  if (device == nullptr) return;
  const double rate = device->rates().kernel;
  offload_.experience().Update(work_kind_, [&](Experience::Record& record) {
    record.kernel_rate = rate;
    record.expansion = expansion;
  });
}

}  // namespace drumlin
