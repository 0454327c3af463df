// One file of the result cache with slots for a few small entries, which are written over in place.
// Making and later deleting a file for each would cost more than the point query that it spares.
//
// Nothing is locked. Where writers meet, an entry is lost or torn, so readers must check its bytes.
// Failures are kIo. One thread at a time, and safe beside other processes.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "core/buffer.h"
#include "storage/posix_file.h"

namespace drumlin {

class Shelf {
 public:
  static constexpr size_t kSlots = 16;
  static constexpr size_t kSlotBytes = 4096;

  struct Label {
    uint64_t hash = 0;
    int64_t last_use_micros = 0;
    uint64_t bytes = 0;  // 0 for an empty slot.
  };
  using IsExpired = std::function<bool(int64_t last_use_micros)>;

  // Reads the labels. The calls that change it need `file` to be writable.
  explicit Shelf(PosixFile file);

  std::optional<size_t> Find(uint64_t hash) const;
  const Label& label(size_t slot) const { return labels_[slot]; }
  Buffer Read(size_t slot) const;
  bool empty() const;

  // Takes the slot of that hash, or else an empty or expired one, or else that used least recently.
  void Put(uint64_t hash, std::span<const uint8_t> entry, int64_t now_micros,
           const IsExpired& is_expired);
  void SetLastUse(size_t slot, int64_t micros);
  // Wipes its bytes too, as they may be rows of a table that is gone.
  void Erase(size_t slot);
  // Returns how many there were.
  size_t EraseExpired(const IsExpired& is_expired);

 private:
  static uint64_t OffsetOf(size_t slot) { return kSlots * sizeof(Label) + slot * kSlotBytes; }
  void WriteSlot(size_t slot, std::span<const uint8_t> entry);
  void WriteLabel(size_t slot, const Label& label);

  PosixFile file_;
  std::array<Label, kSlots> labels_{};
};

}  // namespace drumlin
