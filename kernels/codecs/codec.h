// What each encoding provides: a way to propose itself for a column, and a decoder.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "core/zone_map.h"
#include "kernels/block_search.h"
#include "kernels/codecs/code_stream.h"
#include "kernels/column_statistics.h"
#include "kernels/encoding.h"

namespace drumlin {

struct Dictionary;

struct EncodeRequest {
  const Column& column;
  const ColumnStatistics& statistics;
  // The size of the best proposal so far. SIZE_MAX asks for a proposal at any size.
  size_t bytes_to_beat = SIZE_MAX;
  // Empty leaves the choice to the codes.
  std::optional<CodeLayout> layout;
  // The column's dictionary, if it has been built already.
  std::shared_ptr<const Dictionary> dictionary;

  // Whether `bytes` is small enough for an encoding that must save the share `saving`.
  bool IsBeatenBy(size_t bytes, double saving) const {
    return static_cast<double>(bytes) < static_cast<double>(bytes_to_beat) * (1 - saving);
  }
};

struct Proposal {
  Encoding encoding;
  size_t bytes;  // An estimate.
  // Valid while the request's column lives.
  std::function<void(SectionWriter&)> write;
};

// A view of one chunk's values, without their validity. Immutable: safe to share between threads.
class Decoder {
 public:
  virtual ~Decoder() = default;

  virtual Vector Decode(size_t block, const Selection& selection, VectorBuffer& out) const = 0;
  // Up to a block's worth of ascending rows of any blocks, and at least one.
  virtual Vector Pick(std::span<const uint32_t> rows, VectorBuffer& out) const = 0;

  // Not null if each value has a code, and greater codes never stand for lesser values.
  virtual const CodeStream* codes() const { return nullptr; }
  // For a decoder with codes(): sets the first rows of `out`. Strings stay views into the chunk.
  virtual void ValuesOf(std::span<const uint64_t> /*codes*/, Column& /*out*/) const {}
  // The same for the codes from 0 up to `count`.
  virtual void ValuesBelow(size_t count, Column& out) const;

  // Sets a bound for each block in `min` and `max`. False if there are none.
  virtual bool BlockBounds(Column& min, Column& max) const;

  // For free text: a search for `pieces`, which must outlive it. Else null.
  virtual std::unique_ptr<BlockSearch> Search(std::span<const std::string> /*pieces*/) const {
    return nullptr;
  }

  // The same over the entries of a dictionary of strings.
  virtual std::unique_ptr<BlockSearch> SearchDomain(std::span<const std::string> /*pieces*/) const {
    return nullptr;
  }

  virtual std::unique_ptr<BlockSearch> SearchBetween(int64_t /*least*/,
                                                     int64_t /*greatest*/) const {
    return nullptr;
  }

  // Null unless strings can be dropped by how they start without decoding them.
  virtual std::unique_ptr<BlockSearch> SieveByStart(const StartTest& /*may_pass*/) const {
    return nullptr;
  }

  // Fills in its encoding's part of `layout`. `chunk` is the chunk's first byte. Free text has
  // none.
  virtual void Locate(const uint8_t* /*chunk*/, ChunkLayout& /*layout*/) const {}

  // Beyond the chunk's own bytes.
  virtual size_t allocated_bytes() const { return 0; }
};

// Each Propose gives nothing if its encoding cannot hold the column, or would not beat the best.
// Each Open throws kCorruption for malformed bytes.
std::optional<Proposal> ProposeConstant(const EncodeRequest& request);
std::unique_ptr<Decoder> OpenConstant(SectionReader& in, Type type, size_t rows);

std::optional<Proposal> ProposeFrameOfReference(const EncodeRequest& request);
std::unique_ptr<Decoder> OpenFrameOfReference(SectionReader& in, Type type, size_t rows);

std::optional<Proposal> ProposeDictionary(const EncodeRequest& request);
std::unique_ptr<Decoder> OpenDictionary(SectionReader& in, Type type, size_t rows);

std::optional<Proposal> ProposeScaledDouble(const EncodeRequest& request);
std::unique_ptr<Decoder> OpenScaledDouble(SectionReader& in, Type type, size_t rows);

std::optional<Proposal> ProposeSymbolTable(const EncodeRequest& request);
std::unique_ptr<Decoder> OpenSymbolTable(SectionReader& in, Type type, size_t rows);

std::optional<Proposal> ProposePlain(const EncodeRequest& request);
std::unique_ptr<Decoder> OpenPlain(SectionReader& in, Type type, size_t rows);

struct Codec {
  Encoding encoding;
  std::optional<Proposal> (*propose)(const EncodeRequest& request);
  std::unique_ptr<Decoder> (*open)(SectionReader& in, Type type, size_t rows);
};

// In the order in which they are tried: those that are cheap to try set the size to beat.
inline constexpr Codec kCodecs[] = {
    {Encoding::kConstant, ProposeConstant, OpenConstant},
    {Encoding::kPlain, ProposePlain, OpenPlain},
    {Encoding::kFrameOfReference, ProposeFrameOfReference, OpenFrameOfReference},
    {Encoding::kScaledDouble, ProposeScaledDouble, OpenScaledDouble},
    {Encoding::kDictionary, ProposeDictionary, OpenDictionary},
    {Encoding::kSymbolTable, ProposeSymbolTable, OpenSymbolTable},
};

// kRunLength is a frame of reference whose codes are laid out as runs. Null for an unknown number.
const Codec* FindCodec(Encoding encoding);

// Calls `visit(row)` for each row in [begin, end) that is not NULL.
template <typename Visitor>
void ForEachValue(const Column& column, size_t begin, size_t end, Visitor visit) {
  if (column.may_have_nulls()) {
    for (size_t row = begin; row < end; ++row) {
      if (!column.IsNull(row)) visit(row);
    }
  } else {
    for (size_t row = begin; row < end; ++row) visit(row);
  }
}

template <typename Visitor>
void ForEachValue(const Column& column, Visitor visit) {
  ForEachValue(column, 0, column.size(), visit);
}

}  // namespace drumlin
