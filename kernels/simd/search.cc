#include "kernels/simd/search.h"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "core/prefetch.h"
#include "kernels/simd/selection.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/search.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/simd/masks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace drumlin::HWY_NAMESPACE {

// Where `piece`, which is not empty, first lies wholly within [from, end); else null. Three of its
// bytes are tested for 64 places at once, which leaves few places to compare in full.
HWY_INLINE const char* Find(const char* from, const char* end, std::string_view piece) {
  const hn::ScalableTag<uint8_t> d;
  const auto size = static_cast<ptrdiff_t>(piece.size());
  for (; end - from >= size; from += kWordRows) {
    uint64_t places = CollectBits<kWordRows>(d, 0, [&](size_t i) HWY_ATTR {
      const auto same = [&](size_t at) HWY_ATTR {
        return hn::Eq(hn::LoadU(d, reinterpret_cast<const uint8_t*>(from) + i + at),
                      hn::Set(d, static_cast<uint8_t>(piece[at])));
      };
      return hn::And(hn::And(same(0), same(piece.size() / 2)), same(piece.size() - 1));
    });
    for (; places != 0; places &= places - 1) {
      const char* place = from + std::countr_zero(places);
      if (end - place < size) return nullptr;
      if (std::memcmp(place, piece.data(), piece.size()) == 0) return place;
    }
  }
  return nullptr;
}

HWY_INLINE bool Matches(std::string_view text, std::span<const std::string> pieces) {
  const std::string_view first = pieces.front();
  const std::string_view last = pieces.back();
  if (text.size() < first.size() + last.size()) return false;
  if (!text.starts_with(first) || !text.ends_with(last)) return false;
  const char* from = text.data() + first.size();
  const char* end = text.data() + text.size() - last.size();
  for (const std::string& piece : pieces.subspan(1, pieces.size() - 2)) {
    if (piece.empty()) continue;
    from = Find(from, end, piece);
    if (from == nullptr) return false;
    from += piece.size();
  }
  return true;
}

// The row that holds byte `offset`, which is not before `row`.
HWY_INLINE size_t RowOf(const TextBlock& text, size_t row, uint32_t offset) {
  const hn::ScalableTag<uint32_t> d;
  for (; row + hn::Lanes(d) <= text.rows; row += hn::Lanes(d)) {
    const auto ends_later = hn::Gt(hn::LoadU(d, text.offsets + row + 1), hn::Set(d, offset));
    if (!hn::AllFalse(d, ends_later)) return row + hn::FindKnownFirstTrue(d, ends_later);
  }
  while (text.offsets[row + 1] <= offset) ++row;
  return row;
}

void KeepMatching(const TextBlock& text, std::span<const std::string> pieces, Mask& mask) {
  const std::string& longest = *std::ranges::max_element(pieces, {}, &std::string::size);
  if (longest.empty()) return;
  Mask matches{};
  const char* end = text.bytes + text.offsets[text.rows];
  for (size_t row = 0; row < text.rows; ++row) {
    const char* place = Find(text.bytes + text.offsets[row], end, longest);
    if (place == nullptr) break;
    row = RowOf(text, row, static_cast<uint32_t>(place - text.bytes));
    const uint32_t start = text.offsets[row];
    if (Matches({text.bytes + start, text.offsets[row + 1] - start}, pieces)) matches.Set(row);
  }
  mask &= matches;
}

// One bit for each of 64 bytes.
HWY_INLINE uint64_t MarkBytes(const uint8_t* bytes, const ByteSet& set) {
#if HWY_TARGET == HWY_SCALAR
  uint64_t marks = 0;
  for (size_t i = 0; i < kWordRows; ++i) {
    marks |= uint64_t{set.bits[bytes[i] / 128 * 16 + bytes[i] % 16] >> (bytes[i] / 16 % 8) & 1U}
             << i;
  }
  return marks;
#else
  const hn::ScalableTag<uint8_t> d;
  const auto lower = hn::LoadDup128(d, set.bits.data());
  const auto upper = hn::LoadDup128(d, set.bits.data() + 16);
  const auto bit_of =
      hn::Dup128VecFromValues(d, 1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128);
  return CollectBits<kWordRows>(d, 0, [&](size_t i) HWY_ATTR {
    const auto byte = hn::LoadU(d, bytes + i);
    // A lookup gives zero for an index with its top bit set.
    const auto low = hn::And(byte, hn::Set(d, 0x8F));
    const auto bits = hn::Or(hn::TableLookupBytesOr0(lower, low),
                             hn::TableLookupBytesOr0(upper, hn::Xor(low, hn::Set(d, 0x80))));
    return hn::TestBit(bits, hn::TableLookupBytes(bit_of, hn::ShiftRight<4>(byte)));
  });
#endif
}

