// One column of one partition, still encoded. Immutable: safe to share between threads.
#pragma once

#include <functional>
#include <memory>

#include "core/column.h"
#include "kernels/encoding.h"

namespace drumlin {

class CodeStream;
class Decoder;
class Selection;
class BlockSearch;
class VectorBuffer;
struct ChunkLayout;
struct ColumnZones;

class Chunk {
 public:
  // Throws kCorruption if `bytes` is not a well-formed chunk of `type`.
  Chunk(Type type, Buffer bytes);
  Chunk(Chunk&&) noexcept;
  ~Chunk();

  Type type() const { return type_; }
  size_t rows() const { return rows_; }
  Encoding encoding() const { return encoding_; }
  size_t allocated_bytes() const;

  // For a reader that decodes the bytes itself.
  std::span<const uint8_t> bytes() const { return bytes_.bytes(); }
  ChunkLayout Layout() const;

  // Every row. The column owns its strings.
  Column DecodeAll() const;

  size_t RowsIn(size_t block) const { return std::min(kBlockRows, rows_ - block * kBlockRows); }
  bool has_nulls() const { return all_null_ || !validity_.empty(); }
  // Null if the chunk has no NULL.
  const Mask* Validity(size_t block) const;

  // The selected rows of one block, in the narrowest lane that the block's bounds allow. The vector
  // points into `out` and into this chunk.
  Vector Decode(size_t block, const Selection& selection, VectorBuffer& out) const;

  // The same for up to a block's worth of ascending rows, which may lie in many blocks.
  Vector Pick(std::span<const uint32_t> rows, VectorBuffer& out) const;

  // For free text, a search for the LIKE pattern that joins two or more `pieces` by `%`. They must
  // outlive it. Null for any other chunk.
  std::unique_ptr<BlockSearch> Search(std::span<const std::string> pieces) const;

  // The same for a dictionary of strings. Its blocks are those of Domain(), less the NULL.
  std::unique_ptr<BlockSearch> SearchDomain(std::span<const std::string> pieces) const;

  // For scaled doubles, a search for the values whose OrderedBits are in the closed range. Null for
  // any other chunk.
  std::unique_ptr<BlockSearch> SearchBetween(int64_t least, int64_t greatest) const;

  // Drops some of the rows whose start rules them out, without decoding them. Null if the encoding
  // gives no way to.
  std::unique_ptr<BlockSearch> SieveByStart(
      const std::function<bool(std::string_view)>& may_pass) const;

  // Each block's bounds. Strings are views into this chunk.
  ColumnZones BlockZones() const;

  // Not null if each value has a code, and greater codes never stand for lesser values.
  // The functions below need that.
  const CodeStream* codes() const { return codes_; }

  // How many codes from 0 on stand for less than `value`, or with `or_equal`, for no more.
  UInt128 CountCodesBelow(const Value& value, bool or_equal) const;

  // The value of each code up to the greatest, and then NULL if any row is. Not every one need
  // occur. Strings are views into this chunk.
  Column Domain() const;
  // The size of that, or SIZE_MAX if the chunk has no codes or they do not fit 31 bits.
  size_t DomainSize() const;
  // The selected rows' places in Domain(), as kInt32 without validity.
  Vector DecodePlaces(size_t block, const Selection& selection, VectorBuffer& out) const;
  Vector PickPlaces(std::span<const uint32_t> rows, VectorBuffer& out) const;

 private:
  Vector DecodeValid(size_t block, const Selection& selection, const Mask& valid_places,
                     VectorBuffer& out) const;
  const Mask* PickValidity(std::span<const uint32_t> rows, Mask& out) const;
  Vector AsPlaces(uint32_t* codes, const Mask* valid, size_t rows) const;

  Type type_;
  Buffer bytes_;
  size_t rows_ = 0;
  Encoding encoding_ = Encoding::kPlain;
  bool all_null_ = false;
  std::span<const Mask> validity_;
  std::unique_ptr<const Decoder> decoder_;
  const CodeStream* codes_ = nullptr;
};

}  // namespace drumlin
