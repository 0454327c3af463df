// The host device behind a wrapper, whose calls a test can fail and whose rates it can choose.
#pragma once

#include <functional>

#include "cuda/device.h"

namespace drumlin {

class StagedDevice final : public gpu::Device {
 public:
  enum class Call : uint8_t { kStart, kAdd, kCollect };

  std::string name() const override { return "staged"; }
  uint64_t memory_bytes() const override { return uint64_t{1} << 32; }
  gpu::Rates rates() const override { return chosen_rates; }
  std::shared_ptr<gpu::Cache> NewCache(uint64_t limit_bytes) override {
    return host_->NewCache(limit_bytes);
  }
  std::unique_ptr<gpu::Pass> Start(const gpu::Program& program,
                                   std::shared_ptr<gpu::Cache> cache) override {
    Announce(Call::kStart, 0);
    return std::make_unique<Pass>(*this, host_->Start(program, std::move(cache)));
  }

  // Fails the `n`th call of any kind from now on, counting from 1.
  void FailCall(size_t n, gpu::Failure::Kind kind, bool is_sticky = false) {
    before_call = [=, this, at = calls + n](Call /*call*/, size_t /*partitions*/) {
      if (calls == at) throw gpu::Failure(kind, "staged failure", is_sticky);
    };
  }

  // These only between queries.
  gpu::Rates chosen_rates = {1e12, 1e12, 1e-6};
  // It is told how many partitions an Add has. What it throws, the call throws.
  std::function<void(Call, size_t partitions)> before_call;
  size_t calls = 0;
  size_t groups_collected = 0;

 private:
  class Pass final : public gpu::Pass {
   public:
    Pass(StagedDevice& device, std::unique_ptr<gpu::Pass> pass)
        : device_(device), pass_(std::move(pass)) {}

    gpu::Traffic Add(const gpu::Batch& batch) override {
      device_.Announce(Call::kAdd, batch.size());
      return pass_->Add(batch);
    }
    gpu::Result Collect(const std::optional<gpu::TopGroups>& only) override {
      device_.Announce(Call::kCollect, 0);
      gpu::Result result = pass_->Collect(only);
      device_.groups_collected += result.groups.keys.size();
      return result;
    }
    std::string Method() const override { return pass_->Method(); }

   private:
    StagedDevice& device_;
    std::unique_ptr<gpu::Pass> pass_;
  };

  void Announce(Call call, size_t partitions) {
    ++calls;
    if (before_call) before_call(call, partitions);
  }

  std::shared_ptr<gpu::Device> host_ = gpu::OpenHostDevice();
};

}  // namespace drumlin
