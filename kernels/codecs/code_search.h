// Finds where a value falls among a chunk's codes. Stateless.
#pragma once

#include "kernels/codecs/codec.h"

namespace drumlin {

// How many codes from 0 up to `max_code` stand for values that are `early`, as all lesser values
// then are too. `decoder` gives values of `type`, whose lane holds a T.
template <typename T, typename Test>
UInt128 CountEarlyCodes(const Decoder& decoder, Type type, uint64_t max_code, Test early) {
  Column probe(type, 1);
  UInt128 low = 0;
  UInt128 high = UInt128{max_code} + 1;
  while (low < high) {
    const auto middle = static_cast<uint64_t>((low + high) / 2);
    decoder.ValuesOf({&middle, 1}, probe);
    if (early(*probe.values<T>())) {
      low = UInt128{middle} + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace drumlin
