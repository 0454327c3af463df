// Searches over symbol codes: they sieve out rows by their codes, so that few are left to decode.
//
// Wherever a piece of a LIKE pattern occurs, each of its bytes comes from some symbol, and that
// symbol agrees with the piece on all that they overlap. For the `q` of "request", the symbols "q",
// "requ" and "quests " qualify, and "quick" does not. A row with none of them cannot match.
#include <algorithm>

#include "core/prefetch.h"
#include "kernels/codecs/symbol_text.h"
#include "kernels/codecs/symbol_trainer.h"

namespace drumlin {
namespace {

// Trying a sieve on a block costs about as much as decoding a tenth of it.
constexpr size_t kMaxTriedSieves = 24;
constexpr size_t kLeastDropsPerBlock = 24;
// Choosing the sieves costs as much as decoding several blocks.
constexpr size_t kLeastBlocksToSieve = 8;

// The codes that can give byte `place` of `piece`.
ByteSet CodesGiving(const SymbolText& text, std::string_view piece, size_t place) {
  ByteSet codes;
  for (size_t code = 0; code < kSymbolCount; ++code) {
    const std::string_view symbol = text.Symbol(code);
    for (size_t at = 0; at < symbol.size(); ++at) {
      if (symbol[at] != piece[place]) continue;
      const size_t before = std::min(at, place);
      const size_t overlap = before + std::min(symbol.size() - at, piece.size() - place);
      if (symbol.substr(at - before, overlap) == piece.substr(place - before, overlap)) {
        codes.Add(static_cast<uint8_t>(code));
      }
    }
  }
  return codes;
}

class SymbolSearch final : public BlockSearch {
 public:
  SymbolSearch(const SymbolText& text, std::span<const std::string> pieces)
      : text_(text), pieces_(pieces), chosen_(BlockCount(text.rows()) < kLeastBlocksToSieve) {}

  void Keep(size_t block, Mask& rows) override {
    uint32_t offsets[kBlockRows + 1];
    const TextBlock codes = text_.Codes(block, offsets);
    marks_.resize(offsets[codes.rows] / 64 + 2);
    if (!std::exchange(chosen_, true)) ChooseSieves(codes);
    for (const ByteSet& sieve : sieves_) {
      if (CountRows(rows) > kLeastDropsPerBlock) KeepHolding(codes, sieve, marks_.data(), rows);
    }
    if (!rows.Any()) return;
    selection_.Reset(rows, codes.rows);
    selection_.Compact();
    Mask matches = Mask::FirstRows(selection_.count());
    KeepMatching(text_.Expand(codes, selection_, room_), pieces_, matches);
    rows = selection_.RowsOf(matches);
  }

 private:
  // Takes the sieve that drops the most rows of `sample`, again and again, while that pays.
  void ChooseSieves(const TextBlock& sample) {
    struct Trial {
      Mask kept;
      ByteSet sieve;
    };
    Mask left = Mask::FirstRows(sample.rows);
    std::vector<Trial> trials;
    const size_t empty_pieces = std::ranges::count(pieces_, "");
    const size_t places_per_piece =
        kMaxTriedSieves / std::max<size_t>(pieces_.size() - empty_pieces, 1);
    for (const std::string& piece : pieces_) {
      const size_t places = std::min(piece.size(), places_per_piece);
      for (size_t i = 0; i < places; ++i) {
        trials.push_back({left, CodesGiving(text_, piece, i * piece.size() / places)});
        KeepHolding(sample, trials.back().sieve, marks_.data(), trials.back().kept);
      }
    }
    const auto drops = [&left](const Trial& trial) { return CountRows(left - trial.kept); };
    while (!trials.empty()) {
      const Trial& best = *std::ranges::max_element(trials, {}, drops);
      if (drops(best) < kLeastDropsPerBlock + CountRows(left) / 8) break;
      sieves_.push_back(best.sieve);
      left &= best.kept;
    }
  }

  Selection selection_;
  VectorBuffer room_;
  const SymbolText& text_;
  std::span<const std::string> pieces_;
  bool chosen_;
  std::vector<ByteSet> sieves_;
  std::vector<uint64_t> marks_;
};

class FirstSymbolSieve final : public BlockSearch {
 public:
  FirstSymbolSieve(const SymbolText& text, const StartTest& may_pass) : text_(text) {
    for (size_t code = 0; code < kSymbolCount; ++code)
      passes_[code] = may_pass(text.Symbol(code)) ? 1 : 0;
  }

  void Keep(size_t block, Mask& rows) override {
    constexpr size_t kPrefetchBytes = 4096;
    uint32_t offsets[kBlockRows + 1];
    const TextBlock codes = text_.Codes(block, offsets);
    alignas(Buffer::kAlignment) uint32_t passes[kBlockRows];
    for (size_t row = 0; row < codes.rows; ++row) {
      const char* first = codes.bytes + offsets[row];
      PrefetchAhead(first, kPrefetchBytes);
      // An empty string has no first symbol, and is kept.
      passes[row] = passes_[static_cast<uint8_t>(*first)] |
                    static_cast<uint32_t>(offsets[row] == offsets[row + 1]);
    }
    KeepInRange(passes, 1, 0, codes.rows, rows);
  }

 private:
  const SymbolText& text_;
  std::array<uint8_t, kSymbolCount> passes_{};
};

}  // namespace

std::unique_ptr<BlockSearch> NewFirstSymbolSieve(const SymbolText& text,
                                                 const StartTest& may_pass) {
  return std::make_unique<FirstSymbolSieve>(text, may_pass);
}

std::unique_ptr<BlockSearch> NewSymbolSearch(const SymbolText& text,
                                             std::span<const std::string> pieces) {
  return std::make_unique<SymbolSearch>(text, pieces);
}

}  // namespace drumlin
