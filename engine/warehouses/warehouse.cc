#include "engine/warehouses/warehouse.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "core/error.h"
#include "core/heap.h"
#include "storage/catalog/catalog_file.h"
#include "storage/storage.h"

namespace drumlin {
namespace {

constexpr int64_t kMicrosPerSecond = 1'000'000;

void FreeMemory(const std::shared_ptr<Compute>& compute) {
  if (compute == nullptr) return;
  compute->DropResidentChunks();
  ReturnFreedMemory();
}

}  // namespace

Warehouse::Warehouse(WarehouseDefinition definition, const ProcessCapacity& process,
                     const Storage& storage, int64_t now_micros)
    : id_(definition.id),
      process_(process),
      storage_(storage),
      disk_folder_(DiskCacheFolder(storage.catalog().folder().path(), std::to_string(id_))),
      auto_suspends_(definition.auto_suspend_seconds > 0),
      definition_(std::move(definition)),
      is_suspended_(definition_.initially_suspended),
      used_micros_(now_micros) {}

std::string Warehouse::name() const {
  const std::scoped_lock lock(mutex_);
  return definition_.name;
}

const std::shared_ptr<Compute>& Warehouse::EnsureCompute() const {
  if (compute_ == nullptr) {
    compute_ = std::make_shared<Compute>(process_.Grant(definition_.resources), disk_folder_,
                                         process_.device());
  }
  return compute_;
}

std::shared_ptr<Compute> Warehouse::compute() const {
  const std::scoped_lock lock(mutex_);
  return EnsureCompute();
}

WarehouseStatus Warehouse::Status() const {
  const uint64_t disk_bytes = compute()->cache()->disk_bytes();
  const std::scoped_lock lock(mutex_);
  Compute& compute = *EnsureCompute();
  return {.definition = definition_,
          .capacity = compute.capacity(),
          .is_suspended = is_suspended_,
          .running = running_,
          .reserved_bytes = compute.memory().reserved_bytes(),
          .cached_bytes = compute.cache()->memory_bytes(),
          .disk_cached_bytes = disk_bytes};
}

void Warehouse::Redefine(const WarehouseDefinition& definition) {
  std::unique_lock lock(mutex_);
  const bool is_resized = definition.resources != definition_.resources;
  const std::shared_ptr<Compute> retired = is_resized ? std::exchange(compute_, {}) : nullptr;
  definition_ = definition;
  auto_suspends_ = definition.auto_suspend_seconds > 0;
  lock.unlock();
  FreeMemory(retired);
}

void Warehouse::MarkDropped() {
  std::unique_lock lock(mutex_);
  is_dropped_ = true;
  const std::shared_ptr<Compute> retired = std::exchange(compute_, {});
  lock.unlock();
  FreeMemory(retired);
}

bool Warehouse::ClearDiskCache() {
  // With a bound of 0, the warehouse's own cache would not look at what an earlier bound has left.
  const bool is_clear = DataCache({.memory_bytes = 0, .disk_folder = disk_folder_}).Clear();
  if (is_clear) disk_use_.Forget();
  return is_clear;
}

void Warehouse::RemoveDiskCache() {
  std::error_code ignored;  // Nothing reads it again.
  std::filesystem::remove_all(disk_folder_, ignored);
  disk_use_.Forget();
}

bool Warehouse::Suspend() {
  std::unique_lock lock(mutex_);
  is_suspended_ = true;
  const std::shared_ptr<Compute> compute = EnsureCompute();
  lock.unlock();
  // Its own cache first, which may still be writing to the disk.
  compute->cache()->Clear();
  FreeMemory(compute);
  return ClearDiskCache();
}

bool Warehouse::Resume(int64_t now_micros) {
  SuspendIfIdle(now_micros);
  const std::scoped_lock lock(mutex_);
  used_micros_ = now_micros;
  return std::exchange(is_suspended_, false);
}

bool Warehouse::IsPastAutoSuspend(int64_t used_micros, int64_t now_micros) const {
  return definition_.auto_suspend_seconds > 0 &&
         std::cmp_greater_equal((now_micros - used_micros) / kMicrosPerSecond,
                                definition_.auto_suspend_seconds);
}

void Warehouse::SuspendIfIdle(int64_t now_micros) {
  if (!auto_suspends_) return;
  SuspendMemoryIfIdle(now_micros);
  ExpireDiskCache(now_micros);
}

void Warehouse::SuspendMemoryIfIdle(int64_t now_micros) {
  std::unique_lock lock(mutex_);
  // A clock that has stepped back must not put the suspension off by as much.
  if (IsPastAutoSuspend(now_micros, used_micros_)) used_micros_ = now_micros;
  if (is_suspended_ || running_ > 0 || !IsPastAutoSuspend(used_micros_, now_micros)) return;
  is_suspended_ = true;
  const std::shared_ptr<Compute> compute = compute_;
  lock.unlock();
  FreeMemory(compute);
}

void Warehouse::ExpireDiskCache(int64_t now_micros) {
  if (!storage_.store().IsRemote()) return;
  const std::optional<int64_t> used_micros = disk_use_.LastMicros();
  std::unique_lock lock(mutex_);
  const bool is_running = running_ > 0;
  const bool is_idle = used_micros && IsPastAutoSuspend(*used_micros, now_micros);
  lock.unlock();
  if (is_running) {
    disk_use_.Note(now_micros);
  } else if (is_idle) {
    ClearDiskCache();
  }
}

void Warehouse::NoteDiskUse(int64_t now_micros) noexcept {
  try {
    if (storage_.store().IsRemote()) disk_use_.Note(now_micros);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The DB does not say where its store is, so nothing of it has been cached.
  }
}

void Warehouse::RequireUsable() const {
  if (is_dropped_) {
    Fail(ErrorKind::kBinding, "warehouse \"{}\" has been dropped; USE WAREHOUSE chooses another",
         definition_.name);
  }
  if (is_suspended_ && !definition_.auto_resume) {
    Fail(ErrorKind::kBinding,
         "warehouse \"{}\" is suspended, and its AUTO_RESUME is FALSE; ALTER WAREHOUSE RESUME "
         "starts it",
         definition_.name);
  }
}

WarehouseUse::WarehouseUse(std::shared_ptr<Warehouse> warehouse, int64_t now_micros)
    : warehouse_(std::move(warehouse)), begin_micros_(now_micros) {
  const std::scoped_lock lock(warehouse_->mutex_);
  if (!warehouse_->is_dropped_) name_ = warehouse_->definition_.name;
  compute_ = warehouse_->EnsureCompute();
}

void WarehouseUse::Start() {
  if (stage_ != Stage::kNew) return;
  Warehouse& warehouse = *warehouse_;
  warehouse.SuspendIfIdle(begin_micros_);
  std::unique_lock lock(warehouse.mutex_);
  if (stage_ != Stage::kNew) return;
  warehouse.RequireUsable();
  warehouse.is_suspended_ = false;
  warehouse.used_micros_ = std::max(warehouse.used_micros_, begin_micros_);
  ++warehouse.running_;
  stage_ = Stage::kRunning;
  lock.unlock();
  warehouse.NoteDiskUse(begin_micros_);
}

bool WarehouseUse::StartUnlessSuspended() {
  const std::scoped_lock lock(warehouse_->mutex_);
  if (warehouse_->is_suspended_ || warehouse_->is_dropped_) return false;
  ++warehouse_->running_;
  stage_ = Stage::kRunning;
  return true;
}

void WarehouseUse::End(std::optional<int64_t> now_micros) noexcept {
  if (stage_.exchange(Stage::kEnded) != Stage::kRunning) return;
  Warehouse& warehouse = *warehouse_;
  std::unique_lock lock(warehouse.mutex_);
  --warehouse.running_;
  if (now_micros) warehouse.used_micros_ = std::max(warehouse.used_micros_, *now_micros);
  const bool is_retired = compute_ != warehouse.compute_;
  const bool ends_suspension = warehouse.is_suspended_ && warehouse.running_ == 0;
  lock.unlock();
  try {
    if (ends_suspension || warehouse.is_dropped_) compute_->cache()->Clear();
    if (ends_suspension || is_retired) FreeMemory(compute_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // What stays cached is still right, and the statement has done its work.
  }
  if (now_micros && !warehouse.is_dropped_) warehouse.NoteDiskUse(*now_micros);
}

}  // namespace drumlin
