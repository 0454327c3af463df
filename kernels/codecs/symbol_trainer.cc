#include "kernels/codecs/symbol_trainer.h"

#include <algorithm>
#include <map>

#include "kernels/codecs/codec.h"
#include "kernels/hash.h"

namespace drumlin {
namespace {

constexpr size_t kSampleBytes = size_t{32} << 10;
// Of one string, so that a few long ones do not make the whole sample.
constexpr size_t kSamplePieceBytes = 512;
// Symbols can double in size each round, and the last rounds settle which ones pay.
constexpr int kRounds = 6;

// Each match waits for the one before it, so this many stretches of text are encoded side by side.
constexpr size_t kStreams = 4;
// Of the strings that are copied end to end for that. Their scratch fits the L1 cache.
constexpr size_t kStreamedBytes = 6 << 10;

uint64_t FirstBytes(size_t count) { return UINT64_MAX >> (64 - 8 * count); }

uint16_t MatchOf(size_t code, size_t size) { return static_cast<uint16_t>(code | size << 8); }

std::vector<std::string_view> TakeSample(const Column& column) {
  std::vector<std::string_view> sample;
  size_t bytes = 0;
  for (size_t draw = 0; draw < column.size() && bytes < kSampleBytes; ++draw) {
    const size_t row = MixBits(draw) % column.size();
    if (column.IsNull(row)) continue;
    const std::string_view text = column.values<std::string_view>()[row];
    const size_t spare = text.size() - std::min(text.size(), kSamplePieceBytes);
    sample.push_back(text.substr(MixBits(~draw) % (spare + 1), kSamplePieceBytes));
    bytes += sample.back().size();
  }
  return sample;
}

Symbol Join(Symbol first, Symbol second) {
  return {first.bytes | second.bytes << (8 * first.size),
          static_cast<uint8_t>(std::min<size_t>(first.size + second.size, kMaxSymbolBytes))};
}

}  // namespace

SymbolTrainer::SymbolTrainer(const Column& column) : by_two_bytes_(size_t{1} << 16) {
  std::array<bool, 256> present{};
  ForEachValue(column, [&](size_t row) {
    const std::string_view text = column.values<std::string_view>()[row];
    size_t at = 0;
    const auto add = [&](size_t place) { present[static_cast<uint8_t>(text[place])] = true; };
    if (text.size() < kMaxSymbolBytes) {
      for (; at < text.size(); ++at) add(at);
      return;
    }
    // Whole words, of which the last overlaps the one before it.
    for (; at < text.size(); at += kMaxSymbolBytes) {
      const size_t first = std::min(at, text.size() - kMaxSymbolBytes);
      for (size_t i = 0; i < kMaxSymbolBytes; ++i) add(first + i);
    }
  });
  const std::vector<std::string_view> sample = TakeSample(column);
  Reset(present);
  for (int round = 0; round < kRounds; ++round) {
    const std::vector<Symbol> candidates = RankCandidates(sample);
    Reset(present);
    for (size_t i = 0; i < candidates.size() && symbols_.size() < kSymbolCount; ++i) {
      Add(candidates[i]);
    }
  }
}

size_t SymbolTrainer::SlotOf(uint64_t bytes) {
  constexpr uint32_t kSpread = 0x9E3779B1;
  return (static_cast<uint32_t>(bytes << 8) * kSpread) >> (32 - kLongSlotBits);
}

void SymbolTrainer::Reset(const std::array<bool, 256>& present) {
  symbols_.clear();
  for (size_t byte = 0; byte < present.size(); ++byte) {
    if (!present[byte]) continue;
    by_one_byte_[byte] = MatchOf(symbols_.size(), 1);
    symbols_.push_back({byte, 1});
  }
  for (size_t second = 0; second < 256; ++second) {
    std::ranges::copy(by_one_byte_, by_two_bytes_.data() + second * 256);
  }
  long_slots_.assign(size_t{1} << kLongSlotBits, {});
}

void SymbolTrainer::Add(Symbol symbol) {
  const uint16_t match = MatchOf(symbols_.size(), symbol.size);
  if (symbol.size == 2) {
    by_two_bytes_[symbol.bytes] = match;
  } else {
    LongSlot& slot = long_slots_[SlotOf(symbol.bytes)];
    if (slot.mask != 0) return;
    slot = {symbol.bytes, FirstBytes(symbol.size), match};
  }
  symbols_.push_back(symbol);
}

// The longest symbol that starts `window`, of whose bytes `remaining` belong to the string.
inline uint16_t SymbolTrainer::Match(uint64_t window, size_t remaining) const {
  const LongSlot& slot = long_slots_[SlotOf(window)];
  const uint16_t one = by_one_byte_[window & 0xFF];
  const uint16_t two = by_two_bytes_[window & 0xFFFF];
  const uint16_t shorter = one ^ ((one ^ two) & -static_cast<uint16_t>(remaining > 1));
  // Arithmetic, since a branch here would mispredict on every third symbol.
  const uint16_t use_long =
      -static_cast<uint16_t>(static_cast<int>((window & slot.mask) == slot.bytes) &
                             static_cast<int>(static_cast<size_t>(slot.match >> 8) <= remaining));
  return shorter ^ ((shorter ^ slot.match) & use_long);
}

size_t SymbolTrainer::Encode(std::string_view text, uint8_t* codes) const {
  uint8_t* next = codes;
  const size_t size = text.size();
  size_t at = 0;
  // The last bytes come from one load that ends with the string, so nothing past it is read.
  uint64_t tail = 0;
  const size_t tail_start = size - std::min(size, kMaxSymbolBytes);
  if (size >= kMaxSymbolBytes) {
    std::memcpy(&tail, text.data() + tail_start, kMaxSymbolBytes);
  } else if (size > 0) {
    std::memcpy(&tail, text.data(), size);
  }
  while (at < tail_start) {
    uint64_t window = 0;
    std::memcpy(&window, text.data() + at, kMaxSymbolBytes);
    const uint16_t match = Match(window, kMaxSymbolBytes);
    *next++ = static_cast<uint8_t>(match);
    at += match >> 8;
  }
  while (at < size) {
    const uint16_t match = Match(tail >> (8 * (at - tail_start)), size - at);
    *next++ = static_cast<uint8_t>(match);
    at += match >> 8;
  }
  return next - codes;
}

// One loop that ignores where strings end, but for a byte at each place that says how much of its
// string is left. A loop for each string would end in a mispredicted branch.
size_t SymbolTrainer::EncodeInStreams(std::span<const std::string_view> strings, uint8_t* codes,
                                      uint32_t* counts) const {
  constexpr uint8_t kCountdown[kMaxSymbolBytes] = {8, 7, 6, 5, 4, 3, 2, 1};
  struct {
    uint8_t text[kStreamedBytes + kMaxSymbolBytes];
    uint8_t left[kMaxSymbolBytes + kStreamedBytes];  // Starts before the text does.
    uint8_t codes[kStreamedBytes];
    uint16_t code_ends[kStreamedBytes + 1];  // By the place in the text where a symbol ends.
  } scratch;
  uint16_t starts[kBlockRows + 1];
  size_t bytes = 0;
  for (size_t i = 0; i < strings.size(); ++i) {
    starts[i] = bytes;
    if (!strings[i].empty())
      std::memcpy(scratch.text + bytes, strings[i].data(), strings[i].size());
    bytes += strings[i].size();
  }
  starts[strings.size()] = bytes;
  std::memset(scratch.text + bytes, 0, kMaxSymbolBytes);
  std::memset(scratch.left + kMaxSymbolBytes, kMaxSymbolBytes, bytes);
  // Backwards, since a short string's countdown reaches into those before it.
  for (size_t i = strings.size(); i > 0; --i) {
    std::memcpy(scratch.left + starts[i], kCountdown, kMaxSymbolBytes);
  }

  // Each stream has whole strings, and its codes start where its text does.
  size_t first_string[kStreams + 1] = {};
  size_t at[kStreams];
  size_t end[kStreams];
  size_t next[kStreams];
  for (size_t s = 0; s < kStreams; ++s) {
    const uint16_t* last =
        std::lower_bound(starts, starts + strings.size(), bytes * (s + 1) / kStreams);
    first_string[s + 1] = s + 1 == kStreams ? strings.size() : last - starts;
    at[s] = next[s] = starts[first_string[s]];
    end[s] = starts[first_string[s + 1]];
  }
  const auto step = [&](size_t s) {
    uint64_t window = 0;
    std::memcpy(&window, scratch.text + at[s], kMaxSymbolBytes);
    const uint16_t match = Match(window, scratch.left[kMaxSymbolBytes + at[s]]);
    scratch.codes[next[s]++] = static_cast<uint8_t>(match);
    at[s] += match >> 8;
    scratch.code_ends[at[s]] = next[s];
  };
  static_assert(kStreams == 4);
  while (at[0] < end[0] && at[1] < end[1] && at[2] < end[2] && at[3] < end[3]) {
    step(0);
    step(1);
    step(2);
    step(3);
  }
  size_t total = 0;
#pragma GCC unroll 4
  for (size_t s = 0; s < kStreams; ++s) {
    while (at[s] < end[s]) step(s);
    const size_t begin = starts[first_string[s]];
    size_t done = begin;
    for (size_t i = first_string[s]; i < first_string[s + 1]; ++i) {
      counts[i] = strings[i].empty() ? 0 : scratch.code_ends[starts[i + 1]] - done;
      done += counts[i];
    }
    std::copy_n(scratch.codes + begin, done - begin, codes + total);
    total += done - begin;
  }
  return total;
}

size_t SymbolTrainer::EncodeBlock(const Vector& strings, size_t rows, uint8_t* codes,
                                  uint32_t* counts) const {
  std::string_view texts[kBlockRows];
  for (size_t row = 0; row < rows; ++row) {
    if (!strings.IsNull(row)) texts[row] = strings.As<std::string_view>()[row];
  }
  size_t total = 0;
  for (size_t begin = 0, end = 0; begin < rows; begin = end) {
    for (size_t bytes = 0; end < rows && bytes + texts[end].size() <= kStreamedBytes; ++end) {
      bytes += texts[end].size();
    }
    if (end > begin) {
      total += EncodeInStreams({texts + begin, end - begin}, codes + total, counts + begin);
    } else {
      counts[end++] = Encode(texts[begin], codes + total);
      total += counts[begin];
    }
  }
  return total;
}

// Today's symbols, and each join of two that follow each other, by the text that they would cover.
std::vector<Symbol> SymbolTrainer::RankCandidates(std::span<const std::string_view> sample) {
  std::array<uint32_t, kSymbolCount> uses{};
  std::vector<uint16_t> pairs;
  size_t text_bytes = 0;
  size_t code_count = 0;
  for (const std::string_view text : sample) {
    uint8_t codes[kSamplePieceBytes];
    const size_t count = Encode(text, codes);
    for (size_t i = 0; i < count; ++i) {
      ++uses[codes[i]];
      if (i > 0) pairs.push_back(static_cast<uint16_t>(codes[i - 1] << 8 | codes[i]));
    }
    text_bytes += text.size();
    code_count += count;
  }
  if (text_bytes > 0) ratio_ = static_cast<double>(code_count) / static_cast<double>(text_bytes);

  std::map<std::pair<uint64_t, uint8_t>, size_t> gains;
  const auto credit = [&gains](Symbol symbol, size_t count) {
    if (symbol.size > 1 && count > 1) gains[{symbol.bytes, symbol.size}] += count * symbol.size;
  };
  for (size_t code = 0; code < symbols_.size(); ++code) credit(symbols_[code], uses[code]);
  std::vector<uint16_t> pair_uses(kSymbolCount * kSymbolCount);
  for (const uint16_t pair : pairs) ++pair_uses[pair];
  for (const uint16_t pair : pairs) {
    const Symbol first = symbols_[pair >> 8];
    if (first.size == kMaxSymbolBytes) continue;
    credit(Join(first, symbols_[pair & 0xFF]), std::exchange(pair_uses[pair], 0));
  }

  std::vector<std::pair<size_t, Symbol>> ranked;
  ranked.reserve(gains.size());
  for (const auto& [symbol, gain] : gains)
    ranked.emplace_back(gain, Symbol{symbol.first, symbol.second});
  std::ranges::stable_sort(ranked, [](const auto& a, const auto& b) { return a.first > b.first; });
  std::vector<Symbol> candidates;
  candidates.reserve(ranked.size());
  for (const auto& [gain, symbol] : ranked) candidates.push_back(symbol);
  return candidates;
}

}  // namespace drumlin
