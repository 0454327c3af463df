// What lies where under a DB's prefix in an object store, and how a DB folder names that prefix.
// Safe from any thread.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "storage/db_folder.h"
#include "storage/store.h"

namespace drumlin {

struct StorePrefix {
  // Touches nothing. Throws kUsage for a bad URL.
  static StorePrefix At(std::string_view url);
  // Empty where the DB's partitions are local.
  static std::optional<StorePrefix> Of(const DbFolder& folder);

  // Durably makes this the answer of Of.
  void RecordIn(const DbFolder& folder) const;

  std::string url;
  // None of these asks who owns the prefix.
  std::shared_ptr<Store> data;
  std::shared_ptr<Store> snapshots;
  std::shared_ptr<Store> owners;
  std::shared_ptr<Store> spill;
};

}  // namespace drumlin
