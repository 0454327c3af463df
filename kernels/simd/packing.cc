#include "kernels/simd/packing.h"

#include <algorithm>
#include <cstring>

#include "core/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/packing.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/simd/masks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace drumlin::HWY_NAMESPACE {

using Words = hn::CappedTag<uint32_t, kPackedLanes>;
constexpr size_t kSteps = kBlockRows / kPackedLanes;

// Calls `visit(step, load)` for each position in the lanes, where `load(lane)` gives a vector of
// values in the top `width` bits of their words, above arbitrary bits. A comparison needs no more,
// and that takes one shift. The width is a run-time value, which keeps this one small body and not
// 32 unrolled ones: neighbouring blocks have like widths, so its branches are predicted.
template <typename Visitor>
HWY_INLINE void ForEachStep(const uint32_t* packed, int width, size_t prefetch_words,
                            Visitor visit) {
  const Words d;
  const uint32_t* words = packed;
  int unread_bits = 32;
  const auto prefetch = [&]() HWY_ATTR {
    PrefetchAhead(words, prefetch_words * sizeof(*words));
    PrefetchAhead(words, (prefetch_words + kPackedLanes / 2) * sizeof(*words));
  };
  prefetch();
  for (size_t step = 0; step < kSteps; ++step) {
    unread_bits -= width;
    if (unread_bits < 0) {
      words += kPackedLanes;
      unread_bits += 32;
      prefetch();
    }
    const auto up = hn::Set(d, unread_bits);
    const auto from_one = [&](size_t lane)
                              HWY_ATTR { return hn::Shl(hn::LoadU(d, words + lane), up); };
    if (unread_bits + width <= 32) {
      visit(step, from_one);
      continue;
    }
    const auto down = hn::Sub(hn::Set(d, 32), up);
    visit(step, [&](size_t lane) HWY_ATTR {
      return hn::Or(from_one(lane), hn::Shr(hn::LoadU(d, words - kPackedLanes + lane), down));
    });
  }
}

void PackBlock(const uint32_t* values, int width, uint32_t* packed) {
  const Words d;
  for (size_t lane = 0; lane < kPackedLanes; lane += hn::Lanes(d)) {
    uint32_t* out = packed + lane;
    auto word = hn::Zero(d);
    int filled = 0;
    for (size_t step = 0; step < kSteps; ++step) {
      const auto value = hn::LoadU(d, values + step * kPackedLanes + lane);
      word = hn::Or(word, hn::ShiftLeftSame(value, filled));
      filled += width;
      if (filled < 32) continue;
      hn::StoreU(word, d, out);
      out += kPackedLanes;
      filled -= 32;
      word = filled == 0 ? hn::Zero(d) : hn::ShiftRightSame(value, width - filled);
    }
  }
}

template <typename Map>
HWY_INLINE void UnpackWith(const uint32_t* packed, int width, uint32_t* out, Map map) {
  const Words d;
  const auto down = hn::Set(d, 32 - width);
  ForEachStep(packed, width, kPrefetchedWords, [&](size_t step, auto load) HWY_ATTR {
    HWY_UNROLL(8)
    for (size_t lane = 0; lane < kPackedLanes; lane += hn::Lanes(d)) {
      hn::StoreU(map(hn::Shr(load(lane), down)), d, out + step * kPackedLanes + lane);
    }
  });
}

void UnpackBlock(const uint32_t* packed, int width, uint32_t base, uint32_t step, uint32_t* out) {
  const auto bases = hn::Set(Words(), base);
  const auto steps = hn::Set(Words(), step);
  if (step == 1) {
    UnpackWith(packed, width, out, [&](auto v) HWY_ATTR { return hn::Add(v, bases); });
  } else {
    UnpackWith(packed, width, out, [&](auto v) HWY_ATTR { return hn::MulAdd(v, steps, bases); });
  }
}

