// Seeded numbers (SplitMix64) that do not depend on the standard library's version. One thread.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace drumlin::gpu::check {

class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t Next() {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }
  uint64_t Below(uint64_t limit) { return Next() % limit; }
  // Closed.
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(Below(high - low + 1));
  }
  uint64_t Bits(int width) { return width == 0 ? 0 : Next() >> (64 - width); }
  bool OneIn(uint64_t odds) { return Below(odds) == 0; }

  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

 private:
  uint64_t state_;
};

}  // namespace drumlin::gpu::check
