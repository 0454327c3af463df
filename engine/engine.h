// What the connections of one open database share: storage and warehouses.
// Safe from any thread.
#pragma once

#include <memory>
#include <string>

#include "core/spill.h"
#include "drumlin/database.h"
#include "engine/system/query_history.h"
#include "engine/warehouses/warehouses.h"
#include "storage/spill/spill_space.h"
#include "storage/storage.h"

namespace drumlin {

class BackgroundReclusterer;
class Keyring;
struct ResultCache;

class Engine {
 public:
  // With `keys`, those of another DB, it reads no key file.
  Engine(const std::string& path, const DatabaseOptions& options, const Keyring* keys = nullptr);
  ~Engine();

  // With no 0 left in them.
  const DatabaseOptions& options() const { return options_; }
  Storage& storage() { return storage_; }
  Warehouses& warehouses() { return warehouses_; }
  std::unique_ptr<SpillSpace> NewSpillSpace() const;
  QueryHistory& history() { return history_; }
  ResultCache& results() { return *results_; }
  BackgroundReclusterer& background() { return *background_; }
  const Clock& clock() const { return *clock_; }

  // Throws kIo if there is no database at the path: most likely the path is mistyped. A folder
  // that exists is a database with no table.
  void RequireFolder() const;
  // The same, but a folder that nothing has been written to is none.
  void RequireDatabase() const;

 private:
  [[noreturn]] void FailNoDatabase() const;

  ProcessCapacity capacity_;
  DatabaseOptions options_;
  std::unique_ptr<const Clock> clock_;
  Storage storage_;
  SpillArea spill_area_;
  QueryHistory history_{storage_.folder(), &storage_.catalog()};
  std::unique_ptr<ResultCache> results_;
  Warehouses warehouses_{capacity_, storage_, *clock_};
  std::unique_ptr<BackgroundReclusterer> background_;  // Last, as its thread uses all the rest.
};

}  // namespace drumlin
