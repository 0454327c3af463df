// The sorted dictionary, and the constant, which is a dictionary of one entry without codes.
#include "kernels/codecs/dictionary.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "kernels/codecs/codec.h"
#include "kernels/codecs/value_list.h"
#include "kernels/value_numbering.h"

namespace drumlin {
namespace {

// A lookup is slower than the arithmetic of a frame, so a dictionary must save clearly.
constexpr double kLeastSaving = 0.3;

// Strings that come out of a dictionary, as most that fit one do, repeat their addresses too. Those
// that were seen last are numbered without being read.
class RecentStrings {
 public:
  uint32_t NumberOf(std::string_view text, ValueNumbering<std::string_view>& numbering) {
    constexpr uint64_t kSpread = 0x9E3779B97F4A7C15;
    Slot& slot = slots_[reinterpret_cast<uintptr_t>(text.data()) * kSpread >> (64 - kSlotBits)];
    if (slot.data != text.data() || slot.size != text.size()) [[unlikely]] {
      slot = {text.data(), text.size(), numbering.NumberOf(text)};
    }
    return slot.number;
  }

 private:
  static constexpr int kSlotBits = 9;
  struct Slot {
    const char* data = nullptr;
    size_t size = SIZE_MAX;
    uint32_t number = 0;
  };

  std::array<Slot, size_t{1} << kSlotBits> slots_;
};

// False as soon as a number reaches `max_entries`.
template <typename T, typename NumberOf>
bool NumberRows(const Column& column, size_t max_entries, NumberOf number_of,
                std::vector<uint32_t>& codes) {
  codes.reserve(column.size());
  for (size_t first = 0; first < column.size(); first += kBlockRows) {
    const Vector block = column.View(first / kBlockRows);
    const size_t rows = std::min(kBlockRows, column.size() - first);
    codes.resize(first + rows);
    uint32_t* out = &codes[first];
    for (size_t row = 0; row < rows; ++row) {
      if (block.IsNull(row)) continue;
      out[row] = number_of(block.As<T>()[row]);
      if (out[row] >= max_entries) return false;
    }
  }
  return true;
}

template <typename T>
std::shared_ptr<const Dictionary> Build(const Column& column, size_t max_entries) {
  auto dictionary = std::make_shared<Dictionary>();
  ValueNumbering<T> numbering;
  std::vector<uint32_t>& codes = dictionary->codes;
  if constexpr (std::is_same_v<T, std::string_view>) {
    RecentStrings recent;
    const auto number_of = [&](T value) { return recent.NumberOf(value, numbering); };
    if (!NumberRows<T>(column, max_entries, number_of, codes)) return nullptr;
  } else {
    const auto number_of = [&](T value) { return numbering.NumberOf(value); };
    if (!NumberRows<T>(column, max_entries, number_of, codes)) return nullptr;
  }
  const std::vector<T>& found = numbering.values();
  if (found.empty()) return nullptr;

  std::vector<uint32_t> order(found.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order,
                           [&](uint32_t a, uint32_t b) { return Compare(found[a], found[b]) < 0; });
  std::vector<uint32_t> rank(found.size());
  dictionary->entries = Column(column.type(), found.size());
  for (size_t i = 0; i < order.size(); ++i) {
    dictionary->entries.values<T>()[i] = found[order[i]];
    rank[order[i]] = i;
  }
  for (uint32_t& code : codes) code = rank[code];
  return dictionary;
}

class DictionaryDecoder final : public Decoder {
 public:
  DictionaryDecoder(const ValueList& entries, const CodeStream& codes)
      : stored_entries_(entries),
        entries_(entries.ReadAll()),
        codes_(codes),
        lane_(entries_.type().lane()) {
    CheckChunk(codes_.max_code() < entries_.size(), "a code past its dictionary");
    if (lane_ != Lane::kInt64) return;
    const int64_t* values = entries_.values<int64_t>();
    if (!FitsInt32(values[0]) || !FitsInt32(values[entries_.size() - 1])) return;
    lane_ = Lane::kInt32;
    narrow_entries_.Resize(entries_.size() * sizeof(int32_t));
    std::copy_n(values, entries_.size(), narrow_entries_.As<int32_t>());
  }

  Vector Decode(size_t block, const Selection& selection, VectorBuffer& out) const override {
    alignas(Buffer::kAlignment) uint32_t codes[kBlockRows];
    codes_.Decode<uint32_t>(block, selection, 0, 1, codes);
    return ValuesFor(codes, codes_.Bounds(block), selection.vector_rows(), out);
  }

  Vector Pick(std::span<const uint32_t> rows, VectorBuffer& out) const override {
    alignas(Buffer::kAlignment) uint32_t codes[kBlockRows];
    codes_.Pick<uint32_t>(rows, 0, 1, codes);
    return ValuesFor(codes, codes_.Bounds(rows), rows.size(), out);
  }

  std::unique_ptr<BlockSearch> SearchDomain(std::span<const std::string> pieces) const override {
    return lane_ == Lane::kString ? stored_entries_.Search(pieces) : nullptr;
  }

