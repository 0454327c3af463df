// The cancel flags of all running work that one call can stop: a connection's statements, or a
// scan's results. Safe from any thread, and CancelAll also from a signal handler.
#pragma once

#include <atomic>

namespace drumlin {

class CancelGroup {
  struct Slot {
    std::atomic<bool> cancelled = false;
    std::atomic<bool> is_taken = true;
    Slot* next = nullptr;
  };

 public:
  // One piece of work's own flag, which starts lowered. The group must outlive it.
  class Member {
   public:
    explicit Member(CancelGroup& group) : slot_(group.Take()) {}
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;
    ~Member() { slot_.is_taken = false; }

    std::atomic<bool>& flag() const { return slot_.cancelled; }

   private:
    Slot& slot_;
  };

  CancelGroup() = default;
  CancelGroup(const CancelGroup&) = delete;
  CancelGroup& operator=(const CancelGroup&) = delete;
  ~CancelGroup();

  // Later members are not affected.
  void CancelAll() noexcept;

 private:
  Slot& Take();

  // Slots are reused and never unlinked, so that CancelAll needs no lock.
  std::atomic<Slot*> first_ = nullptr;
};

}  // namespace drumlin
