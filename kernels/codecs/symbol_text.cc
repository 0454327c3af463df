#include "kernels/codecs/symbol_text.h"

#include <algorithm>

#include "kernels/codecs/symbol_trainer.h"

namespace drumlin {
namespace {

// Copies the rows' codes to the end of `out`, and sets where each starts and the last one ends.
template <typename Row>
void Gather(const TextBlock& codes, std::span<const Row> rows, Buffer& out, uint32_t* offsets) {
  // Whole strides, so that the usual string takes one copy and no branch on its length.
  constexpr size_t kStride = 32;
  uint32_t total = out.size();
  out.Resize(total + codes.offsets[codes.rows] + 1);
  uint8_t* gathered = out.data();
  for (const Row row : rows) __builtin_prefetch(codes.bytes + codes.offsets[row % kBlockRows]);
  for (const Row row : rows) {
    const uint32_t* bounds = codes.offsets + row % kBlockRows;
    const char* first = codes.bytes + bounds[0];
    const uint32_t count = bounds[1] - bounds[0];
    size_t copied = 0;
    do {
      std::memcpy(gathered + total + copied, first + copied, kStride);
    } while ((copied += kStride) < count);
    *offsets++ = total;
    total += count;
  }
  *offsets = total;
  out.Resize(total);
}

}  // namespace

SymbolText::SymbolText(SectionReader& in, Type type, size_t rows)
    : rows_(rows),
      symbols_(in.Take<uint64_t>(kSymbolCount)),
      sizes_(in.Take<uint8_t>(kSymbolCount)),
      counts_(in, rows),
      starts_(in.Take<uint32_t>(BlockCount(rows) + 1)),
      codes_(in.Take<uint8_t>(starts_.back())) {
  CheckChunk(type.IsString() && std::ranges::max(sizes_) <= kMaxSymbolBytes &&
                 std::ranges::is_sorted(starts_),
             "a malformed symbol table");
}

TextBlock SymbolText::Codes(size_t block, uint32_t* __restrict offsets) const {
  alignas(Buffer::kAlignment) uint32_t counts[kBlockRows];
  counts_.DecodeWhole(block, 0, 1, counts);
  const size_t rows = std::min(kBlockRows, rows_ - block * kBlockRows);
  uint64_t total = 0;
#pragma GCC unroll 8
  for (size_t row = 0; row < rows; ++row) {
    offsets[row] = total;
    total += counts[row];
  }
  offsets[rows] = total;
  CheckChunk(total == starts_[block + 1] - starts_[block], "strings that overrun their block");
  return {reinterpret_cast<const char*>(codes_.data()) + starts_[block], offsets, rows};
}

TextBlock SymbolText::PickCodes(std::span<const uint32_t> rows, Buffer& room,
                                uint32_t* offsets) const {
  room.Resize(0);
  for (size_t first = 0, end = 0; first < rows.size(); first = end) {
    const size_t block = rows[first] / kBlockRows;
    while (end < rows.size() && rows[end] / kBlockRows == block) ++end;
    uint32_t block_offsets[kBlockRows + 1];
    Gather(Codes(block, block_offsets), rows.subspan(first, end - first), room, offsets + first);
  }
  return {room.As<char>(), offsets, rows.size()};
}

// One loop that ignores rows expands the codes, and notes where each one's text starts. A loop for
// each row would end in a mispredicted branch, which costs as much as the row's codes.
TextBlock SymbolText::Expand(const TextBlock& codes, const Selection& selection,
                             VectorBuffer& out) const {
  constexpr uint32_t kStretch = 1024;
  const size_t rows = selection.count();
  Buffer& room = out.inner().text();
  room.Resize((kBlockRows + 1) * sizeof(uint32_t));
  auto* offsets = room.As<uint32_t>();
  const auto* next = reinterpret_cast<const uint8_t*>(codes.bytes);
  if (rows < codes.rows) {
    Buffer& gathered = out.inner().inner().text();
    gathered.Resize(0);
    Gather(codes, selection.positions(), gathered, offsets);
    next = gathered.data();
  } else {
    std::copy_n(codes.offsets, rows + 1, offsets);
  }
  const uint32_t total = offsets[rows];
  out.text().Resize(0);
  out.text().Resize(total * kMaxSymbolBytes + 1);
  char* text = out.text().As<char>();
  const uint64_t* symbols = symbols_.data();
  const uint8_t* sizes = sizes_.data();

  size_t size = 0;
  size_t row = 0;
  for (uint32_t first = 0; first < total; first += kStretch) {
    const uint32_t count = std::min(kStretch, total - first);
    uint32_t starts[kStretch];
#pragma GCC unroll 8
    for (size_t i = 0; i < count; ++i) {
      const uint8_t code = *next++;
      starts[i] = size;
      std::memcpy(text + size, &symbols[code], kMaxSymbolBytes);
      size += sizes[code];
    }
    for (; offsets[row] < first + count; ++row) offsets[row] = starts[offsets[row] - first];
  }
  std::fill(offsets + row, offsets + rows + 1, size);
  return {text, offsets, rows};
}

}  // namespace drumlin
