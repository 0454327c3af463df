#include "engine/engine.h"

#include <unistd.h>

#include <functional>
#include <utility>

#include "core/error.h"
#include "engine/background_reclusterer.h"
#include "engine/remote/db_store.h"
#include "engine/results/result_cache.h"
#include "storage/catalog/catalog_file.h"
#include "storage/catalog/keyring.h"
#include "storage/maintenance/reader_lease_file.h"

namespace drumlin {
namespace {

DatabaseOptions WithChoices(DatabaseOptions options, const Capacity& chosen) {
  options.threads = chosen.threads;
  options.memory_limit_bytes = chosen.memory_bytes;
  return options;
}

class HostClock final : public Clock {
 public:
  explicit HostClock(std::function<int64_t()> now) : now_(std::move(now)) {}

  int64_t NowMicros() const override { return now_ ? now_() : SystemClock().NowMicros(); }

 private:
  std::function<int64_t()> now_;
};

// Whether a path holds a database depends on the disk, so to the caller that is no misuse. Only
// warehouses have caches.
Storage OpenStorage(const std::string& path, const Clock& clock,
                    std::shared_ptr<const RootKey> root_key) {
  try {
    return Storage(path, {.cache_bytes = 0,
                          .clock = &clock,
                          .store = OpenDbStore(path),
                          .reader_leases = OpenReaderLeases(path),
                          .root_key = std::move(root_key)});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUsage || path.empty()) throw;
    throw Error(ErrorKind::kIo, error.what());
  }
}

SpillArea OpenSpillArea(const Storage& storage, const DatabaseOptions& options) {
  const std::string& folder = storage.folder();
  return SpillArea({.folder = folder,
                    .local_limit_bytes = options.local_spill_limit_bytes,
                    .open_remote = [folder] { return OpenSpillStore(folder); },
                    .memory_limit_bytes = options.memory_limit_bytes,
                    .sealed = storage.catalog().keys().is_encrypted()});
}

}  // namespace

Engine::Engine(const std::string& path, const DatabaseOptions& options, const Keyring* keys)
    : capacity_(options),
      options_(WithChoices(options, capacity_.Grant({}))),
      clock_(std::make_unique<HostClock>(options.clock)),
      storage_(OpenStorage(path, *clock_,
                           keys != nullptr ? keys->root() : ReadKeyFile(options.key_file))),
      spill_area_(OpenSpillArea(storage_, options_)),
      results_(std::make_unique<ResultCache>(storage_.catalog())),
      background_(std::make_unique<BackgroundReclusterer>(*this)) {
  if (keys != nullptr) storage_.catalog().keys().Learn(*keys);
}

Engine::~Engine() = default;

std::unique_ptr<SpillSpace> Engine::NewSpillSpace() const { return spill_area_.NewSpace(); }

void Engine::RequireFolder() const {
  if (access(storage_.folder().c_str(), F_OK) != 0) FailNoDatabase();
}

void Engine::RequireDatabase() const {
  if (!storage_.Exists()) FailNoDatabase();
}

void Engine::FailNoDatabase() const {
  Fail(ErrorKind::kIo, "there is no database at \"{}\"; a load or CREATE TABLE would make one",
       storage_.folder());
}

}  // namespace drumlin
