#include "kernels/selection.h"

namespace drumlin {

Vector Selection::Apply(const Vector& whole, VectorBuffer& out) const {
  if (!compacted_) return whole;
  Vector result = whole;
  result.validity = Apply(whole.validity, out.validity());
  void* values = out.values(whole.lane);
  result.data = values;
  if (count_ > kMaxPickedRows) {
    drumlin::Compact(mask_, whole.data, BytesPerValue(whole.lane), block_rows_, values);
    return result;
  }
  VisitLane(whole.lane, [&]<typename T>(T) {
    T* next = static_cast<T*>(values);
    for (const uint16_t row : positions()) *next++ = whole.As<T>()[row];
  });
  return result;
}

const Mask* Selection::Apply(const Mask* whole, Mask& out) const {
  if (whole == nullptr) return nullptr;
  if (!(mask_ - *whole).Any()) return nullptr;
  if (!compacted_) return whole;
  CompactBits(mask_, *whole, out);
  return &out;
}

Mask Selection::RowsOf(const Mask& places) const {
  if (!compacted_) return places;
  Mask rows{};
  const std::span<const uint16_t> listed = positions();
  places.ForEach([&](size_t place) { rows.Set(listed[place]); });
  return rows;
}

}  // namespace drumlin
