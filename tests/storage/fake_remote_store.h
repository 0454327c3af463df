// A folder that passes for a remote store, and records its reads. Safe from any thread.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "core/error.h"
#include "storage/store.h"

namespace drumlin {

class FakeRemoteStore final : public Store {
 public:
  struct Traffic {
    size_t requests = 0;
    uint64_t bytes = 0;
    size_t most_at_once = 0;
  };

  explicit FakeRemoteStore(const std::string& folder) : store_(OpenFolderStore(folder)) {}

  // Since the last call.
  Traffic TakeTraffic() {
    const std::lock_guard lock(mutex_);
    return std::exchange(traffic_, {});
  }
  // Each read is slow until this many have been in flight at once, and then none is.
  void StallUntil(size_t at_once) { stall_until_ = at_once; }
  void SetLost(bool is_lost) { is_lost_ = is_lost; }

  bool IsRemote() const override { return true; }
  std::string Describe(std::string_view name) const override { return store_->Describe(name); }
  uint64_t Size(std::string_view name) const override {
    Request(0);
    return store_->Size(name);
  }
  void Read(std::string_view name, uint64_t offset, std::span<uint8_t> out) const override {
    Request(out.size());
    store_->Read(name, offset, out);
  }
  std::vector<std::string> List() const override { return store_->List(); }
  void Write(std::string_view name, std::span<const std::span<const uint8_t>> parts) override {
    store_->Write(name, parts);
  }
  void Sync(std::span<const std::string> /*names*/) override {}
  void Remove(std::string_view name) override { store_->Remove(name); }

 private:
  void Request(size_t bytes) const {
    std::unique_lock lock(mutex_);
    ++traffic_.requests;
    traffic_.bytes += bytes;
    traffic_.most_at_once = std::max(traffic_.most_at_once, ++in_flight_);
    arrived_.notify_all();
    arrived_.wait_for(lock, std::chrono::milliseconds(200),
                      [this] { return traffic_.most_at_once >= stall_until_; });
    --in_flight_;
    if (is_lost_) Fail(ErrorKind::kIo, "the store does not answer");
  }

  const std::shared_ptr<Store> store_;
  std::atomic<size_t> stall_until_ = 0;
  std::atomic<bool> is_lost_ = false;
  mutable std::mutex mutex_;
  mutable std::condition_variable arrived_;
  mutable Traffic traffic_;
  mutable size_t in_flight_ = 0;
};

}  // namespace drumlin