  const CodeStream* codes() const override { return &codes_; }

  void ValuesOf(std::span<const uint64_t> codes, Column& out) const override {
    VisitLane(out.type().lane(), [&]<typename T>(T) {
      for (size_t i = 0; i < codes.size(); ++i) out.values<T>()[i] = entries_.values<T>()[codes[i]];
    });
  }

  void ValuesBelow(size_t count, Column& out) const override {
    std::memcpy(out.values<void>(), entries_.values<void>(),
                count * BytesPerValue(out.type().lane()));
  }

  void Locate(const uint8_t* chunk, ChunkLayout& layout) const override {
    layout.values_at = OffsetIn(chunk, stored_entries_.data());
    layout.codes = codes_.Layout(chunk);
  }

  size_t allocated_bytes() const override {
    return entries_.allocated_bytes() + narrow_entries_.capacity();
  }

 private:
  Vector ValuesFor(const uint32_t* codes, CodeRange range, size_t rows, VectorBuffer& out) const {
    const void* table = lane_ == Lane::kInt32 ? narrow_entries_.data() : entries_.values<void>();
    LookUp(codes, table, BytesPerValue(lane_), range.high, rows, out.values(lane_));
    Vector result{.data = out.values(lane_), .lane = lane_};
    if (lane_ <= Lane::kInt64) {
      result.min = entries_.values<int64_t>()[range.low];
      result.max = entries_.values<int64_t>()[range.high];
    }
    return result;
  }

  ValueList stored_entries_;
  Column entries_;
  CodeStream codes_;
  Lane lane_;
  Buffer narrow_entries_;
};

// From the statistics alone, to spare building a dictionary that cannot win.
size_t EstimateBytes(const EncodeRequest& request) {
  const size_t rows = request.column.size();
  const size_t entries = std::min<size_t>(request.statistics.distinct_estimate, rows);
  // Sorted rows have narrow blocks of codes.
  const size_t per_block = request.statistics.ascending ? entries / BlockCount(rows) : entries;
  return ValueListBytes(request.column) / rows * entries + rows * std::bit_width(per_block) / 8;
}

}  // namespace

std::shared_ptr<const Dictionary> BuildDictionary(const Column& column, size_t max_entries) {
  return VisitLane(column.type().lane(),
                   [&]<typename T>(T) { return Build<T>(column, max_entries); });
}

std::optional<Proposal> ProposeDictionary(const EncodeRequest& request) {
  std::shared_ptr<const Dictionary> dictionary = request.dictionary;
  if (dictionary == nullptr && request.IsBeatenBy(EstimateBytes(request), kLeastSaving)) {
    dictionary = BuildDictionary(request.column, SIZE_MAX);
  }
  if (dictionary == nullptr) return std::nullopt;
  CodeStreamWriter codes(request.column.size(), request.column.validity(),
                         [dictionary](size_t first, size_t rows, uint64_t* out) {
                           std::copy_n(dictionary->codes.data() + first, rows, out);
                         });
  const CodeLayout layout = request.layout.value_or(codes.BestLayout());
  const size_t bytes = ValueListBytes(dictionary->entries) + codes.Bytes(layout);
  if (!request.IsBeatenBy(bytes, kLeastSaving)) return std::nullopt;
  return Proposal{Encoding::kDictionary, bytes,
                  [dictionary, codes = std::move(codes), layout](SectionWriter& out) {
                    out.AddValue<uint32_t>(dictionary->entries.size());
                    WriteValueList(dictionary->entries, out);
                    codes.Write(layout, out);
                  }};
}

std::unique_ptr<Decoder> OpenDictionary(SectionReader& in, Type type, size_t rows) {
  const auto count = in.TakeValue<uint32_t>();
  CheckChunk(count > 0, "an empty dictionary");
  const ValueList entries(in, type, count);
  return std::make_unique<DictionaryDecoder>(entries, CodeStream(in, rows));
}

std::optional<Proposal> ProposeConstant(const EncodeRequest& request) {
  const Column& column = request.column;
  if (request.statistics.distinct_estimate > 1) return std::nullopt;
  const std::shared_ptr<const Dictionary> dictionary =
      request.dictionary != nullptr ? request.dictionary : BuildDictionary(column, 1);
  const bool all_null = request.statistics.null_count == column.size();
  if (!all_null && (dictionary == nullptr || dictionary->entries.size() > 1)) return std::nullopt;
  const Value value = all_null ? Value::Null(column.type()) : dictionary->entries.GetValue(0);
  return Proposal{Encoding::kConstant, 0,
                  [value](SectionWriter& out) { WriteValueList(Column::Repeat(value, 1), out); }};
}

std::unique_ptr<Decoder> OpenConstant(SectionReader& in, Type type, size_t /*rows*/) {
  return std::make_unique<DictionaryDecoder>(ValueList(in, type, 1), CodeStream());
}

}  // namespace drumlin
