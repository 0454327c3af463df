// A folder of tables, with the threads and the memory that work on it. Safe from any thread.
//
//   drumlin::Connection connection = drumlin::Database("warehouse").Connect();
//   connection.LoadFiles("flights", {"flights.parquet"});
//   drumlin::Result result = connection.Execute("SELECT COUNT(*) FROM flights");
//   while (auto batch = result.Next()) Use(batch->Text(0, 0));
//
// Every failure is thrown as an Error. The library never prints and never ends the process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "drumlin/connection.h"  // IWYU pragma: export
#include "drumlin/error.h"       // IWYU pragma: export
#include "drumlin/export.h"

namespace drumlin {

class Engine;

// The library's version, such as "0.1.0".
DRUMLIN_API std::string_view LibraryVersion();

// Where scans filter and aggregate. What a device cannot run goes to the CPU.
enum class Device : uint8_t {
  kCpu,
  kCuda,      // The GPU. Opening the database fails if there is none.
  kCudaHost,  // The GPU's code, run on the CPU. It is slow, and there to be tested.
  kAuto,      // The GPU, if there is one, for the batches that it is likely to speed up.
};

struct DatabaseOptions {
  // The default warehouse has these two, and no other warehouse gets more.
  // 0: one for each core that the process may use.
  size_t threads = 0;
  // Shared by cached data and running statements. 0: a share of the machine's or the cgroup's.
  uint64_t memory_limit_bytes = 0;
  // Gives the time of statements, commits and expiry, in microseconds since 1970 UTC. It is called
  // from any thread, and may step back. Empty: the system's clock.
  std::function<int64_t()> clock;
  // The warehouse that each connection starts on, which must exist by then. Empty: the default one.
  std::string warehouse;
  // What all running statements may have spilled to local disk at once. Past it they spill to the
  // database's remote store, or fail if it has none. Empty: all that the disk has free.
  std::optional<uint64_t> local_spill_limit_bytes;
  Device device = Device::kCpu;
  // For cached chunks and working memory on the device. 0: most of what it has free.
  uint64_t device_memory_limit_bytes = 0;
  // The root key of an encrypted database: a file that NewKeyFile wrote. A new database is then
  // encrypted. Opening throws kIo for a key that is wrong, missing or needless.
  std::string key_file;
};

// Copies refer to the same open database, which closes when the last of them, and the last of its
// connections and results, is gone.
class DRUMLIN_API Database {
 public:
  // The folder is made by the first write. Until then, reading a table is an error.
  explicit Database(const std::string& path, const DatabaseOptions& options = {});

  // An empty database in the system's folder for temporary files, deleted when it closes.
  static Database Temporary(const DatabaseOptions& options = {});

  // Whether `path` is a database's folder, and not a file, another folder or nothing.
  static bool ExistsAt(const std::string& path);

  Connection Connect() const;

  // Whether the first write has been made, by any process.
  bool Exists() const;

  // With each 0 replaced by the value chosen for it.
  DatabaseOptions options() const;

 private:
  explicit Database(std::shared_ptr<Engine> engine);

  std::shared_ptr<Engine> engine_;
};

}  // namespace drumlin
