// Bit-packed blocks, and filters that compare while they unpack. Stateless.
//
// A block of `width` bits is `width` rows of 32 words. Value i lies in word column (lane) i % 32,
// at bit (i / 32) * width of that column. With width 12, value 69 is the third of lane 5: its low 8
// bits end word [0][5], and its high 4 bits start word [1][5]. All lanes shift alike, so unpacking
// needs no shuffle. Widths run from 1 to 32.
#pragma once

#include "core/mask.h"

namespace drumlin {

inline constexpr size_t kPackedLanes = 32;

// A chunk's blocks lie end to end and are read in order. The hardware's own prefetch stops at each
// 4 KB page, and falls behind when several columns are read in turn.
inline constexpr size_t kPrefetchedWords = 4096 / sizeof(uint32_t);

constexpr size_t PackedWords(int width) { return kPackedLanes * static_cast<size_t>(width); }

// kBlockRows values, each below 2^width, into PackedWords(width) words.
void PackBlock(const uint32_t* values, int width, uint32_t* packed);

// out[i] = base + step * value i, modulo 2^32, for the whole block.
void UnpackBlock(const uint32_t* packed, int width, uint32_t base, uint32_t step, uint32_t* out);

// Keeps the rows whose value is among low, low + 1, ..., low + span, counting modulo 2^width: a
// range that wraps around is the complement of one that does not. The words that lie
// `prefetch_words` further on are asked for meanwhile.
void KeepPackedInRange(const uint32_t* packed, int width, uint32_t low, uint32_t span, Mask& rows,
                       size_t prefetch_words = kPrefetchedWords);

// Keeps the rows whose value is a set bit of `set`. `width` is at most 5.
void KeepPackedInSet(const uint32_t* packed, int width, uint32_t set, Mask& rows);

// The word that holds the first bit of value `row`.
inline const uint32_t* PackedWordOf(const uint32_t* packed, int width, size_t row) {
  return packed + (row / kPackedLanes * width / 32) * kPackedLanes + row % kPackedLanes;
}

inline uint32_t UnpackOne(const uint32_t* packed, int width, size_t row) {
  const size_t shift = row / kPackedLanes * width % 32;
  const uint32_t* word = PackedWordOf(packed, width, row);
  const uint64_t both = word[0] | uint64_t{word[shift + width > 32 ? kPackedLanes : 0]} << 32;
  return static_cast<uint32_t>(both >> shift) & (UINT32_MAX >> (32 - width));
}

}  // namespace drumlin
