// For each byte, the numbers of its set bits in order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace drumlin {

alignas(64) inline constexpr auto kRowsOfByte = [] {
  std::array<std::array<uint8_t, 8>, 256> table{};
  for (size_t byte = 0; byte < table.size(); ++byte) {
    size_t count = 0;
    for (uint8_t bit = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) table[byte][count++] = bit;
    }
  }
  return table;
}();

}  // namespace drumlin
