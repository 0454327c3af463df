#include "storage/locks/table_locks.h"

#include <algorithm>
#include <thread>

#include "core/error.h"
#include "storage/locks/lock_file.h"
#include "storage/posix_file.h"

namespace drumlin {
namespace {

// Every process must agree on these offsets. Each table owns a stretch of the file's offsets:
//   +0      is locked by the table's holder, or shared by brief ones.
//   +2      is locked by the one waiter whose turn is next, so that a busy writer cannot take the
//           table again and again while another sleeps.
//   +4 + B  is locked by the table's holder while it waits for table B. These are the edges of the
//           graph of waits, which thus dies with its processes and is never stale.
// The system merges adjacent locks, hence the gaps.
constexpr int64_t kStretch = int64_t{1} << 31;
constexpr int64_t kEdgeSlots = kStretch - 6;

int64_t HolderByte(int64_t id) { return (id + 1) * kStretch; }
int64_t TurnByte(int64_t id) { return HolderByte(id) + 2; }
int64_t FirstEdgeByte(int64_t id) { return HolderByte(id) + 4; }

// Locked while a session looks for a cycle and adds its edges, so that a cycle has one victim.
constexpr int64_t kGraphByte = 0;

// The system has no wait with a timeout. Short sleeps suit locks held for one commit; the longest
// bounds how late a release or a cancellation is seen.
constexpr std::chrono::microseconds kFirstSleep{100};
constexpr std::chrono::microseconds kLongestSleep{5000};
// A brief holder that stays this long past a timeout is stuck, or its process has been stopped.
constexpr std::chrono::seconds kLongestBriefHold{60};

// Unlocks what it has locked, unless told to keep it.
class Claims {
 public:
  using Timer = std::chrono::steady_clock;

  Claims(LockFile& file, std::chrono::milliseconds timeout, const std::function<void()>& interrupt)
      : file_(file), deadline_(Timer::now() + timeout), interrupt_(interrupt) {}
  Claims(const Claims&) = delete;
  Claims& operator=(const Claims&) = delete;
  ~Claims() {
    for (const int64_t offset : offsets_) file_.Unlock(offset);
  }

  // False once the time is up.
  bool Await(int64_t offset) {
    offsets_.push_back(offset);
    for (auto sleep = kFirstSleep; !file_.TryLock(offset);
         sleep = std::min(2 * sleep, kLongestSleep)) {
      interrupt_();
      const Timer::duration overdue = Timer::now() - deadline_;
      if (overdue >= kLongestBriefHold) return false;
      if (overdue >= Timer::duration::zero() && file_.IsLockedExclusively(offset)) return false;
      std::this_thread::sleep_for(sleep);
    }
    return true;
  }

  void Keep(int64_t offset) { std::erase(offsets_, offset); }

 private:
  LockFile& file_;
  Timer::time_point deadline_;
  const std::function<void()>& interrupt_;
  std::vector<int64_t> offsets_;
};

}  // namespace

TableLocks::TableLocks(const std::string& db_folder) : folder_(db_folder) {}

TableLocks::~TableLocks() = default;

LockFile& TableLocks::file() {
  if (file_ != nullptr) return *file_;
  if (!folder_.IsWritable()) FailWithErrno("write to the read-only database", folder_.path());
  file_ = std::make_unique<LockFile>(folder_.path() + "/tables.lock");
  return *file_;
}

bool TableLocks::Holds(int64_t table_id) const {
  return std::ranges::find(held_, table_id) != held_.end();
}

bool TableLocks::TryTake(int64_t table_id) { return TryTake(table_id, LockMode::kExclusive); }

bool TableLocks::TryTakeBriefly(int64_t table_id) { return TryTake(table_id, LockMode::kShared); }

bool TableLocks::TryTake(int64_t table_id, LockMode mode) {
  Invariant(table_id >= 0 && table_id < kEdgeSlots, "a table's id fits the lock file");
  if (Holds(table_id)) return true;
  if (file().FindForeignLock(TurnByte(table_id), 1)) return false;
  if (!file().TryLock(HolderByte(table_id), mode)) return false;
  held_.push_back(table_id);
  return true;
}

TableLocks::Wait TableLocks::Take(int64_t table_id, std::chrono::milliseconds timeout,
                                  const std::function<void()>& interrupt) {
  if (TryTake(table_id)) return Wait::kTaken;
  Claims claims(file(), timeout, interrupt);
  // A cycle can only form as a wait begins, so one look is enough.
  if (!held_.empty()) {
    if (!claims.Await(kGraphByte)) return Wait::kTimedOut;
    if (WouldCloseCycle(table_id)) return Wait::kDeadlock;
    for (const int64_t id : held_) {
      if (!claims.Await(FirstEdgeByte(id) + table_id)) return Wait::kTimedOut;
    }
    file().Unlock(kGraphByte);
  }
  if (!claims.Await(TurnByte(table_id)) || !claims.Await(HolderByte(table_id))) {
    return Wait::kTimedOut;
  }
  held_.push_back(table_id);
  claims.Keep(HolderByte(table_id));
  return Wait::kTaken;
}

// A session waits for one table at a time, so each table has at most one edge, and the other
// sessions' edges hold no cycle.
bool TableLocks::WouldCloseCycle(int64_t wanted_id) {
  for (int64_t id = wanted_id; !Holds(id);) {
    const std::optional<int64_t> edge = file().FindForeignLock(FirstEdgeByte(id), kEdgeSlots);
    if (!edge) return false;
    id = *edge - FirstEdgeByte(id);
  }
  return true;
}

void TableLocks::RequireIntact() const {
  if (!held_.empty()) file_->RequireInPlace();
}

void TableLocks::KeepFirst(size_t count) noexcept {
  for (; held_.size() > count; held_.pop_back()) file_->Unlock(HolderByte(held_.back()));
  if (held_.empty()) file_.reset();
}

}  // namespace drumlin