void KeepHolding(const TextBlock& text, const ByteSet& set, uint64_t* __restrict marks,
                 Mask& mask) {
  // One unaligned load has at least this many marks from any place on.
  constexpr uint32_t kWindow = 56;
  constexpr size_t kPrefetchBytes = 4096;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.bytes);
  const uint32_t* offsets = text.offsets;
  const size_t words = offsets[text.rows] / kWordRows + 1;
  for (size_t word = 0; word < words; ++word) {
    PrefetchAhead(bytes + word * kWordRows, kPrefetchBytes);
    marks[word] = MarkBytes(bytes + word * kWordRows, set);
  }
  marks[words] = 0;
  const auto marks_in = [marks](uint32_t first, uint32_t count) HWY_ATTR {
    uint64_t window = 0;
    std::memcpy(&window, reinterpret_cast<const char*>(marks) + first / 8, sizeof(window));
    return window >> (first % 8) & ((uint64_t{1} << count) - 1);
  };
  // Where most rows are wanted, a vector of them is tested at a time. One lane has the marks of a
  // short row, and the longer ones that it does not settle are left for the loop after.
  Mask settled{};
  if (hn::Lanes(hn::ScalableTag<uint32_t>()) >= 8 && text.rows == kBlockRows &&
      drumlin::CountRows(mask) > kBlockRows / 3) {
    constexpr uint32_t kLaneWindow = 25;
    const hn::ScalableTag<uint32_t> d;
    const hn::RebindToSigned<decltype(d)> indices;
    const auto one = hn::Set(d, 1);
    const auto count_at = [&](size_t row) HWY_ATTR {
      return hn::Sub(hn::LoadU(d, offsets + row + 1), hn::LoadU(d, offsets + row));
    };
    for (size_t word = 0; word < Mask::kWords; ++word) {
      const uint64_t lacking =
          CollectBits<kWordRows>(d, word * kWordRows, [&](size_t row) HWY_ATTR {
            const auto first = hn::LoadU(d, offsets + row);
            const auto window = hn::GatherOffset(d, reinterpret_cast<const uint32_t*>(marks),
                                                 hn::BitCast(indices, hn::ShiftRight<3>(first)));
            const auto own =
                hn::Sub(hn::Shl(one, hn::Min(count_at(row), hn::Set(d, kLaneWindow))), one);
            return hn::Eq(hn::And(hn::Shr(window, hn::And(first, hn::Set(d, 7))), own),
                          hn::Zero(d));
          });
      const uint64_t longer = CollectBits<kWordRows>(d, word * kWordRows, [&](size_t row) HWY_ATTR {
        return hn::Gt(count_at(row), hn::Set(d, kLaneWindow));
      });
      settled.words[word] = mask.words[word] & ~lacking;
      mask.words[word] &= lacking & longer;
    }
  }
  uint16_t listed[kBlockRows + kListSlack];
  const size_t count = drumlin::ListRows(mask, listed);
  uint8_t holds[kBlockRows] = {};
  for (const uint16_t row : std::span(listed, count)) {
    uint32_t first = offsets[row];
    const uint32_t end = offsets[row + 1];
    uint64_t found = 0;
    for (; end - first > kWindow; first += kWindow) found |= marks_in(first, kWindow);
    holds[row] = (found | marks_in(first, end - first)) != 0 ? 1 : 0;
  }
  const hn::ScalableTag<uint8_t> d;
  for (size_t word = 0; word < Mask::kWords; ++word) {
    mask.words[word] = CollectBits<kWordRows>(d, word * kWordRows, [&](size_t i) HWY_ATTR {
      return hn::Ne(hn::LoadU(d, holds + i), hn::Zero(d));
    });
  }
  mask |= settled;
}

}  // namespace drumlin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace drumlin {

HWY_EXPORT(KeepHolding);
void KeepHolding(const TextBlock& text, const ByteSet& set, uint64_t* marks, Mask& mask) {
  HWY_DYNAMIC_DISPATCH(KeepHolding)(text, set, marks, mask);
}

HWY_EXPORT(KeepMatching);
void KeepMatching(const TextBlock& text, std::span<const std::string> pieces, Mask& mask) {
  HWY_DYNAMIC_DISPATCH(KeepMatching)(text, pieces, mask);
}

}  // namespace drumlin
#endif
