// Free text as one-byte codes for frequent substrings. Each row decodes alone.
#include <algorithm>

#include "kernels/codecs/codec.h"
#include "kernels/codecs/symbol_text.h"
#include "kernels/codecs/symbol_trainer.h"
#include "kernels/codecs/value_list.h"

namespace drumlin {
namespace {

constexpr size_t kTableBytes = kSymbolCount * (kMaxSymbolBytes + 1);
// Plain text is searched in place and a dictionary is filtered by code, so this must save clearly.
constexpr double kLeastSaving = 0.25;
// Few texts shrink further than this, so a smaller size to beat spares the training.
constexpr size_t kBestRatio = 4;

void Write(const Column& column, const SymbolTrainer& trainer, size_t text_bytes,
           SectionWriter& out) {
  const std::vector<Symbol>& symbols = trainer.symbols();
  auto* bytes = out.Add<uint64_t>(kSymbolCount);
  for (size_t code = 0; code < symbols.size(); ++code) bytes[code] = symbols[code].bytes;
  auto* sizes = out.Add<uint8_t>(kSymbolCount);
  for (size_t code = 0; code < symbols.size(); ++code) sizes[code] = symbols[code].size;

  Buffer codes(text_bytes);
  std::vector<uint32_t> counts(column.size());
  std::vector<uint32_t> starts;
  size_t total = 0;
  for (size_t first = 0; first < column.size(); first += kBlockRows) {
    starts.push_back(total);
    total += trainer.EncodeBlock(column.View(first / kBlockRows),
                                 std::min(kBlockRows, column.size() - first), codes.data() + total,
                                 &counts[first]);
  }
  starts.push_back(total);

  const CodeStreamWriter count_writer(
      column.size(), {},
      [&](size_t first, size_t rows, uint64_t* to) { std::copy_n(&counts[first], rows, to); });
  count_writer.Write(count_writer.BestLayout(), out);
  out.AddArray<uint32_t>(starts);
  out.AddArray(codes.bytes().first(total));
}

class SymbolDecoder final : public Decoder {
 public:
  SymbolDecoder(SectionReader& in, Type type, size_t rows) : text_(in, type, rows) {}

  Vector Decode(size_t block, const Selection& selection, VectorBuffer& out) const override {
    uint32_t offsets[kBlockRows + 1];
    const TextBlock text = text_.Expand(text_.Codes(block, offsets), selection, out);
    auto* views = out.values<std::string_view>();
    const bool in_place = !selection.compacted() && text.rows < selection.block_rows();
    const uint16_t* rows = in_place ? selection.positions().data() : nullptr;
    for (size_t i = 0; i < text.rows; ++i) {
      views[in_place ? rows[i] : i] = {text.bytes + text.offsets[i],
                                       text.offsets[i + 1] - text.offsets[i]};
    }
    return {.data = views, .lane = Lane::kString};
  }

  Vector Pick(std::span<const uint32_t> rows, VectorBuffer& out) const override {
    uint32_t offsets[kBlockRows + 1];
    Selection all;
    all.Reset(Mask::FirstRows(rows.size()), rows.size());
    const TextBlock text =
        text_.Expand(text_.PickCodes(rows, out.inner().inner().text(), offsets), all, out);
    auto* views = out.values<std::string_view>();
    for (size_t i = 0; i < text.rows; ++i) {
      views[i] = {text.bytes + text.offsets[i], text.offsets[i + 1] - text.offsets[i]};
    }
    return {.data = views, .lane = Lane::kString};
  }

  std::unique_ptr<BlockSearch> Search(std::span<const std::string> pieces) const override {
    return NewSymbolSearch(text_, pieces);
  }

  std::unique_ptr<BlockSearch> SieveByStart(const StartTest& may_pass) const override {
    return NewFirstSymbolSieve(text_, may_pass);
  }

 private:
  SymbolText text_;
};

}  // namespace

std::optional<Proposal> ProposeSymbolTable(const EncodeRequest& request) {
  const Column& column = request.column;
  if (!column.type().IsString()) return std::nullopt;
  const size_t overhead = kTableBytes + column.size();
  if (!request.IsBeatenBy(overhead, kLeastSaving)) return std::nullopt;
  const size_t text_bytes = ValueListBytes(column) - (column.size() + 1) * sizeof(uint32_t);
  if (!request.IsBeatenBy(overhead + text_bytes / kBestRatio, kLeastSaving)) return std::nullopt;
  auto trainer = std::make_shared<const SymbolTrainer>(column);
  const size_t bytes =
      overhead + static_cast<size_t>(trainer->ratio() * static_cast<double>(text_bytes));
  if (!request.IsBeatenBy(bytes, kLeastSaving)) return std::nullopt;
  return Proposal{Encoding::kSymbolTable, bytes,
                  [&column, trainer, text_bytes](SectionWriter& out) {
                    Write(column, *trainer, text_bytes, out);
                  }};
}

std::unique_ptr<Decoder> OpenSymbolTable(SectionReader& in, Type type, size_t rows) {
  return std::make_unique<SymbolDecoder>(in, type, rows);
}

}  // namespace drumlin
