#include "kernels/simd/packing.h"

#include <hwy/cache_control.h>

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
    hwy::Prefetch(words + prefetch_words);
    hwy::Prefetch(words + prefetch_words + kPackedLanes / 2);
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

using SignedWords = hn::RebindToSigned<Words>;

// `fails` takes values as ForEachStep gives them.
template <typename Test>
HWY_INLINE void DropWhere(const uint32_t* packed, int width, size_t prefetch_words, Mask& rows,
                          Test fails) {
  auto* bytes = reinterpret_cast<uint8_t*>(rows.words.data());
  ForEachStep(packed, width, prefetch_words, [&](size_t step, auto load) HWY_ATTR {
    uint32_t kept = 0;
    std::memcpy(&kept, bytes + step * sizeof(kept), sizeof(kept));
    kept &= ~CollectBits<kPackedLanes>(SignedWords(), 0,
                                       [&](size_t lane) HWY_ATTR { return fails(load(lane)); });
    std::memcpy(bytes + step * sizeof(kept), &kept, sizeof(kept));
  });
}

void KeepPackedInRange(const uint32_t* packed, int width, uint32_t low, uint32_t span, Mask& rows,
                       size_t prefetch_words) {
  // Adding the sign bit to both sides turns an unsigned comparison into the cheaper signed one.
  constexpr uint32_t kSign = uint32_t{1} << 31;
  const int up = 32 - width;
  const auto bias = hn::Set(Words(), kSign - (low << up));
  const auto last = hn::Set(SignedWords(), static_cast<int32_t>(~(~span << up) + kSign));
  DropWhere(packed, width, prefetch_words, rows, [&](auto v) HWY_ATTR {
    return hn::Gt(hn::BitCast(SignedWords(), hn::Add(v, bias)), last);
  });
}

void KeepPackedInSet(const uint32_t* packed, int width, uint32_t set, Mask& rows) {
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