// Clears those of one step's rows that are set in `failing`.
HWY_INLINE void DropRows(size_t step, uint32_t failing, Mask& rows) {
  auto* bytes = reinterpret_cast<uint8_t*>(rows.words.data()) + step * sizeof(failing);
  uint32_t kept = 0;
  std::memcpy(&kept, bytes, sizeof(kept));
  kept &= ~failing;
  std::memcpy(bytes, &kept, sizeof(kept));
}

#if HWY_TARGET != HWY_SCALAR
// Narrow values are compared in lanes of a byte, which takes half the instructions. Only AVX-512
// has so few vectors to a step that it does not pay.
constexpr int kMaxByteWidth = hn::MaxLanes(Words()) < 16 ? 8 : 0;
using Bytes = hn::CappedTag<uint8_t, kPackedLanes>;
using SignedBytes = hn::RebindToSigned<Bytes>;

// `fails` takes values in the top `width` bits of their bytes, above arbitrary bits.
template <typename Test>
HWY_INLINE void DropWhereBytes(const uint32_t* packed, int width, Mask& rows, Test fails) {
  const Bytes d;
  const hn::Repartition<uint16_t, Bytes> pairs;
  // Plane k has byte k of every lane's bits.
  HWY_ALIGN uint8_t planes[4 * 8][kPackedLanes];
  for (int word = 0; word < width; ++word) {
    const uint32_t* words = packed + word * kPackedLanes;
    PrefetchAhead(words, kPrefetchedWords * sizeof(*words));
    PrefetchAhead(words, (kPrefetchedWords + kPackedLanes / 2) * sizeof(*words));
    for (size_t lane = 0; lane < kPackedLanes; lane += hn::Lanes(d)) {
      hn::Vec<Bytes> parts[4];
      hn::LoadInterleaved4(d, reinterpret_cast<const uint8_t*>(words + lane), parts[0], parts[1],
                           parts[2], parts[3]);
      for (int k = 0; k < 4; ++k) hn::Store(parts[k], d, &planes[4 * word + k][lane]);
    }
  }
  // Eight steps fill `width` planes, so the shifts of a step hold for every eighth one.
  for (int first_step = 0; first_step < 8; ++first_step) {
    const int end_bit = (first_step + 1) * width;
    const int up = -end_bit & 7;
    const auto run = [&](auto load) HWY_ATTR {
      HWY_UNROLL(4)
      for (int eighth = 0; eighth < 4; ++eighth) {
        const int plane = eighth * width + (end_bit - 1) / 8;
        DropRows(
            8 * eighth + first_step,
            CollectBits<kPackedLanes>(
                SignedBytes(), 0, [&](size_t lane) HWY_ATTR { return fails(load(plane, lane)); }),
            rows);
      }
    };
    // Bits that cross from a neighbouring byte land among the arbitrary ones, or are masked.
    const auto pairs_at = [&](int plane, size_t lane) HWY_ATTR {
      return hn::BitCast(pairs, hn::Load(d, &planes[plane][lane]));
    };
    const auto from_one = [&](int plane, size_t lane) HWY_ATTR {
      return hn::BitCast(d, hn::ShiftLeftSame(pairs_at(plane, lane), up));
    };
    if (up + width <= 8) {
      run(from_one);
      continue;
    }
    const auto own_bits = hn::Set(d, static_cast<uint8_t>(UINT8_MAX << up));
    run([&](int plane, size_t lane) HWY_ATTR {
      const auto rest = hn::BitCast(d, hn::ShiftRightSame(pairs_at(plane - 1, lane), 8 - up));
      return hn::BitwiseIfThenElse(own_bits, from_one(plane, lane), rest);
    });
  }
}
#endif

using SignedWords = hn::RebindToSigned<Words>;

