#include "layout/model/value_axis.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <optional>
#include <utility>

#include "kernels/hash.h"
#include "storage/batch_codec.h"

namespace drumlin {
namespace {

constexpr int kValueBits = 48;
constexpr uint64_t kNoiseMask = ~uint64_t{0} >> kValueBits;
constexpr uint64_t kNullWord = ~kNoiseMask;
constexpr uint64_t kSignBit = uint64_t{1} << 63;
constexpr uint64_t kLastWord = kNullWord - kNoiseMask - 1;
// The made-up rows that the slices are quantiles of.
constexpr size_t kPoints = kSlices * 64;

// A number's word is the top of a double, which suits any range and is finest near the origin.
uint64_t WordOfNumber(double number) {
  const auto bits = std::bit_cast<int64_t>(number);
  return (bits ^ ((bits >> 63) | kSignBit)) & ~kNoiseMask;
}

double NumberOfWord(uint64_t word) {
  return FromOrderedBits(static_cast<int64_t>(word ^ kSignBit));
}

uint64_t WordOfString(std::string_view text, std::string_view prefix) {
  if (!prefix.empty()) {
    if (!text.starts_with(prefix)) return text < prefix ? 0 : kLastWord;
    text.remove_prefix(prefix.size());
  }
  // Loads that overlap take the first bytes with no loop, and read none past the end.
  const size_t size = std::min<size_t>(text.size(), 8);
  const auto load = [&]<typename T>(T part, size_t at) {
    std::memcpy(&part, text.data() + at, sizeof part);
    return uint64_t{part} << 8 * at;
  };
  uint64_t bytes = 0;
  if (size >= 4) {
    bytes = load(uint32_t{}, 0) | load(uint32_t{}, size - 4);
  } else if (size > 0) {
    bytes = load(uint8_t{}, 0) | load(uint8_t{}, size / 2) | load(uint8_t{}, size - 1);
  }
  return std::min(__builtin_bswap64(bytes) & ~kNoiseMask, kLastWord);
}

template <typename T>
uint64_t WordOf(T value, Int128 origin, std::string_view prefix) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return WordOfString(value, prefix);
  } else if constexpr (std::is_same_v<T, double>) {
    return WordOfNumber(Canonical(value));
  } else {
    T offset;
    if (__builtin_sub_overflow(value, static_cast<T>(origin), &offset)) [[unlikely]] {
      return WordOfNumber(static_cast<double>(value) - static_cast<double>(origin));
    }
    return WordOfNumber(static_cast<double>(offset));
  }
}

// The word that lies `share` of the way between two.
uint64_t Between(uint64_t low, uint64_t high, double share, bool is_string) {
  const double width = NumberOfWord(high) - NumberOfWord(low);
  if (!is_string && std::isfinite(width)) return WordOfNumber(NumberOfWord(low) + share * width);
  return (low + static_cast<uint64_t>(share * static_cast<double>(high - low))) & ~kNoiseMask;
}

}  // namespace

uint64_t ValueAxis::WordAt(const Column& column, size_t row) const {
  return VisitLane(column.type().lane(), [&]<typename T>(T) {
    return WordOf(column.values<T>()[row], origin_, prefix_);
  });
}

void ValueAxis::FindOrigin(const Column& pilot, const ColumnZones* zones) {
  std::optional<std::string_view> shared;
  const auto visit = [&](const Column& column) {
    VisitLane(column.type().lane(), [&]<typename T>(T) {
      for (size_t row = 0; row < column.size(); ++row) {
        if (column.IsNull(row)) continue;
        const T value = column.values<T>()[row];
        if constexpr (std::is_same_v<T, std::string_view>) {
          const std::string_view known = shared.value_or(value);
          shared = known.substr(0, std::ranges::mismatch(known, value).in1 - known.begin());
        } else if constexpr (!std::is_same_v<T, double>) {
          origin_ = value;
        }
      }
    });
  };
  if (zones != nullptr) {
    visit(zones->min);
    visit(zones->max);
  }
  visit(pilot);
  prefix_ = shared.value_or("");
}

