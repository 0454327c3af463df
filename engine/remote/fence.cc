#include "engine/remote/fence.h"

#include <atomic>
#include <chrono>

#include "core/error.h"
#include "drumlin/plain_text.h"
#include "engine/remote/ownership.h"

namespace drumlin {
namespace {

class FencedStore final : public Store {
 public:
  FencedStore(std::shared_ptr<Store> store, std::shared_ptr<Fence> fence)
      : store_(std::move(store)), fence_(std::move(fence)) {}

  std::string Describe(std::string_view name) const override { return store_->Describe(name); }
  bool IsRemote() const override { return store_->IsRemote(); }
  uint64_t Size(std::string_view name) const override { return store_->Size(name); }
  void Read(std::string_view name, uint64_t offset, std::span<uint8_t> out) const override {
    store_->Read(name, offset, out);
  }
  std::vector<std::string> List() const override { return store_->List(); }

  void Write(std::string_view name, std::span<const std::span<const uint8_t>> parts) override {
    if (Timer::now() >= trusted_until_.load()) {
      fence_->RequireOwner();
      trusted_until_ = Timer::now() + kTrust;
    }
    store_->Write(name, parts);
  }

  void Sync(std::span<const std::string> names) override {
    store_->Sync(names);
    trusted_until_ = Timer::time_point();
    fence_->RequireOwner();
  }

  void Remove(std::string_view name) override {
    fence_->RequireOwner();
    store_->Remove(name);
  }

 private:
  using Timer = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kTrust{1};

  const std::shared_ptr<Store> store_;
  const std::shared_ptr<Fence> fence_;
  std::atomic<Timer::time_point> trusted_until_ = Timer::time_point();
};

}  // namespace

uint64_t Fence::RequireOwner() {
  const std::string name = CurrentOwnerName(*prefix_.owners);
  if (name.empty()) {
    Fail(ErrorKind::kIo,
         "cannot write to {}: it records no owner, so it is not the store of {}, or has been "
         "emptied; check AWS_ENDPOINT_URL",
         prefix_.url, folder_.path());
  }
  const std::lock_guard lock(mutex_);
  if (name != own_record_) {
    const Owner owner = ReadOwner(*prefix_.owners, name);
    if (owner.folder_identity != FolderIdentity(folder_.path(), folder_.catalog())) {
      Fail(ErrorKind::kIo,
           "{0} can only be read: its store {1} belongs to the folder that was at {2} on host {3}. "
           "This one is a copy, or was replaced by a restore. Write through the owner, or, if that "
           "is gone for good, run `drumlin init {4} --store {5} --adopt`",
           folder_.path(), prefix_.url, owner.path, owner.host, ShellWord(folder_.path()),
           ShellWord(prefix_.url));
    }
    own_record_ = name;
  }
  return GenerationOf(name);
}

std::shared_ptr<Store> BehindFence(std::shared_ptr<Store> store, std::shared_ptr<Fence> fence) {
  return std::make_shared<FencedStore>(std::move(store), std::move(fence));
}

}  // namespace drumlin
