#include "cuda/check/chunk_writer.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>
#include <stdexcept>

#include "core/mask.h"
#include "core/ordering.h"

namespace drumlin::gpu::check {
namespace {

constexpr size_t kLanes = 32;
constexpr size_t kSectionAlignment = 64;

void Need(bool holds, const char* what) {
  if (!holds) throw std::logic_error(std::string("a chunk cannot be written: ") + what);
}

class Writer {
 public:
  Writer(Sample& sample, const Scheme& scheme)
      : values_(sample.values),
        codes_(sample.codes),
        layout_(sample.chunk.layout),
        scheme_(scheme) {}

  std::vector<uint8_t> Write() {
    WriteHeader();
    switch (layout_.encoding) {
      case Encoding::kConstant:
      case Encoding::kDictionary:
        WriteDictionary();
        break;
      case Encoding::kFrameOfReference:
        WriteFrame(values_, CodeLayout::kPacked);
        break;
      case Encoding::kRunLength:
        WriteFrame(values_, CodeLayout::kRuns);
        break;
      case Encoding::kScaledDouble:
        WriteScaled();
        break;
      case Encoding::kPlain:
        WritePlain();
        break;
      case Encoding::kSymbolTable:
        Need(false, "no device reads free text");
    }
    return std::move(bytes_);
  }

 private:
  // Returns where they start.
  template <typename T>
  size_t Put(const std::vector<T>& values, size_t alignment = sizeof(T)) {
    const size_t start = (bytes_.size() + alignment - 1) / alignment * alignment;
    bytes_.resize(start + values.size() * sizeof(T));
    if (!values.empty()) std::memcpy(&bytes_[start], values.data(), values.size() * sizeof(T));
    return start;
  }

  template <typename T>
  void PutOne(T value) {
    Put(std::vector<T>{value});
  }

  template <typename Stored, typename T>
  size_t PutAs(const std::vector<Datum>& values, T Datum::* number) {
    std::vector<Stored> stored;
    stored.reserve(values.size());
    for (const Datum& value : values) stored.push_back(static_cast<Stored>(value.*number));
    return Put(stored);
  }

  size_t PutList(const std::vector<Datum>& values) {
    switch (scheme_.stored_as) {
      case StoredAs::kInt64:
        return PutAs<int64_t>(values, &Datum::integer);
      case StoredAs::kInt128:
        return PutAs<Int128>(values, &Datum::integer);
      case StoredAs::kFloat:
        return PutAs<float>(values, &Datum::floating);
      case StoredAs::kDouble:
        return PutAs<double>(values, &Datum::floating);
      case StoredAs::kString:
        break;
    }
    std::vector<uint32_t> offsets{0};
    std::string text;
    for (const Datum& value : values) {
      if (!value.is_null) text += StringOf(value.integer);
      offsets.push_back(text.size());
    }
    Put(offsets);
    return Put(std::vector<char>(text.begin(), text.end()));
  }

  size_t PutCodes(const std::vector<uint64_t>& codes) {
    return layout_.codes.wide ? Put(codes) : Put(std::vector<uint32_t>(codes.begin(), codes.end()));
  }

  size_t rows() const { return values_.size(); }
  size_t BlockEnd(size_t first) const { return std::min(first + kBlockRows, rows()); }

  // Equal only for the same bits, as a dictionary's entries are.
  bool Before(const Datum& a, const Datum& b) const {
    if (!scheme_.is_double()) return a.integer < b.integer;
    const auto key = [](double v) { return std::pair(OrderedBits(v), std::bit_cast<int64_t>(v)); };
    return key(a.floating) < key(b.floating);
  }

  void WriteHeader() {
    const size_t nulls = std::ranges::count_if(values_, &Datum::is_null);
    const bool all_null = nulls == rows();
    layout_.encoding =
        all_null && scheme_.encoding != Encoding::kPlain ? Encoding::kConstant : scheme_.encoding;
    layout_.stored_as = scheme_.stored_as;
    layout_.rows = rows();
    if (nulls > 0) layout_.nulls = all_null ? NullRows::kAll : NullRows::kSome;
    PutOne(ChunkHeader{layout_.encoding, layout_.nulls, 0, layout_.rows});
    if (layout_.nulls != NullRows::kSome) return;
    std::vector<uint8_t> validity((rows() + kBlockRows - 1) / kBlockRows * kBlockRows / 8, 0xFF);
    for (size_t row = 0; row < rows(); ++row) {
      if (values_[row].is_null) validity[row / 8] &= ~(1 << (row % 8));
    }
    layout_.validity_at = Put(validity, kSectionAlignment);
  }

