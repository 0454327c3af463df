#include "engine/background_reclusterer.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <tuple>
#include <vector>

#include "core/error.h"
#include "engine/recluster/table_pass.h"
#include "storage/catalog/fork_guard.h"
#include "storage/db_folder.h"
#include "storage/replication/role.h"

namespace drumlin {
namespace {

// So that a burst of commits gets one pass, and a burst of queries costs few looks at the catalog.
constexpr std::chrono::milliseconds kSettleTime{250};
// For other processes' commits, and for work that had to give way.
constexpr std::chrono::seconds kPollTime{5};
// What made a pass fail seldom goes by itself, and each try may read much of the table.
constexpr int64_t kRetryMicros = int64_t{600} * 1'000'000;

constexpr size_t kThreadsPerBackgroundThread = 4;

// Remembers what needs no second look. Only the background thread uses it.
class Sweeper {
 public:
  Sweeper(Engine& engine, std::atomic<bool>& cancelled) : engine_(engine), cancelled_(cancelled) {}

  void Sweep(const std::shared_ptr<Warehouse>& warehouse) {
    Storage& storage = engine_.storage();
    const int64_t version = Storage::View(storage).version();
    if (version == settled_version_ || !DbFolder(storage.folder()).IsWritable()) return;
    if (ReadRole(storage.catalog()).is_secondary()) return;
    bool is_settled = true;
    for (const TableSummary& table : storage.ListTables()) {
      if (cancelled_) return;
      if (table.clustering.key == nullptr || table.clustering.suspended) continue;
      is_settled &= Settle(table, warehouse);
    }
    if (is_settled) settled_version_ = version;
  }

 private:
  struct Visit {
    int64_t settled_version = 0;
    uint64_t failed_key_id = 0;
    int64_t retry_micros = 0;
  };

  // False if the table needs another look even if it does not change.
  bool Settle(const TableSummary& table, const std::shared_ptr<Warehouse>& warehouse) {
    Visit& visit = visits_[table.id];
    if (visit.settled_version == table.version) return true;
    const int64_t now_micros = engine_.clock().NowMicros();
    const uint64_t key_id = table.clustering.key->id;
    if (visit.failed_key_id == key_id && now_micros < visit.retry_micros) return false;
    WarehouseUse use(warehouse, now_micros);
    if (!use.StartUnlessSuspended()) return false;
    try {
      if (Pass(table.id, use.compute()).stopped_by_writer) return false;
      visit = {.settled_version = table.version};
      return true;
    } catch (const Error& error) {
      if (!cancelled_ && error.kind() != ErrorKind::kConflict) {
        visit = {.failed_key_id = key_id, .retry_micros = now_micros + kRetryMicros};
      }
      return false;
    }
  }

  ReclusterReport Pass(int64_t table_id, Compute& compute) {
    MeteredArena arena(
        std::max<size_t>(compute.capacity().threads / kThreadsPerBackgroundThread, 1),
        MeteredArena::Priority::kLow);
    SpareMemory memory(compute.memory(), cancelled_);
    return RunPass(engine_, arena, table_id,
                   {.memory = &memory, .cache = compute.cache(), .cancelled = &cancelled_});
  }

  Engine& engine_;
  std::atomic<bool>& cancelled_;
  int64_t settled_version_ = 0;  // Of the DB.
  std::map<int64_t, Visit> visits_;
};

}  // namespace

class BackgroundReclusterer::State {
 public:
  explicit State(Engine& engine) : engine_(engine) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    Change([&] { is_closing_ = true; });
    if (thread_.joinable()) thread_.join();
  }

  bool IsInThisProcess() const { return process_.IsThisOne(); }
  bool has_thread() const { return has_thread_; }

  void Update(const void* session, const std::shared_ptr<Warehouse>& warehouse) {
    Change([&] {
      is_due_ = true;
      std::erase_if(sessions_, [session](const auto& entry) { return entry.first == session; });
      if (warehouse == nullptr) return;
      if (!thread_.joinable()) thread_ = std::thread([this] { Serve(); });
      has_thread_ = true;
      sessions_.emplace_back(session, warehouse);
    });
  }

  void Pause() {
    Change([&] { ++pauses_; });
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !is_running_; });
  }

  void Resume() {
    Change([&] {
      --pauses_;
      is_due_ = true;
    });
  }

  void AwaitIdle() {
    Change([&] { ++awaiters_; });
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !is_running_ && !(is_due_ && MayRun()); });
    --awaiters_;
  }

 private:
  bool MayRun() const { return !is_closing_ && pauses_ == 0 && !sessions_.empty(); }

  // Wakes nobody for a statement that changes nothing here, as most do.
  template <typename Edit>
  void Change(Edit edit) {
    const std::scoped_lock lock(mutex_);
    const auto state = [&] { return std::tuple(is_due_, is_closing_, MayRun(), awaiters_); };
    const auto before = state();
    edit();
    if (!MayRun()) cancelled_ = true;
    if (state() != before) changed_.notify_all();
  }

  // Gives the warehouse to work on, or null once the database closes.
  std::shared_ptr<Warehouse> AwaitWork() {
    std::unique_lock lock(mutex_);
    is_running_ = false;
    changed_.notify_all();
    do {
      changed_.wait(lock, [&] { return is_closing_ || MayRun(); });
      changed_.wait_for(lock, kPollTime, [&] { return is_due_ || !MayRun(); });
      changed_.wait_for(lock, kSettleTime, [&] { return awaiters_ > 0 || !MayRun(); });
      if (is_closing_) return nullptr;
    } while (!MayRun());
    is_due_ = false;
    is_running_ = true;
    cancelled_ = false;
    return sessions_.back().second;
  }

  void Serve() {
    Sweeper sweeper(engine_, cancelled_);
    while (const std::shared_ptr<Warehouse> warehouse = AwaitWork()) {
      try {
        sweeper.Sweep(warehouse);
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
        // The catalog cannot be read, which the sessions' own statements will report.
      }
    }
  }

  Engine& engine_;
  const OwningProcess process_;
  std::atomic<bool> has_thread_ = false;
  std::atomic<bool> cancelled_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  // Those that want it, with the latest last.
  std::vector<std::pair<const void*, std::shared_ptr<Warehouse>>> sessions_;
  size_t pauses_ = 0;
  size_t awaiters_ = 0;
  bool is_due_ = false;  // A statement has ended since the last sweep began.
  bool is_running_ = false;
  bool is_closing_ = false;
  std::thread thread_;
};

BackgroundReclusterer::Pause::Pause(BackgroundReclusterer& background) : background_(background) {
  if (background_.state_->IsInThisProcess()) background_.state_->Pause();
}

BackgroundReclusterer::Pause::~Pause() {
  if (background_.state_->IsInThisProcess()) background_.state_->Resume();
}

BackgroundReclusterer::BackgroundReclusterer(Engine& engine)
    : state_(std::make_unique<State>(engine)) {}

BackgroundReclusterer::~BackgroundReclusterer() {
  // A child of fork() lacks the thread, which may have held the mutex.
  if (!state_->IsInThisProcess()) std::ignore = state_.release();
}

void BackgroundReclusterer::Update(const void* session,
                                   const std::shared_ptr<Warehouse>& warehouse) noexcept {
  if ((warehouse == nullptr && !state_->has_thread()) || !state_->IsInThisProcess()) return;
  try {
    state_->Update(session, warehouse);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The system has no thread to give. The next statement tries again.
  }
}

void BackgroundReclusterer::AwaitIdle() {
  if (state_->IsInThisProcess()) state_->AwaitIdle();
}

}  // namespace drumlin
