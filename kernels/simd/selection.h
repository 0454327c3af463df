// Makes masks from decoded values, and picks values by masks. Stateless.
//
// Those that take `rows` run over `rows` rounded up to a multiple of 64.
#pragma once

#include "core/mask.h"
#include "core/ordering.h"
#include "core/type.h"

namespace drumlin {

size_t CountRows(const Mask& mask);

// Entries past the last that ListRows and Compact may overwrite.
inline constexpr size_t kListSlack = 16;

// The set rows in order, and how many.
size_t ListRows(const Mask& mask, uint16_t* out);
// The same, where the block's first row has the number `first`.
size_t ListRows(const Mask& mask, uint32_t first, uint32_t* out);

// Keeps the rows where `a op b`, in kInt32, kInt64 or kDouble, by the order of core/ordering.h.
void KeepComparing(CompareOp op, Lane lane, const void* a, const void* b, size_t rows, Mask& mask);

// Keeps the rows whose value is among low, ..., low + span, counting modulo 2^32 or 2^64.
void KeepInRange(const uint32_t* values, uint32_t low, uint32_t span, size_t rows, Mask& mask);
void KeepInRange(const uint64_t* values, uint64_t low, uint64_t span, size_t rows, Mask& mask);

// Keeps the rows whose code is a set bit of `bitmap`. A code past `last_code` counts as that one.
void KeepInBitmap(const uint32_t* codes, const uint32_t* bitmap, uint32_t last_code, size_t rows,
                  Mask& mask);

// Copies the values of the set rows, which are 4, 8 or 16 bytes each, to the same rows of `out`.
void CopyRows(const Mask& mask, const void* in, size_t value_bytes, size_t rows, void* out);

// Sets the values of the rows that are not in `kept`.
void FillOthers(const Mask& kept, uint32_t value, size_t rows, uint32_t* values);
void FillOthers(const Mask& kept, uint64_t value, size_t rows, uint64_t* values);

// The bits that `bits` has in the set rows of `mask`, moved to the front. The rest are set.
void CompactBits(const Mask& mask, const Mask& bits, Mask& out);

// Copies the values of the set rows to the start of `out`, which may be `in`.
void Compact(const Mask& mask, const void* in, size_t value_bytes, size_t rows, void* out);

// out[i] = table[min(codes[i], last_code)], for values of 4, 8 or 16 bytes. `table` is padded as a
// Buffer is. With 4-byte values, `out` may be `codes`.
void LookUp(const uint32_t* codes, const void* table, size_t value_bytes, uint32_t last_code,
            size_t rows, void* out);

}  // namespace drumlin
