// A batch as the kernel reads it. Trivially copyable. Pointers are into device memory, and each
// name that ends in `_at` counts bytes from the start of the batch's description.
#pragma once

#include <cstdint>

#include "kernels/chunk_layout.h"

namespace drumlin::gpu {

// A block is 32 lanes of 32 rows: row `r` of lane `l` is row 32 r + l of the block.
inline constexpr uint32_t kLanes = 32;
inline constexpr uint32_t kLaneRows = 32;
inline constexpr uint32_t kRowsInBlock = kLanes * kLaneRows;

enum class CodeKind : uint32_t {
  kPacked,
  kWidePacked,
  kRuns,
  kWideRuns,
  kZero,       // Of a constant.
  kRowNumber,  // Of a plain chunk.
};

// A number for each row of one chunk, and which rows are NULL.
struct CodesView {
  CodeKind kind = CodeKind::kZero;
  NullRows nulls = NullRows::kNone;
  const uint32_t* bounds = nullptr;
  const uint32_t* starts = nullptr;
  const uint32_t* words = nullptr;  // Packed blocks, or the codes of runs.
  const uint16_t* run_ends = nullptr;
  const uint32_t* validity = nullptr;
};

// How a code becomes a value.
enum class ValueKind : uint32_t {
  kFrame,   // base + step x code.
  kLookup,  // The rest are entries of a list.
  kList64,
  kList128,
  kListFloat,
  kScaledDouble,
  kScaledFloat,
};

// What most inputs need comes first, so that a few wide loads fetch it.
struct alignas(16) InputView {
  uint64_t base_low = 0;
  uint64_t step = 0;
  CodesView codes;
  ValueKind kind = ValueKind::kFrame;
  uint32_t null_entry = 0;  // Of a lookup.
  const void* list = nullptr;
  uint64_t base_high = 0;

  uint32_t lookup_at = 0;
  uint32_t lookup_nulls_at = 0;  // 0 if no entry is NULL.

  double divisor = 1;
  const uint32_t* exception_starts = nullptr;  // Null without exceptions.
  const uint16_t* exception_rows = nullptr;
  const uint64_t* exception_values = nullptr;
};

// A CodeTest, or with `is_evaluated`, a part of the program.
struct alignas(16) TermView {
  CodesView codes;
  uint64_t low = 0;
  uint64_t high = 0;
  uint32_t set_at = 0;  // 0 without a set.
  uint32_t first_instruction = 0;
  bool is_evaluated = false;
  bool inside = true;
  bool keeps_nulls = false;
};

// The packed blocks of a chunk that the pass reads.
struct alignas(16) PackedView {
  const uint32_t* starts = nullptr;
  const uint32_t* words = nullptr;
};

struct alignas(16) PartitionView {
  uint64_t number = 0;
  uint32_t rows = 0;
  uint32_t first_block = 0;  // Among those of the batch.
  uint32_t inputs_at = 0;
  uint32_t terms_at = 0;  // Without those that keep every row.
  uint32_t terms = 0;
  uint32_t packed_at = 0;
  uint32_t packed = 0;
};

// The description starts with its partitions, none of which is empty.
struct BatchView {
  const uint8_t* description = nullptr;
  uint32_t partitions = 0;
  uint32_t blocks = 0;
};

}  // namespace drumlin::gpu
