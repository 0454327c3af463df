#include "engine/results/shelf.h"

#include <algorithm>
#include <utility>

namespace drumlin {

Shelf::Shelf(PosixFile file) : file_(std::move(file)) {
  file_.ReadAt(0, {reinterpret_cast<uint8_t*>(labels_.data()), sizeof labels_});
}

std::optional<size_t> Shelf::Find(uint64_t hash) const {
  for (size_t slot = 0; slot < kSlots; ++slot) {
    if (labels_[slot].bytes != 0 && labels_[slot].hash == hash) return slot;
  }
  return std::nullopt;
}

Buffer Shelf::Read(size_t slot) const {
  Buffer entry(std::min<uint64_t>(labels_[slot].bytes, kSlotBytes));
  entry.Resize(file_.ReadAt(OffsetOf(slot), {entry.data(), entry.size()}));
  return entry;
}

bool Shelf::empty() const {
  return std::ranges::all_of(labels_, [](const Label& label) { return label.bytes == 0; });
}

void Shelf::Put(uint64_t hash, std::span<const uint8_t> entry, int64_t now_micros,
                const IsExpired& is_expired) {
  const auto worth = [&](const Label& label) {
    return label.bytes == 0 || is_expired(label.last_use_micros) ? INT64_MIN
                                                                 : label.last_use_micros;
  };
  const size_t slot =
      Find(hash).value_or(std::ranges::min_element(labels_, {}, worth) - labels_.begin());
  WriteSlot(slot, entry);
  WriteLabel(slot, {hash, now_micros, entry.size()});
}

void Shelf::SetLastUse(size_t slot, int64_t micros) {
  WriteLabel(slot, {labels_[slot].hash, micros, labels_[slot].bytes});
}

void Shelf::Erase(size_t slot) {
  WriteSlot(slot, {});
  WriteLabel(slot, {});
}

size_t Shelf::EraseExpired(const IsExpired& is_expired) {
  size_t erased = 0;
  for (size_t slot = 0; slot < kSlots; ++slot) {
    if (labels_[slot].bytes == 0 || !is_expired(labels_[slot].last_use_micros)) continue;
    Erase(slot);
    ++erased;
  }
  return erased;
}

// Zeros cover what is left of a longer entry.
void Shelf::WriteSlot(size_t slot, std::span<const uint8_t> entry) {
  std::array<uint8_t, kSlotBytes> bytes{};
  std::ranges::copy(entry, bytes.begin());
  const size_t covered = std::clamp<uint64_t>(labels_[slot].bytes, entry.size(), kSlotBytes);
  file_.WriteAt(OffsetOf(slot), std::span(bytes).first(covered));
}

void Shelf::WriteLabel(size_t slot, const Label& label) {
  labels_[slot] = label;
  file_.WriteAt(slot * sizeof label, {reinterpret_cast<const uint8_t*>(&label), sizeof label});
}

}  // namespace drumlin
