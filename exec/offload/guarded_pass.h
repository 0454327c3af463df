// A device's pass that does not fail: each partition that it is given comes back either within the
// result or as one for the CPU. One thread at a time, but where it says otherwise.
#pragma once

#include <atomic>

#include "exec/offload/lowering/lowering.h"
#include "exec/offload/offload.h"

namespace drumlin {

struct SizedPartition {
  size_t number = 0;
  uint64_t bytes = 0;  // As stored, which is known without reading.
  bool is_resident = false;
};

struct DeviceBatch {
  std::vector<SizedPartition> partitions;
  std::vector<Lowered<gpu::Partition>> bound;  // For each of those.
  std::string_view reason;                     // Why the device gets it.
};

// Partitions that went the same way.
struct Placed {
  std::vector<SizedPartition> partitions;
  std::string reason;
  uint64_t bytes_copied = 0;
};

class GuardedPass {
 public:
  struct Outcome {
    gpu::Result result;
    std::vector<Placed> done;  // Exactly those that `result` covers.
    std::vector<Placed> returned;
    bool has_only_best = false;
  };

  GuardedPass(Offload& offload, gpu::Program program)
      : offload_(offload), program_(std::move(program)) {}

  void Add(DeviceBatch batch);
  // `best` is used only if no partition has been returned.
  Outcome Collect(const std::optional<gpu::TopGroups>& best);

  // These three from any thread. Once it has stopped, it returns all that it is given.
  bool has_stopped() const { return has_stopped_; }
  // The most stored bytes for batch `number` of a stage, where memory has `room` for its chunks.
  uint64_t BatchLimit(size_t number, uint64_t room) const;
  // Encoded bytes for each stored byte so far, which is over 1 where files are compressed.
  double expansion() const { return expansion_; }

  const std::string& stop_reason() const { return stop_reason_; }
  const std::string& method() const { return method_; }
  const gpu::Program& program() const { return program_; }

 private:
  void Start();
  void AddOrHalve(Placed placed, gpu::Batch batch);
  void Halve(Placed placed, gpu::Batch batch);
  void Return(std::vector<SizedPartition> partitions, const std::string& reason);
  void Stop(const gpu::Failure& failure);

  Offload& offload_;
  const gpu::Program program_;
  std::unique_ptr<gpu::Pass> pass_;
  std::string method_;
  std::vector<Placed> added_;
  std::vector<Placed> returned_;
  size_t misfits_in_a_row_ = 0;
  std::string stop_reason_;
  std::atomic<bool> has_stopped_ = false;
  std::atomic<uint64_t> max_batch_bytes_ = UINT64_MAX;
  uint64_t stored_bytes_ = 0;
  uint64_t encoded_bytes_ = 0;
  std::atomic<double> expansion_ = 1;
};

uint64_t TotalBytes(std::span<const SizedPartition> partitions);

}  // namespace drumlin
