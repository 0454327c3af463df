#include "engine/engine.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>
#include <unistd.h>

#include <algorithm>
#include <new>
#include <optional>

#include "core/error.h"
#include "engine/machine_memory.h"
#include "engine/recluster/background.h"
#include "engine/results/result_cache.h"
#include "storage/maintenance/reader_lease_file.h"
#include "storage/spill/spill_space.h"

namespace drumlin {
namespace {

// Operators keep state for each thread, so a wild number would exhaust memory before doing work.
constexpr size_t kMaxThreads = 1024;
// Below this, not even one batch of rows fits.
constexpr uint64_t kMinMemoryLimitBytes = uint64_t{1} << 20;
// The rest is for the host program, the page cache and allocations too small to be counted.
constexpr double kDefaultMemoryShare = 0.75;
// The cache holds encoded chunks, several times denser than the rows and hash tables that
// statements hold, and a miss costs only a read, where a statement that lacks memory fails.
constexpr double kCacheShare = 0.375;

uint64_t ShareOf(uint64_t bytes, double share) {
  return static_cast<uint64_t>(static_cast<double>(bytes) * share);
}

uint64_t ChooseMemoryLimit(uint64_t requested_bytes) {
  if (requested_bytes == 0) return ShareOf(UsableMemoryBytes(), kDefaultMemoryShare);
  if (requested_bytes < kMinMemoryLimitBytes) {
    Fail(ErrorKind::kUsage, "a memory limit of {} bytes is too low; the least is 1 MiB",
         requested_bytes);
  }
  return requested_bytes;
}

// The part of the limit that the cache leaves. Its error quotes the limit that the user set.
class StatementBudget : public MemoryBudget {
 public:
  StatementBudget(uint64_t whole_bytes, std::function<void()> on_growth)
      : MemoryBudget(whole_bytes - ShareOf(whole_bytes, kCacheShare)),
        whole_bytes_(whole_bytes),
        on_growth_(std::move(on_growth)) {}

  void Reserve(size_t bytes, std::string_view purpose) override {
    try {
      MemoryBudget::Reserve(bytes, purpose);
    } catch (const Error& error) {
      constexpr double kMebibyte = 1 << 20;
      Fail(error.kind(),
           "{} needs more than the {:.1f} MiB that statements may use under the memory limit of "
           "{:.1f} MiB; raise the limit",
           purpose, static_cast<double>(limit_bytes()) / kMebibyte,
           static_cast<double>(whole_bytes_) / kMebibyte);
    }
    on_growth_();
  }

 private:
  uint64_t whole_bytes_;
  std::function<void()> on_growth_;
};

class HostClock final : public Clock {
 public:
  explicit HostClock(std::function<int64_t()> now) : now_(std::move(now)) {}

  int64_t NowMicros() const override { return now_ ? now_() : SystemClock().NowMicros(); }

 private:
  std::function<int64_t()> now_;
};

// Whether a path holds a database depends on the disk, so to the caller that is no misuse.
Storage OpenStorage(const std::string& path, uint64_t cache_bytes, const Clock& clock) {
  try {
    return Storage(
        path,
        {.cache_bytes = cache_bytes, .clock = &clock, .reader_leases = OpenReaderLeases(path)});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUsage || path.empty()) throw;
    throw Error(ErrorKind::kIo, error.what());
  }
}

}  // namespace

class Engine::Threads {
 public:
  explicit Threads(size_t requested) {
    if (requested > kMaxThreads) {
      Fail(ErrorKind::kUsage, "{} threads are too many; the most is {}", requested, kMaxThreads);
    }
    constexpr auto kParallelism = tbb::global_control::max_allowed_parallelism;
    const auto cores = static_cast<size_t>(tbb::info::default_concurrency());
    if (requested > cores) more_than_cores_.emplace(kParallelism, requested);
    // oneTBB prints a warning for an arena above the process's bound, which the host may have set.
    const size_t allowed = tbb::global_control::active_value(kParallelism);
    arena_.initialize(static_cast<int>(std::min(requested == 0 ? cores : requested, allowed)));
  }

  tbb::task_arena& arena() {
    if (arena_.max_concurrency() > 1) return arena_;
    // For a second caller, an arena of one slot would bring in a worker, for which no operator has
    // any state. So each caller works alone.
    thread_local tbb::task_arena alone(1);
    return alone;
  }

 private:
  std::optional<tbb::global_control> more_than_cores_;
  tbb::task_arena arena_;
};

Engine::Engine(const std::string& path, const DatabaseOptions& options)
    : threads_(std::make_unique<Threads>(options.threads)),
      options_{.threads = static_cast<size_t>(threads_->arena().max_concurrency()),
               .memory_limit_bytes = ChooseMemoryLimit(options.memory_limit_bytes),
               .clock = options.clock},
      memory_(std::make_unique<StatementBudget>(options_.memory_limit_bytes,
                                                [this] { background_->YieldIfMemoryIsShort(); })),
      clock_(std::make_unique<HostClock>(options.clock)),
      storage_(OpenStorage(path, options_.memory_limit_bytes - memory_->limit_bytes(), *clock_)),
      results_(std::make_unique<ResultCache>(storage_.folder())),
      background_(std::make_unique<BackgroundReclusterer>(*this)) {}

Engine::~Engine() = default;

void Engine::Run(const std::function<void()>& work) {
  try {
    threads_->arena().execute(work);
  } catch (const std::bad_alloc&) {
    Fail(ErrorKind::kOutOfMemory,
         "the system has no more memory to give; set a lower memory limit");
  }
}

std::unique_ptr<SpillSpace> Engine::NewSpillSpace() const {
  return OpenSpillSpace(storage_.folder());
}

void Engine::RequireFolder() const {
  if (access(storage_.folder().c_str(), F_OK) != 0) FailNoDatabase();
}

void Engine::FailNoDatabase() const {
  Fail(ErrorKind::kIo, "there is no database at \"{}\"; a load or CREATE TABLE would make one",
       storage_.folder());
}

}  // namespace drumlin
