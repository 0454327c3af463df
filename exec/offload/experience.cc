#include "exec/offload/experience.h"

#include <algorithm>

namespace drumlin {

Experience::Record Experience::Recall(uint64_t kind) const {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.find(kind);
  return entry != entries_.end() ? entry->second.record : Record();
}

void Experience::Update(uint64_t kind, const std::function<void(Record&)>& change) {
  const std::scoped_lock lock(mutex_);
  if (entries_.size() == kMaxKinds && !entries_.contains(kind)) {
    entries_.erase(
        std::ranges::min_element(entries_, {}, [](const auto& e) { return e.second.last_update; }));
  }
  Entry& entry = entries_[kind];
  entry.last_update = ++updates_;
  change(entry.record);
}

void Experience::ForgetMisses() {
  const std::scoped_lock lock(mutex_);
  for (auto& [kind, entry] : entries_) entry.record.missed_seconds = 0;
}

}  // namespace drumlin