ValueAxis::ValueAxis(const Column& pilot, const ColumnZones* zones,
                     std::span<const uint64_t> zone_rows)
    : may_have_nulls_(zones == nullptr || pilot.CountNulls() > 0 ||
                      std::reduce(zones->null_counts.begin(), zones->null_counts.end()) > 0) {
  FindOrigin(pilot, zones);
  std::vector<uint64_t> seen;
  for (size_t row = 0; row < pilot.size(); ++row) {
    if (!pilot.IsNull(row)) seen.push_back(WordAt(pilot, row));
  }
  std::ranges::sort(seen);

  const auto make_up_row = [&](size_t zone, uint64_t draw) {
    const double share = static_cast<double>(MixBits(draw) >> 11) * 0x1p-53;
    const double nulls = zones == nullptr ? 1 - static_cast<double>(seen.size()) / pilot.size()
                                          : 1.0 * zones->null_counts[zone] / zone_rows[zone];
    if (static_cast<double>(draw & kNoiseMask) < nulls * (kNoiseMask + 1)) return kNullWord;
    std::span<const uint64_t> within = seen;
    if (zones != nullptr && !zones->min.IsNull(zone) && !zones->max.IsNull(zone)) {
      const uint64_t low = WordAt(zones->min, zone);
      const uint64_t high = WordAt(zones->max, zone);
      const auto first = std::ranges::lower_bound(within, low);
      within = {first, std::upper_bound(first, within.end(), high)};
      if (within.size() * 2 <= seen.size() && low <= high) {
        return Between(low, high, share, pilot.type().IsString());
      }
    }
    return within.empty() ? kNullWord : within[static_cast<size_t>(share * within.size())];
  };

  const uint64_t rows = std::reduce(zone_rows.begin(), zone_rows.end());
  std::vector<uint64_t> points(kPoints);
  size_t zone = 0;
  uint64_t zone_end = zone_rows[0];
  for (size_t point = 0; point < kPoints; ++point) {
    while (zone_end <= rows * point / kPoints) zone_end += zone_rows[++zone];
    const uint64_t draw = MixBits(point + 1);
    points[point] = make_up_row(zone, draw) | draw >> kValueBits;
  }
  std::ranges::sort(points);
  for (size_t node = 1; node < kSlices; ++node) {
    const size_t level = std::bit_floor(node);
    tree_[node] = points[(2 * (node - level) + 1) * kPoints / (2 * level)];
  }
}

ValueAxis::ValueAxis(WireReader& in)
    : may_have_nulls_(in.Fixed<bool>()),
      origin_(in.Fixed<Int128>()),
      prefix_(ReadText(in)),
      tree_(in.Fixed<decltype(tree_)>()) {}

void ValueAxis::Put(Buffer& out) const {
  PutFixed(may_have_nulls_, out);
  PutFixed(origin_, out);
  PutText(prefix_, out);
  PutFixed(tree_, out);
}

void ValueAxis::Words(const Column& column, size_t begin, std::span<const uint64_t> noise,
                      uint64_t* words) const {
  VisitLane(column.type().lane(), [&]<typename T>(T) {
    const T* values = column.values<T>() + begin;
    const Int128 origin = origin_;
    const std::string_view prefix = prefix_;
    const auto set = [&](size_t i) {
      words[i] = WordOf(values[i], origin, prefix) | noise[i] >> kValueBits;
    };
    if (!column.may_have_nulls()) {
      for (size_t i = 0; i < noise.size(); ++i) set(i);
      return;
    }
    for (size_t i = 0; i < noise.size(); ++i) words[i] = kNullWord | noise[i] >> kValueBits;
    (Mask::FirstRows(noise.size()) & column.validity()[begin / kBlockRows]).ForEach(set);
  });
}

// Several searches go down the tree together, since each step waits for a load.
void ValueAxis::Slices(std::span<const uint64_t> words, uint8_t* slices) const {
  constexpr size_t kTogether = 8;
  const uint64_t* tree = tree_.data();
  const auto search = [&]<size_t... kLane>(size_t first, std::index_sequence<kLane...>) {
    std::array<size_t, sizeof...(kLane)> nodes = {(kLane * 0 + 1)...};
    for (size_t level = 1; level < kSlices; level *= 2) {
      ((nodes[kLane] += nodes[kLane] + size_t{tree[nodes[kLane]] < words[first + kLane]}), ...);
    }
    ((slices[first + kLane] = static_cast<uint8_t>(nodes[kLane] - kSlices)), ...);
  };
  size_t row = 0;
  for (; row + kTogether <= words.size(); row += kTogether) {
    search(row, std::make_index_sequence<kTogether>());
  }
  for (; row < words.size(); ++row) search(row, std::make_index_sequence<1>());
}

}  // namespace drumlin
