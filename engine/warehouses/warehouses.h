// The warehouses of one open database, kept in step with the catalog's definitions.
// Safe from any thread.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "core/clock.h"
#include "engine/warehouses/warehouse.h"

namespace drumlin {

class Warehouses {
 public:
  using List = std::vector<std::shared_ptr<Warehouse>>;

  // Reads nothing yet. All three must outlive it.
  Warehouses(const ProcessCapacity& process, Storage& storage, const Clock& clock);
  ~Warehouses();

  // For a statement that begins on the session's `chosen` one, or with null on the default one.
  // Gives that, or if it has been dropped, any that has taken its name. To keep the catalog out of
  // most statements, it knows of other processes' changes only within a second.
  std::shared_ptr<Warehouse> Follow(std::shared_ptr<Warehouse> chosen, int64_t now_micros);

  // These read the catalog. The list is by name.
  List All();
  std::shared_ptr<Warehouse> Find(std::string_view name);
  // Never null: a missing one is a kBinding that suggests another.
  std::shared_ptr<Warehouse> Require(std::string_view name, std::optional<size_t> at = {});

  // As EditWarehouses. Those that it resizes or drops lose their caches.
  void Edit(const std::function<void(std::vector<WarehouseDefinition>&)>& edit);

  // Applies AUTO_SUSPEND now, which a thread otherwise does twice a second.
  void SuspendIdle(int64_t now_micros);

 private:
  class Watcher;

  List Refresh(int64_t now_micros);
  void RefreshIfDue(int64_t now_micros);
  List known() const;
  void Watch();

  const ProcessCapacity& process_;
  Storage& storage_;
  const Clock& clock_;

  std::mutex refresh_mutex_;  // So that an older list never replaces a newer.
  std::atomic<bool> has_list_ = false;
  std::atomic<int64_t> refreshed_micros_ = 0;

  mutable std::mutex mutex_;
  List known_;
  std::atomic<bool> is_watched_ = false;
  std::unique_ptr<Watcher> watcher_;  // Last, as its thread uses all the rest.
};

}  // namespace drumlin
