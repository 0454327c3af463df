// A view of a stored symbol table and the codes that use it.
// Immutable: safe to share between threads.
#pragma once

#include <memory>

#include "kernels/block_search.h"
#include "kernels/codecs/code_stream.h"
#include "kernels/simd/search.h"

namespace drumlin {

class SymbolText {
 public:
  SymbolText(SectionReader& in, Type type, size_t rows);

  size_t rows() const { return rows_; }
  std::string_view Symbol(size_t code) const {
    return {reinterpret_cast<const char*>(&symbols_[code]), sizes_[code]};
  }

  // A block's strings as their codes. `offsets` has room for kBlockRows + 1.
  TextBlock Codes(size_t block, uint32_t* offsets) const;

  // The same for ascending rows of any blocks, copied end to end into `room`.
  TextBlock PickCodes(std::span<const uint32_t> rows, Buffer& room, uint32_t* offsets) const;

  // The text of just the selected rows of `codes`, in `out`.
  TextBlock Expand(const TextBlock& codes, const Selection& selection, VectorBuffer& out) const;

 private:
  size_t rows_;
  std::span<const uint64_t> symbols_;
  std::span<const uint8_t> sizes_;
  CodeStream counts_;
  std::span<const uint32_t> starts_;
  std::span<const uint8_t> codes_;
};

std::unique_ptr<BlockSearch> NewSymbolSearch(const SymbolText& text,
                                             std::span<const std::string> pieces);

std::unique_ptr<BlockSearch> NewFirstSymbolSieve(const SymbolText& text, const StartTest& may_pass);

}  // namespace drumlin
