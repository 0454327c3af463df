#include "capi/handles.h"

#include <array>
#include <atomic>
#include <mutex>

namespace drumlin::capi {

struct Slot {
  // The id's kind and generation, then a bit that says that it is open, and a count of users.
  std::atomic<uint64_t> state = 0;
  std::shared_ptr<void> object;
  uint32_t index = 0;
  Slot* next_free = nullptr;
};

namespace {

// An id and a slot's state share their upper bits: 8 for the kind and 32 for the generation. The
// rest of an id is its slot's index.
constexpr int kIndexBits = 24;
constexpr int kKindShift = 56;
constexpr uint64_t kIndexMask = (uint64_t{1} << kIndexBits) - 1;
constexpr uint64_t kOpenBit = uint64_t{1} << (kIndexBits - 1);
constexpr uint64_t kUsersMask = kOpenBit - 1;

constexpr size_t kPageSlots = 4096;
constexpr size_t kPages = (kIndexMask + 1) / kPageSlots;

// Pages are never freed, so a stale id can always be looked up, even while the process exits.
constinit std::array<std::atomic<Slot*>, kPages> pages{};
constinit std::mutex mutex;  // For the two below.
constinit Slot* first_free = nullptr;
constinit size_t slots_made = 0;

uint32_t GenerationOf(uint64_t state) { return static_cast<uint32_t>(state >> kIndexBits); }

const char* NameOf(Kind kind) {
  static constexpr std::array kNames = {"drumlin_database", "drumlin_connection", "drumlin_result",
                                        "drumlin_plan",     "drumlin_table",      "drumlin_scan"};
  const size_t index = static_cast<size_t>(kind) - 1;
  return index < kNames.size() ? kNames[index] : nullptr;
}

[[noreturn]] void FailClosed(Kind kind) { Misuse("the {} has been closed", NameOf(kind)); }

Slot& TakeFreeSlot() {
  const std::scoped_lock lock(mutex);
  if (first_free != nullptr) return *std::exchange(first_free, first_free->next_free);
  if (slots_made > kIndexMask) Misuse("{} handles are open, which is the most", slots_made);
  std::atomic<Slot*>& page = pages[slots_made / kPageSlots];
  if (page == nullptr) page = new Slot[kPageSlots];
  Slot& slot = page.load()[slots_made % kPageSlots];
  slot.index = static_cast<uint32_t>(slots_made++);
  return slot;
}

void Recycle(Slot& slot) {
  // A thread that the child lacks may hold the mutex, or be changing the object.
  if (IsForkedChild()) return;
  slot.object.reset();
  // Its ids would repeat.
  if (GenerationOf(slot.state) == UINT32_MAX) return;
  const std::scoped_lock lock(mutex);
  slot.next_free = std::exchange(first_free, &slot);
}

Slot& SlotOf(Kind kind, uint64_t id) {
  if (id == 0) Misuse("the {} is zero: it was never opened", NameOf(kind));
  const auto its_kind = static_cast<Kind>(id >> kKindShift);
  const size_t index = id & kIndexMask;
  Slot* page = pages[index / kPageSlots];
  if (page == nullptr || NameOf(its_kind) == nullptr) {
    Misuse("expected a {}, but {:#x} is no handle", NameOf(kind), id);
  }
  if (its_kind != kind) Misuse("expected a {}, but got a {}", NameOf(kind), NameOf(its_kind));
  return page[index % kPageSlots];
}

}  // namespace

uint64_t Register(Kind kind, std::shared_ptr<void> object) {
  Slot& slot = TakeFreeSlot();
  slot.object = std::move(object);
  const uint64_t upper = uint64_t{static_cast<uint8_t>(kind)} << kKindShift |
                         uint64_t{GenerationOf(slot.state) + 1} << kIndexBits;
  slot.state = upper | kOpenBit;
  return upper | slot.index;
}

Use::Use(Kind kind, uint64_t id) : kind_(kind), slot_(SlotOf(kind, id)) {
  const uint64_t open = (id & ~kIndexMask) | kOpenBit;
  uint64_t state = slot_.state;
  do {
    if ((state & ~kUsersMask) != open) FailClosed(kind);
  } while (!slot_.state.compare_exchange_weak(state, state + 1));
}

Use::~Use() {
  if ((--slot_.state & (kOpenBit | kUsersMask)) == 0) Recycle(slot_);
}

void* Use::object() const { return slot_.object.get(); }

void Use::Close() {
  if ((slot_.state.fetch_and(~kOpenBit) & kOpenBit) == 0) FailClosed(kind_);
}

}  // namespace drumlin::capi
