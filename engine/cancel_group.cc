#include "engine/cancel_group.h"

#include <memory>

namespace drumlin {

static_assert(std::atomic<bool>::is_always_lock_free && std::atomic<void*>::is_always_lock_free,
              "signal handlers cancel");

CancelGroup::~CancelGroup() {
  for (std::unique_ptr<Slot> slot(first_); slot != nullptr;) slot.reset(slot->next);
}

void CancelGroup::CancelAll() noexcept {
  for (Slot* slot = first_; slot != nullptr; slot = slot->next) slot->cancelled = true;
}

CancelGroup::Slot& CancelGroup::Take() {
  for (Slot* slot = first_; slot != nullptr; slot = slot->next) {
    if (slot->is_taken || slot->is_taken.exchange(true)) continue;
    slot->cancelled = false;
    return *slot;
  }
  auto* slot = new Slot{.next = first_};
  while (!first_.compare_exchange_weak(slot->next, slot)) {
  }
  return *slot;
}

}  // namespace drumlin
