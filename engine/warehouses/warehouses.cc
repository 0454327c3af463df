#include "engine/warehouses/warehouses.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <thread>
#include <tuple>
#include <utility>

#include "core/error.h"
#include "core/names.h"
#include "storage/catalog/fork_guard.h"
#include "storage/storage.h"

namespace drumlin {
namespace {

constexpr int64_t kRefreshMicros = 1'000'000;
// The host's clock may jump, so no sleep can be timed by it.
constexpr std::chrono::milliseconds kWatchInterval{500};

std::shared_ptr<Warehouse> WithId(const Warehouses::List& all, int64_t id) {
  const auto found = std::ranges::find(all, id, &Warehouse::id);
  return found != all.end() ? *found : nullptr;
}

std::shared_ptr<Warehouse> WithName(const Warehouses::List& all, std::string_view name) {
  const auto found =
      std::ranges::find_if(all, [name](const auto& one) { return SameName(one->name(), name); });
  return found != all.end() ? *found : nullptr;
}

}  // namespace

// Calls `look` again and again on a thread of its own.
class Warehouses::Watcher {
 public:
  explicit Watcher(std::function<void()> look)
      : look_(std::move(look)), thread_([this] { Serve(); }) {}
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;

  ~Watcher() {
    std::unique_lock lock(mutex_);
    is_closing_ = true;
    lock.unlock();
    closing_.notify_one();
    thread_.join();
  }

  const OwningProcess& process() const { return process_; }

 private:
  bool AwaitTurn() {
    std::unique_lock lock(mutex_);
    return !closing_.wait_for(lock, kWatchInterval, [this] { return is_closing_; });
  }

  void Serve() {
    while (AwaitTurn()) {
      try {
        look_();
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
        // The clock or the DB's folder has failed, which the next statement will report.
      }
    }
  }

  const OwningProcess process_;
  const std::function<void()> look_;
  std::mutex mutex_;
  std::condition_variable closing_;
  bool is_closing_ = false;
  std::thread thread_;
};

Warehouses::Warehouses(const ProcessCapacity& process, Storage& storage, const Clock& clock)
    : process_(process), storage_(storage), clock_(clock) {}

Warehouses::~Warehouses() {
  // A child of fork() lacks the thread.
  if (watcher_ != nullptr && !watcher_->process().IsThisOne()) std::ignore = watcher_.release();
}

Warehouses::List Warehouses::known() const {
  const std::scoped_lock lock(mutex_);
  return known_;
}

Warehouses::List Warehouses::Refresh(int64_t now_micros) {
  const std::scoped_lock turn(refresh_mutex_);
  const List before = known();
  List after;
  for (const WarehouseDefinition& definition : ReadWarehouses(storage_.catalog())) {
    std::shared_ptr<Warehouse> warehouse = WithId(before, definition.id);
    if (warehouse == nullptr) {
      warehouse = std::make_shared<Warehouse>(definition, process_, storage_, now_micros);
    } else {
      const bool auto_suspended = warehouse->auto_suspends();
      warehouse->Redefine(definition);
      if (warehouse->auto_suspends() && !auto_suspended) Watch();
    }
    after.push_back(std::move(warehouse));
  }
  {
    const std::scoped_lock lock(mutex_);
    known_ = after;
  }
  for (const std::shared_ptr<Warehouse>& old : before) {
    if (WithId(after, old->id()) == nullptr) old->MarkDropped();
  }
  refreshed_micros_ = now_micros;
  has_list_ = true;
  return after;
}

void Warehouses::RefreshIfDue(int64_t now_micros) {
  if (has_list_ && std::abs(now_micros - refreshed_micros_) < kRefreshMicros) return;
  try {
    Refresh(now_micros);
  } catch (const Error&) {
    // A statement that needs the catalog reports this, and the check of a damaged one must run.
    const std::scoped_lock lock(mutex_);
    if (!known_.empty()) return;
    known_ = {std::make_shared<Warehouse>(WarehouseDefinition(), process_, storage_, now_micros)};
  }
}

std::shared_ptr<Warehouse> Warehouses::Follow(std::shared_ptr<Warehouse> chosen,
                                              int64_t now_micros) {
  // A child of fork() may have inherited a lock that the thread held.
  if (is_watched_) watcher_->process().Require(storage_.folder());
  RefreshIfDue(now_micros);
  if (chosen == nullptr) {
    chosen = WithId(known(), WarehouseDefinition::kDefaultId);
  } else if (chosen->is_dropped()) {
    if (auto heir = WithName(known(), chosen->name())) chosen = std::move(heir);
  }
  if (chosen->auto_suspends()) Watch();
  return chosen;
}

void Warehouses::Watch() {
  if (is_watched_) return;
  const std::scoped_lock lock(mutex_);
  if (watcher_ != nullptr) return;
  watcher_ = std::make_unique<Watcher>([this] { SuspendIdle(clock_.NowMicros()); });
  is_watched_ = true;
}

void Warehouses::SuspendIdle(int64_t now_micros) {
  for (const std::shared_ptr<Warehouse>& warehouse : known()) warehouse->SuspendIfIdle(now_micros);
}

Warehouses::List Warehouses::All() { return Refresh(clock_.NowMicros()); }

std::shared_ptr<Warehouse> Warehouses::Find(std::string_view name) { return WithName(All(), name); }

std::shared_ptr<Warehouse> Warehouses::Require(std::string_view name, std::optional<size_t> at) {
  const List all = All();
  if (auto warehouse = WithName(all, name)) return warehouse;
  std::vector<std::string> names(all.size());
  std::ranges::transform(all, names.begin(), &Warehouse::name);
  const std::string suggestion = SuggestName(name, names);
  FailAt(at, ErrorKind::kBinding, "there is no warehouse \"{}\"{}", name,
         suggestion.empty() ? "; SHOW WAREHOUSES lists them" : suggestion);
}

void Warehouses::Edit(const std::function<void(std::vector<WarehouseDefinition>&)>& edit) {
  const List before = All();
  std::vector<WarehouseDefinition> found;
  std::vector<WarehouseDefinition> left;
  EditWarehouses(storage_.catalog(), [&](std::vector<WarehouseDefinition>& definitions) {
    found = definitions;
    edit(definitions);
    left = definitions;
  });
  All();
  for (const WarehouseDefinition& old : found) {
    const std::shared_ptr<Warehouse> warehouse = WithId(before, old.id);
    if (warehouse == nullptr) continue;
    const auto kept = std::ranges::find(left, old.id, &WarehouseDefinition::id);
    if (kept == left.end()) {
      warehouse->RemoveDiskCache();
    } else if (kept->resources != old.resources) {
      warehouse->ClearDiskCache();
    }
  }
}

}  // namespace drumlin
