// Gathers the facts by which `auto` places each stage of one scan, and keeps what the scan teaches
// for later queries. One thread.
#pragma once

#include "exec/offload/guarded_pass.h"
#include "exec/offload/policy.h"

namespace drumlin {

class StageAdvisor {
 public:
  struct Advice {
    StageChoice choice;
    size_t partitions = 0;  // For how many, from the first.
  };
  // What would come back from the device.
  struct Returns {
    uint64_t shared = 0;  // Groups or rows, if the CPU has a share.
    uint64_t alone = 0;
  };

  // `work` is a text that is the same for work that runs at the same rates.
  StageAdvisor(const ExecutionOptions& options, const TableSnapshot& table,
               const Lowering& lowering, std::string_view work);

  // Also marks those that are resident, and starts to open the device if that is the advice.
  Advice Advise(std::span<SizedPartition> partitions, const Returns& returns);

  Speeds speeds() const;
  void NoteCpuWork(uint64_t bytes, double seconds);
  void NoteDeviceWork(double expansion);

 private:
  // False if it has a chunk that no cache can name.
  bool FindResidence(SizedPartition& partition, const gpu::Cache* cache) const;

  Offload& offload_;
  const size_t threads_;
  const TableSnapshot& table_;
  const Lowering& lowering_;
  const uint64_t table_kind_;
  const uint64_t work_kind_;
  double earlier_cpu_rate_;  // Of one thread, in earlier queries.
  uint64_t cpu_bytes_ = 0;
  double cpu_seconds_ = 0;
  size_t brief_partitions_;
};

}  // namespace drumlin