// `fails` takes values as ForEachStep gives them.
template <typename Test>
HWY_INLINE void DropWhere(const uint32_t* packed, int width, size_t prefetch_words, Mask& rows,
                          Test fails) {
  ForEachStep(packed, width, prefetch_words, [&](size_t step, auto load) HWY_ATTR {
    DropRows(step,
             CollectBits<kPackedLanes>(SignedWords(), 0,
                                       [&](size_t lane) HWY_ATTR { return fails(load(lane)); }),
             rows);
  });
}

void KeepPackedInRange(const uint32_t* packed, int width, uint32_t low, uint32_t span, Mask& rows,
                       size_t prefetch_words) {
  // Adding the sign bit to both sides turns an unsigned comparison into the cheaper signed one.
  constexpr uint32_t kSign = uint32_t{1} << 31;
  const int up = 32 - width;
  const uint32_t word_bias = kSign - (low << up);
  const auto last_word = static_cast<int32_t>(~(~span << up) + kSign);
#if HWY_TARGET != HWY_SCALAR
  if (width <= kMaxByteWidth) {
    const auto bias = hn::Set(Bytes(), static_cast<uint8_t>(word_bias >> 24));
    const auto last = hn::Set(SignedBytes(), static_cast<int8_t>(last_word >> 24));
    return DropWhereBytes(packed, width, rows, [&](auto v) HWY_ATTR {
      return hn::Gt(hn::BitCast(SignedBytes(), hn::Add(v, bias)), last);
    });
  }
#endif
  const auto bias = hn::Set(Words(), word_bias);
  const auto last = hn::Set(SignedWords(), last_word);
  DropWhere(packed, width, prefetch_words, rows, [&](auto v) HWY_ATTR {
    return hn::Gt(hn::BitCast(SignedWords(), hn::Add(v, bias)), last);
  });
}

void KeepPackedInSet(const uint32_t* packed, int width, uint32_t set, Mask& rows) {
#if HWY_TARGET != HWY_SCALAR
  if (width <= std::min(kMaxByteWidth, 4)) {
    HWY_ALIGN uint8_t fails[16];
    for (int top = 0; top < 16; ++top) fails[top] = (set >> (top >> (4 - width)) & 1) - 1;
    const auto table = hn::LoadDup128(Bytes(), fails);
    return DropWhereBytes(packed, width, rows, [&](auto v) HWY_ATTR {
      return hn::MaskFromVec(
          hn::BitCast(SignedBytes(), hn::TableLookupBytes(table, hn::ShiftRight<4>(v))));
    });
  }
#endif
  const auto others = hn::ReverseBits(hn::Set(Words(), ~set));
  const auto down = hn::Set(Words(), 32 - width);
  DropWhere(packed, width, kPrefetchedWords, rows, [&](auto v) HWY_ATTR {
    return hn::IsNegative(hn::BitCast(SignedWords(), hn::Shl(others, hn::Shr(v, down))));
  });
}

}  // namespace drumlin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace drumlin {

HWY_EXPORT(PackBlock);
void PackBlock(const uint32_t* values, int width, uint32_t* packed) {
  HWY_DYNAMIC_DISPATCH(PackBlock)(values, width, packed);
}

HWY_EXPORT(UnpackBlock);
void UnpackBlock(const uint32_t* packed, int width, uint32_t base, uint32_t step, uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(UnpackBlock)(packed, width, base, step, out);
}

HWY_EXPORT(KeepPackedInRange);
void KeepPackedInRange(const uint32_t* packed, int width, uint32_t low, uint32_t span, Mask& rows,
                       size_t prefetch_words) {
  HWY_DYNAMIC_DISPATCH(KeepPackedInRange)(packed, width, low, span, rows, prefetch_words);
}

HWY_EXPORT(KeepPackedInSet);
void KeepPackedInSet(const uint32_t* packed, int width, uint32_t set, Mask& rows) {
  HWY_DYNAMIC_DISPATCH(KeepPackedInSet)(packed, width, set, rows);
}

}  // namespace drumlin
#endif