  void WritePlain() {
    Need(scheme_.stored_as != StoredAs::kString, "no device reads plain strings");
    std::vector<Datum> bounds;
    for (size_t first = 0; first < rows(); first += kBlockRows) {
      Datum least = kNullDatum;
      Datum greatest = kNullDatum;
      for (size_t row = first; row < BlockEnd(first); ++row) {
        const Datum& value = values_[row];
        if (value.is_null) continue;
        if (least.is_null || Before(value, least)) least = value;
        if (greatest.is_null || Before(greatest, value)) greatest = value;
      }
      bounds.insert(bounds.end(), {least, greatest});
    }
    layout_.value_bounds_at = PutList(bounds);
    layout_.values_at = PutList(values_);
  }

  void WriteDictionary() {
    const auto before = [this](const Datum& a, const Datum& b) { return Before(a, b); };
    std::vector<Datum> entries = values_;
    std::erase_if(entries, [](const Datum& value) { return value.is_null; });
    std::sort(entries.begin(), entries.end(), before);
    entries.erase(std::unique(entries.begin(), entries.end(), std::not_fn(before)), entries.end());
    codes_.assign(rows(), 0);
    if (layout_.encoding == Encoding::kConstant) {
      Need(entries.size() <= 1, "a constant has one value");
      entries.resize(1, kNullDatum);
      layout_.values_at = PutList(entries);
      return;
    }
    for (size_t row = 0; row < rows(); ++row) {
      codes_[row] =
          std::lower_bound(entries.begin(), entries.end(), values_[row], before) - entries.begin();
    }
    PutOne<uint32_t>(entries.size());
    layout_.values_at = PutList(entries);
    WriteCodes(values_, scheme_.codes);
  }

  void WriteFrame(const std::vector<Datum>& integers, CodeLayout layout) {
    std::optional<Int128> base;
    for (const Datum& value : integers) {
      if (!value.is_null) base = std::min(base.value_or(value.integer), value.integer);
    }
    layout_.base = base.value_or(0);
    codes_.assign(rows(), 0);
    uint64_t step = 0;
    for (size_t row = 0; row < rows(); ++row) {
      if (integers[row].is_null) continue;
      const UInt128 offset = static_cast<UInt128>(integers[row].integer) - layout_.base;
      Need(offset <= UINT64_MAX, "a frame spans 64 bits");
      codes_[row] = static_cast<uint64_t>(offset);
      if (step != 1) step = std::gcd(step, codes_[row]);
    }
    layout_.step = std::max<uint64_t>(step, 1);
    for (uint64_t& code : codes_) code /= layout_.step;
    PutOne(layout_.base);
    PutOne(layout_.step);
    WriteCodes(integers, layout);
  }

  // NULL for an exception.
  Datum Scale(double value) const {
    const double product = std::round(value * layout_.divisor);
    if (!(std::abs(product) < 0x1p53)) return kNullDatum;
    const auto scaled = static_cast<int64_t>(product);
    double restored = static_cast<double>(scaled) / layout_.divisor;
    if (scheme_.stored_as == StoredAs::kFloat) restored = static_cast<float>(restored);
    const bool same = std::bit_cast<uint64_t>(restored) == std::bit_cast<uint64_t>(value);
    return same ? Integer(scaled) : kNullDatum;
  }

  void WriteScaled() {
    layout_.divisor = static_cast<double>(kPowersOfTen[scheme_.exponent]);
    std::vector<Datum> integers(rows(), kNullDatum);
    std::vector<uint32_t> starts;
    std::vector<uint16_t> places;
    std::vector<double> exceptions;
    for (size_t row = 0; row < rows(); ++row) {
      if (row % kBlockRows == 0) starts.push_back(places.size());
      if (values_[row].is_null) continue;
      integers[row] = Scale(values_[row].floating);
      if (!integers[row].is_null) continue;
      places.push_back(row % kBlockRows);
      exceptions.push_back(values_[row].floating);
    }
    starts.push_back(places.size());
    PutOne<uint8_t>(scheme_.exponent);
    layout_.exceptions = places.size();
    layout_.exception_starts_at = Put(starts);
    layout_.exception_rows_at = Put(places);
    layout_.exception_values_at = Put(exceptions);
    WriteFrame(integers, scheme_.codes);
    if (!places.empty()) codes_.clear();
  }

