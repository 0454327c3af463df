// The definitions of warehouses. They are no part of any version of the DB, so changing them makes
// none. Safe from any thread.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace drumlin {

class CatalogFile;

// What a warehouse asks for. A process may give it less.
struct WarehouseResources {
  friend bool operator==(const WarehouseResources&, const WarehouseResources&) = default;

  // Doublings from XSMALL. Empty: all that the process has.
  std::optional<uint64_t> size;
  // Each overrides what the size gives.
  std::optional<uint64_t> threads;
  std::optional<uint64_t> memory_limit_bytes;
  std::optional<uint64_t> disk_cache_bytes;
};

struct WarehouseDefinition {
  friend bool operator==(const WarehouseDefinition&, const WarehouseDefinition&) = default;

  // The default warehouse has no row until it is altered.
  static constexpr int64_t kDefaultId = 0;
  // Of one that an edit adds. The catalog then gives it an id that no other has ever had.
  static constexpr int64_t kNewId = -1;

  int64_t id = kDefaultId;
  std::string name = "COMPUTE_WH";
  int64_t created_micros = 0;
  WarehouseResources resources;
  uint64_t auto_suspend_seconds = 0;  // 0: never.
  bool auto_resume = true;
  bool initially_suspended = false;
  std::string comment;
};

// By name, with the default one, which is there before the DB.
std::vector<WarehouseDefinition> ReadWarehouses(CatalogFile& catalog);

// Makes durable what `edit` does to the list, with no other writer in between. It may be called
// twice, since one that throws or changes nothing must not make a DB.
void EditWarehouses(CatalogFile& catalog,
                    const std::function<void(std::vector<WarehouseDefinition>&)>& edit);

}  // namespace drumlin
