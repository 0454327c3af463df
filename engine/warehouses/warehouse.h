// One warehouse in this process: whether it is suspended, what runs on it, and its compute.
// Times are those of the database's clock. Safe from any thread.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "engine/warehouses/compute.h"
#include "engine/warehouses/disk_use.h"

namespace drumlin {

class Storage;

struct WarehouseStatus {
  WarehouseDefinition definition;
  Capacity capacity;
  bool is_suspended = false;
  size_t running = 0;
  uint64_t reserved_bytes = 0;
  uint64_t cached_bytes = 0;
  uint64_t disk_cached_bytes = 0;
};

class Warehouse {
 public:
  // Touches no file. `process` and `storage` must outlive its use.
  Warehouse(WarehouseDefinition definition, const ProcessCapacity& process, const Storage& storage,
            int64_t now_micros);

  int64_t id() const { return id_; }
  std::string name() const;
  bool is_dropped() const { return is_dropped_; }
  bool auto_suspends() const { return auto_suspends_; }
  WarehouseStatus Status() const;

  // Each follows a change that any process has made. Other resources, or none, empty the cache in
  // memory; the process that made the change sees to the disk.
  void Redefine(const WarehouseDefinition& definition);
  void MarkDropped();
  // False if some of it could not be deleted.
  bool ClearDiskCache();
  void RemoveDiskCache();

  // Drops the cache, in memory and on disk, now and again when the last running statement ends.
  // False as for ClearDiskCache.
  bool Suspend();
  // False if it was not suspended.
  bool Resume(int64_t now_micros);
  // Applies AUTO_SUSPEND to this process's memory, and to the disk if no process has used it.
  void SuspendIfIdle(int64_t now_micros);

 private:
  friend class WarehouseUse;

  // These three need the lock.
  const std::shared_ptr<Compute>& EnsureCompute() const;
  bool IsPastAutoSuspend(int64_t used_micros, int64_t now_micros) const;
  void RequireUsable() const;

  void SuspendMemoryIfIdle(int64_t now_micros);
  void ExpireDiskCache(int64_t now_micros);
  void NoteDiskUse(int64_t now_micros) noexcept;
  std::shared_ptr<Compute> compute() const;

  const int64_t id_;
  const ProcessCapacity& process_;
  const Storage& storage_;
  const std::string disk_folder_;
  DiskUse disk_use_{disk_folder_};
  std::atomic<bool> is_dropped_ = false;
  std::atomic<bool> auto_suspends_;

  mutable std::mutex mutex_;
  WarehouseDefinition definition_;
  mutable std::shared_ptr<Compute> compute_;  // Made when first asked for.
  bool is_suspended_;
  size_t running_ = 0;
  int64_t used_micros_;
};

// What one statement, or one background pass, has of a warehouse. It counts as running from Start
// until End. Start is safe from any thread.
class WarehouseUse {
 public:
  WarehouseUse(std::shared_ptr<Warehouse> warehouse, int64_t now_micros);
  WarehouseUse(const WarehouseUse&) = delete;
  WarehouseUse& operator=(const WarehouseUse&) = delete;
  ~WarehouseUse() { End(std::nullopt); }

  // As when the use began. Empty if the warehouse had been dropped.
  const std::string& name() const { return name_; }
  Compute& compute() const { return *compute_; }

  // Resumes the warehouse if need be. Throws if it has been dropped, or may not resume by itself.
  // A second call does nothing.
  void Start();
  // For background work, which is no reason to resume.
  bool StartUnlessSuspended();
  // With a time, AUTO_SUSPEND counts from it.
  void End(std::optional<int64_t> now_micros) noexcept;

 private:
  enum class Stage : uint8_t { kNew, kRunning, kEnded };

  const std::shared_ptr<Warehouse> warehouse_;
  const int64_t begin_micros_;
  std::string name_;
  std::shared_ptr<Compute> compute_;
  std::atomic<Stage> stage_ = Stage::kNew;
};

}  // namespace drumlin
