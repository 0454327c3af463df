#include "engine/remote/db_store.h"

#include <atomic>
#include <mutex>
#include <type_traits>

#include "core/error.h"
#include "engine/remote/fence.h"
#include "storage/posix_file.h"

namespace drumlin {
namespace {

class DbStore final : public Store {
 public:
  explicit DbStore(const std::string& folder)
      : folder_(folder), local_(OpenFolderStore(folder_.data())) {}

  std::string Describe(std::string_view name) const override { return Target().Describe(name); }
  bool IsRemote() const override { return Target().IsRemote(); }
  uint64_t Size(std::string_view name) const override {
    return Reading([&](const Store& store) { return store.Size(name); });
  }
  void Read(std::string_view name, uint64_t offset, std::span<uint8_t> out) const override {
    Reading([&](const Store& store) { store.Read(name, offset, out); });
  }
  std::vector<std::string> List() const override {
    return Reading([](const Store& store) { return store.List(); });
  }
  void Write(std::string_view name, std::span<const std::span<const uint8_t>> parts) override {
    Target().Write(name, parts);
  }
  void Sync(std::span<const std::string> names) override { Target().Sync(names); }
  void Remove(std::string_view name) override { Target().Remove(name); }

 private:
  // A file that is not found may have been sought in the wrong place.
  template <typename Work>
  std::invoke_result_t<Work, const Store&> Reading(Work work) const {
    const Store& store = Target();
    try {
      return work(store);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kCorruption && error.kind() != ErrorKind::kIo) throw;
      if (store.IsRemote()) {
        Fail(error.kind(), "{} (the store is named in {})", error.what(), folder_.store_record());
      }
      if (StatusOf(folder_.data())) throw;
      Fail(error.kind(), "{}: there is no {}, nor a {} in its place", error.what(), folder_.data(),
           folder_.store_record());
    }
  }

  // The catalog is the last thing that `init` makes, so with it the answer is final.
  Store& Target() const {
    if (Store* target = target_) return *target;
    const std::lock_guard lock(mutex_);
    if (target_ != nullptr) return *target_;
    if (!StatusOf(folder_.catalog())) return *local_;
    if (const std::optional<StorePrefix> prefix = StorePrefix::Of(folder_)) {
      remote_ = BehindFence(prefix->data, std::make_shared<Fence>(folder_, *prefix));
    }
    target_ = remote_ != nullptr ? remote_.get() : local_.get();
    return *target_;
  }

  const DbFolder folder_;
  const std::shared_ptr<Store> local_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<Store> remote_;
  mutable std::atomic<Store*> target_ = nullptr;
};

}  // namespace

std::shared_ptr<Store> OpenDbStore(const std::string& folder) {
  return std::make_shared<DbStore>(folder);
}

std::shared_ptr<Store> OpenSpillStore(const std::string& folder) {
  const DbFolder db(folder);
  const std::optional<StorePrefix> prefix = StorePrefix::Of(db);
  return prefix ? BehindFence(prefix->spill, std::make_shared<Fence>(db, *prefix)) : nullptr;
}

}  // namespace drumlin
