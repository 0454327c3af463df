// Runs a connection's work on other processes or machines. The engine cuts the work into a graph of
// opaque tasks; a Cluster only has to carry bytes, and to call Worker::Run wherever it sees fit.
// drumlin.dask is one such Cluster.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "drumlin/export.h"

namespace drumlin {

// A task may be run twice, also at the same time, and either outcome may be used.
struct ClusterTask {
  struct Input {
    size_t task = 0;  // An earlier one of the same job.
    size_t part = 0;
  };

  std::string label;  // For people, such as "scan" or "merge".
  std::string work;
  std::vector<Input> inputs;
  size_t parts = 1;              // How many Worker::Run gives.
  std::string preferred_worker;  // Where its data is likely cached. Empty: no matter.
  bool wanted = false;           // Whether the client takes its parts.
};

// Destroying it calls off the tasks that have not finished, and frees what the others gave.
class DRUMLIN_API ClusterJob {
 public:
  virtual ~ClusterJob() = default;

  // The parts of a wanted task, once; nothing if they are not ready within the time. Throws the
  // Error of that task or of one that it needs, with its kind and position, and kIo if the cluster
  // is lost.
  virtual std::optional<std::vector<std::string>> Take(size_t task, int timeout_ms) = 0;
};

struct ClusterWorker {
  std::string address;
  // What partitions are hashed to. A worker that restarts at a new address should keep it.
  std::string name;
  size_t threads = 1;
};

// The engine calls it and its jobs from any thread.
class DRUMLIN_API Cluster {
 public:
  virtual ~Cluster() = default;

  // Those that take tasks now. `preferred_worker` is an address from the latest call.
  virtual std::vector<ClusterWorker> Workers() = 0;
  virtual std::unique_ptr<ClusterJob> Submit(std::vector<ClusterTask> tasks) = 0;
};

struct WorkerOptions {
  std::string address;  // As the Cluster reports it.
  // For all running tasks together. Each 0 is as in DatabaseOptions.
  size_t threads = 0;
  uint64_t memory_limit_bytes = 0;
  // For spill files and the disk cache of a remote store. Empty: spill files go to the system's
  // folder for temporary files, and there is no disk cache.
  std::string folder;
  // The root key of the encrypted databases that it serves. It is read again when it has changed.
  std::string key_file;
};

// The engine of one worker process, with its caches. It serves any number of databases, and reads
// their stores but never their catalogs. Safe from any thread.
class DRUMLIN_API Worker {
 public:
  explicit Worker(const WorkerOptions& options);
  ~Worker();

  // `inputs` are the parts that the task names, in order. Once `cancelled` is true, it throws
  // kCancelled soon.
  std::vector<std::string> Run(std::string_view work, const std::vector<std::string_view>& inputs,
                               const std::atomic<bool>* cancelled = nullptr);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace drumlin