  // Gives each NULL row a neighbour's code, and returns each block's bounds.
  std::vector<uint64_t> SettleCodes(const std::vector<Datum>& values) {
    std::vector<uint64_t> bounds;
    for (size_t first = 0; first < rows(); first += kBlockRows) {
      const size_t end = BlockEnd(first);
      size_t lead = first;
      while (lead < end && values[lead].is_null) ++lead;
      uint64_t code = lead < end ? codes_[lead] : 0;
      for (size_t row = first; row < end; ++row) {
        if (values[row].is_null) codes_[row] = code;
        code = codes_[row];
      }
      const auto [low, high] = std::minmax_element(codes_.data() + first, codes_.data() + end);
      bounds.insert(bounds.end(), {*low, *high});
    }
    return bounds;
  }

  void WriteCodes(const std::vector<Datum>& values, CodeLayout layout) {
    const std::vector<uint64_t> bounds = SettleCodes(values);
    CodeStreamLayout& stream = layout_.codes;
    stream.layout = layout;
    stream.max_code = std::ranges::max(bounds);
    stream.wide = stream.max_code > UINT32_MAX;
    PutOne(layout);
    PutOne<uint8_t>(stream.wide ? 8 : 4);
    stream.bounds_at = PutCodes(bounds);
    if (layout == CodeLayout::kRuns) {
      WriteRuns();
    } else {
      WritePacked(bounds);
    }
  }

  void WriteRuns() {
    std::vector<uint32_t> starts{0};
    std::vector<uint64_t> codes;
    std::vector<uint16_t> ends;
    for (size_t first = 0; first < rows(); first += kBlockRows) {
      for (size_t end = first + 1; end <= BlockEnd(first); ++end) {
        if (end < BlockEnd(first) && codes_[end] == codes_[end - 1]) continue;
        codes.push_back(codes_[end - 1]);
        ends.push_back(end - first);
      }
      starts.push_back(ends.size());
    }
    layout_.codes.starts_at = Put(starts);
    layout_.codes.run_codes_at = PutCodes(codes);
    layout_.codes.run_ends_at = Put(ends);
  }

  void WritePacked(const std::vector<uint64_t>& bounds) {
    std::vector<uint32_t> starts{0};
    std::vector<uint32_t> words;
    for (size_t first = 0; first < rows(); first += kBlockRows) {
      const uint64_t low = bounds[first / kBlockRows * 2];
      const int width = std::bit_width(bounds[first / kBlockRows * 2 + 1] - low);
      for (int shift = 0; shift < width; shift += 32) {
        const size_t plane_width = std::min(width - shift, 32);
        const size_t plane = words.size();
        words.resize(plane + plane_width * kLanes);
        for (size_t i = 0; first + i < BlockEnd(first); ++i) {
          const size_t bit = i / kLanes * plane_width;
          const uint64_t bits = (((codes_[first + i] - low) >> shift) & UINT32_MAX) << (bit % 32);
          const size_t word = plane + bit / 32 * kLanes + i % kLanes;
          words[word] |= static_cast<uint32_t>(bits);
          if (bits > UINT32_MAX) words[word + kLanes] |= bits >> 32;
        }
      }
      starts.push_back(words.size() / kLanes);
    }
    layout_.codes.starts_at = Put(starts);
    layout_.codes.packed_at = Put(words, kSectionAlignment);
  }

  const std::vector<Datum>& values_;
  std::vector<uint64_t>& codes_;
  ChunkLayout& layout_;
  Scheme scheme_;
  std::vector<uint8_t> bytes_;
};

}  // namespace

std::string ToText(Int128 value) {
  std::string text;
  UInt128 rest = value < 0 ? -static_cast<UInt128>(value) : value;
  do {
    text += static_cast<char>('0' + rest % 10);
    rest /= 10;
  } while (rest > 0);
  if (value < 0) text += '-';
  return {text.rbegin(), text.rend()};
}

std::string ToText(double value) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), value).ptr};
}

std::string StringOf(Int128 number) {
  const std::string digits = ToText(number);
  return static_cast<char>('A' + digits.size()) + digits;
}

Sample WriteChunk(std::vector<Datum> values, Scheme scheme) {
  static std::atomic<uint64_t> written = 0;
  Need(!values.empty(), "it has no row");
  Sample sample{.is_double = scheme.is_double(), .values = std::move(values)};
  const auto bytes = std::make_shared<const std::vector<uint8_t>>(Writer(sample, scheme).Write());
  sample.chunk.id = ChunkId{++written, 0, 0};
  sample.chunk.bytes = *bytes;
  sample.chunk.owner = bytes;
  return sample;
}

}  // namespace drumlin::gpu::check
