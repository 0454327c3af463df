// Where the parts of a well-formed chunk lie, for code that reads its bytes without a Chunk, as a
// GPU does. docs/format.md says what they hold. Plain values, and no dependency beyond the
// language.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/int128.h"
#include "kernels/codecs/chunk_header.h"

namespace drumlin {

// The numbers are stored in files.
enum class CodeLayout : uint8_t { kPacked = 0, kRuns = 1 };

// The element of a value list.
enum class StoredAs : uint8_t { kInt64, kInt128, kFloat, kDouble, kString };

// Each name that ends in `_at` counts bytes from the start of the chunk.
struct CodeStreamLayout {
  CodeLayout layout = CodeLayout::kPacked;
  bool wide = false;  // Bounds and run codes have 8 bytes, not 4.
  uint64_t max_code = 0;
  size_t bounds_at = 0;
  size_t starts_at = 0;
  size_t packed_at = 0;
  size_t run_codes_at = 0;
  size_t run_ends_at = 0;
};

struct ChunkLayout {
  Encoding encoding = Encoding::kPlain;
  StoredAs stored_as = StoredAs::kInt64;
  uint32_t rows = 0;
  NullRows nulls = NullRows::kNone;
  size_t validity_at = 0;

  // The one value of a constant, the entries of a dictionary, or the rows of a plain chunk. Not of
  // strings.
  size_t values_at = 0;
  // Each block's least and greatest value, in a plain chunk of numbers.
  size_t value_bounds_at = 0;

  // Of a frame of reference, runs, a dictionary or scaled doubles. A constant's codes are all 0,
  // and are not stored.
  CodeStreamLayout codes;
  Int128 base = 0;
  uint64_t step = 1;

  // Of scaled doubles.
  double divisor = 1;  // 10^exponent.
  uint32_t exceptions = 0;
  size_t exception_starts_at = 0;
  size_t exception_rows_at = 0;
  size_t exception_values_at = 0;
};

}  // namespace drumlin
