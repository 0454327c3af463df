// A sequence of unsigned codes, stored block by block as packed offsets or as runs. Integers,
// dictionary codes, scaled doubles and string lengths all become one of these.
#pragma once

#include <functional>
#include <vector>

#include "kernels/chunk_layout.h"
#include "kernels/codecs/sections.h"
#include "kernels/selection.h"

namespace drumlin {

// The closed range of one block's codes.
struct CodeRange {
  uint64_t low = 0;
  uint64_t high = 0;

  int width() const { return static_cast<int>(std::bit_width(high - low)); }
};

// Measures codes, then writes them. One thread.
class CodeStreamWriter {
 public:
  // Fills `codes` for the rows [first_row, first_row + rows) of one block.
  using Fill = std::function<void(size_t first_row, size_t rows, uint64_t* codes)>;

  // The codes of rows outside `validity` (empty for none) are ignored; it outlives the writer.
  CodeStreamWriter(size_t rows, std::span<const Mask> validity, Fill fill);

  size_t Bytes(CodeLayout layout) const;
  CodeLayout BestLayout() const;
  void Write(CodeLayout layout, SectionWriter& out) const;

 private:
  size_t Load(size_t block, uint64_t* codes) const;
  void WritePacked(SectionWriter& out) const;
  template <typename Code>
  void WriteAs(CodeLayout layout, SectionWriter& out) const;

  size_t rows_;
  std::span<const Mask> validity_;
  Fill fill_;
  std::vector<CodeRange> bounds_;
  // Where each block starts, and the last one ends: in rows of 32 words, and in runs.
  std::vector<uint32_t> packed_starts_{0};
  std::vector<uint32_t> run_starts_{0};
  bool wide_ = false;
};

// A view of stored codes. Immutable: safe to share between threads. A default one is all zeros.
class CodeStream {
 public:
  CodeStream() = default;
  CodeStream(SectionReader& in, size_t rows);

  uint64_t max_code() const { return max_code_; }
  // `chunk` is the first byte of the chunk that holds the stream.
  CodeStreamLayout Layout(const uint8_t* chunk) const;

  CodeRange Bounds(size_t block) const {
    if (starts_.empty()) return {};
    return {CodeAt(bounds_, 2 * block), CodeAt(bounds_, 2 * block + 1)};
  }

  // Of the blocks that the ascending `rows` span.
  CodeRange Bounds(std::span<const uint32_t> rows) const;

  // A bit for each of up to 32 blocks from `first` on, by how its bounds lie to `range`.
  struct FoundBlocks {
    uint32_t meeting = 0;
    uint32_t within = 0;
  };
  FoundBlocks FindBlocks(size_t first, size_t count, CodeRange range) const;

  // base + step * code for the selected rows, modulo the size of T: uint32_t or uint64_t.
  template <typename T>
  void Decode(size_t block, const Selection& selection, T base, T step, T* out) const;
  // The same for up to a block's worth of ascending rows of any blocks, end to end.
  template <typename T>
  void Pick(std::span<const uint32_t> rows, T base, T step, T* out) const;
  // The same for every row of the block.
  void DecodeWhole(size_t block, uint32_t base, uint32_t step, uint32_t* out) const;
  void DecodeWhole(size_t block, uint64_t base, uint64_t step, uint64_t* out) const;

  // Keeps the rows whose code is in `range`, or with `inside` false, those whose code is not.
  // `range` must overlap the block's bounds without covering them.
  void KeepRange(size_t block, CodeRange range, bool inside, Mask& rows) const;

  // Keeps the rows whose code is a set bit of `bitmap`, which has 64 bits to spare past max_code().
  void KeepSet(size_t block, const uint32_t* bitmap, Mask& rows) const;

 private:
  uint64_t CodeAt(const void* codes, size_t index) const {
    return wide_ ? static_cast<const uint64_t*>(codes)[index]
                 : static_cast<const uint32_t*>(codes)[index];
  }
  const uint32_t* Packed(size_t block) const;
  const void* TakeCodes(SectionReader& in, size_t count) const;
  void CheckRuns(size_t block, size_t rows) const;
  // Calls `visit(code, first row, end row)`.
  template <typename Visitor>
  void ForEachRun(size_t block, Visitor visit) const;
  template <typename Test>
  void KeepRuns(size_t block, Mask& rows, Test test) const;
  template <typename T>
  bool FillRuns(size_t block, T base, T step, T* out) const;
  template <typename T>
  void PickRuns(std::span<const uint32_t> rows, T base, T step, T* out) const;
  void KeepWide(size_t block, uint64_t low, uint64_t span, Mask& rows) const;

  CodeLayout layout_ = CodeLayout::kPacked;
  bool wide_ = false;
  uint64_t max_code_ = 0;
  const void* bounds_ = nullptr;
  std::span<const uint32_t> starts_;
  const uint32_t* packed_ = nullptr;
  const void* run_codes_ = nullptr;
  const uint16_t* run_ends_ = nullptr;
};

}  // namespace drumlin
