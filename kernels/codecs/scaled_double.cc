// Doubles that began as decimals, stored as the integers that give them back when divided by a
// power of ten (the idea of ALP). The rest, such as NaN and -0.0, are listed as exceptions.
#include <algorithm>
#include <cmath>

#include "kernels/codecs/code_search.h"
#include "kernels/codecs/codec.h"
#include "kernels/simd/arithmetic.h"
#include "kernels/simd/exceptions.h"
#include "kernels/value_numbering.h"

namespace drumlin {
namespace {

// Larger powers of ten are not exact as doubles.
constexpr int kMaxExponent = 22;
constexpr size_t kSampleRows = 256;
constexpr size_t kExceptionBytes = sizeof(uint16_t) + sizeof(double);
// Decoding takes a division.
constexpr double kLeastSaving = 0.15;

class Scale {
 public:
  Scale(Type type, int exponent)
      : divisor_(static_cast<double>(kPowersOfTen[exponent])), single_(type.id == TypeId::kFloat) {}

  double divisor() const { return divisor_; }
  bool single() const { return single_; }

  double Restore(int64_t scaled) const {
    const double value = static_cast<double>(scaled) / divisor_;
    return single_ ? static_cast<float>(value) : value;
  }

  std::optional<int64_t> Reduce(double value) const {
    constexpr double kLargest = 0x1p53;
    const double product = value * divisor_;
    if (!(std::abs(product) < kLargest)) return std::nullopt;
    const auto scaled = static_cast<int64_t>(product + std::copysign(0.5, product));
    if (!IsIdentical(Restore(scaled), value)) return std::nullopt;
    return scaled;
  }

 private:
  double divisor_;
  bool single_;
};

// Values from all over a column, each of which stands for `weight` of them.
struct Sample {
  explicit Sample(const Column& column)
      : weight(std::max<size_t>(1, (column.size() - column.CountNulls()) / kSampleRows)) {
    size_t until_next = 1;
    ForEachValue(column, [&](size_t row) {
      if (--until_next > 0) return;
      values.push_back(column.values<double>()[row]);
      until_next = weight;
    });
  }

  size_t weight;
  std::vector<double> values;
};

// The size of a column of `rows` under one scale.
size_t EstimateBytes(size_t rows, const Sample& sample, const Scale& scale) {
  int64_t min = INT64_MAX;
  int64_t max = INT64_MIN;
  size_t exceptions = 0;
  for (const double value : sample.values) {
    if (const std::optional<int64_t> scaled = scale.Reduce(value)) {
      min = std::min(min, *scaled);
      max = std::max(max, *scaled);
    } else {
      ++exceptions;
    }
  }
  const size_t width = min > max ? 0 : std::bit_width(static_cast<uint64_t>(max - min));
  // Values among many NULLs are stored as runs. A run of over 32 bits saves nothing on an
  // exception.
  constexpr size_t kRunBytes = sizeof(uint32_t) + sizeof(uint16_t);
  const size_t run_bytes = (sample.values.size() - exceptions) * sample.weight *
                           (width > 32 ? kExceptionBytes : kRunBytes);
  return std::min(rows * width / 8, run_bytes) + exceptions * sample.weight * kExceptionBytes;
}

struct ScaledColumn {
  ScaledColumn(const Column& column, const Scale& scale) : integers(Type::BigInt(), column.size()) {
    int64_t min = INT64_MAX;
    int64_t max = INT64_MIN;
    for (size_t row = 0; row < column.size(); ++row) {
      if (row % kBlockRows == 0) starts.push_back(rows.size());
      const bool is_null = column.IsNull(row);
      const double value = is_null ? 0 : column.values<double>()[row];
      const std::optional<int64_t> scaled = is_null ? std::nullopt : scale.Reduce(value);
      integers.values<int64_t>()[row] = scaled.value_or(0);
      if (scaled) {
        min = std::min(min, *scaled);
        max = std::max(max, *scaled);
        continue;
      }
      integers.SetNull(row);
      if (is_null) continue;
      rows.push_back(row % kBlockRows);
      values.push_back(value);
    }
    starts.push_back(rows.size());
    // Exceptions alone suit a few values among many NULLs.
    if (min > max) min = max = 0;
    statistics.min = Value::BigInt(min);
    statistics.max = Value::BigInt(max);
  }

  Column integers;  // NULL at each exception.
  ColumnStatistics statistics;
  std::vector<uint32_t> starts;
  std::vector<uint16_t> rows;
  std::vector<double> values;
};

int TakeExponent(SectionReader& in, Type type) {
  const int exponent = in.TakeValue<uint8_t>();
  CheckChunk(type.IsFloating() && exponent <= kMaxExponent, "an impossible scale");
  return exponent;
}

class ScaledDecoder final : public Decoder {
 public:
  ScaledDecoder(SectionReader& in, Type type, size_t rows)
      : scale_(type, TakeExponent(in, type)),
        starts_(in.Take<uint32_t>(BlockCount(rows) + 1)),
        rows_(in.Take<uint16_t>(starts_.back())),
        values_(in.Take<double>(starts_.back())),
        integers_(OpenFrameOfReference(in, Type::BigInt(), rows)) {
    const auto fits_block = [](uint32_t first, uint32_t end) { return end - first <= kBlockRows; };
    CheckChunk(
        std::ranges::is_sorted(starts_) &&
            std::ranges::equal(starts_.first(starts_.size() - 1), starts_.subspan(1), fits_block) &&
            std::ranges::all_of(rows_, [](uint16_t row) { return row < kBlockRows; }),
        "misplaced exceptions");
  }

  Vector Decode(size_t block, const Selection& selection, VectorBuffer& out) const override {
    const size_t first = starts_[block];
    const size_t end = starts_[block + 1];
    if (selection.compacted() && first < end) {
      // An exception's place is known only before the rows are compacted.
      Selection in_place;
      in_place.Reset(selection.mask(), selection.block_rows());
      return selection.Apply(Decode(block, in_place, out.inner().inner()), out);
    }
    double* values =
        Restore(integers_->Decode(block, selection, out.inner()), selection.vector_rows(), out);
    for (size_t i = first; i < end; ++i) values[rows_[i]] = values_[i];
    return {.data = values, .lane = Lane::kDouble};
  }

  Vector Pick(std::span<const uint32_t> rows, VectorBuffer& out) const override {
    double* values = Restore(integers_->Pick(rows, out.inner()), rows.size(), out);
    if (rows_.empty()) return {.data = values, .lane = Lane::kDouble};
    // For each row, its place among the block's exceptions if it is one. Else a stale place.
    std::array<uint16_t, kBlockRows> places{};
    for (size_t i = 0; i < rows.size();) {
      const size_t block = rows[i] / kBlockRows;
      const size_t first = starts_[block];
      const size_t count = starts_[block + 1] - first;
#pragma GCC unroll 8
      for (size_t place = 0; place < count; ++place) places[rows_[first + place]] = place;
      for (; i < rows.size() && rows[i] / kBlockRows == block; ++i) {
        const size_t place = places[rows[i] % kBlockRows];
        if (place < count && rows_[first + place] == rows[i] % kBlockRows) {
          values[i] = values_[first + place];
        }
      }
    }
    return {.data = values, .lane = Lane::kDouble};
  }

  std::unique_ptr<BlockSearch> SearchBetween(int64_t least, int64_t greatest) const override {
    return std::make_unique<RangeSearch>(*this, least, greatest);
  }

  const CodeStream* codes() const override { return rows_.empty() ? integers_->codes() : nullptr; }

  void ValuesOf(std::span<const uint64_t> codes, Column& out) const override {
    Column integers(Type::BigInt(), codes.size());
    integers_->ValuesOf(codes, integers);
    Restore(integers, out);
  }

  bool BlockBounds(Column& min, Column& max) const override {
    Column least(Type::BigInt(), min.size());
    Column greatest(Type::BigInt(), max.size());
    integers_->BlockBounds(least, greatest);
    Restore(least, min);
    Restore(greatest, max);
    for (size_t block = 0; block < min.size(); ++block) {
      if (starts_[block] == starts_[block + 1]) continue;
      int64_t least_bits = OrderedBits(min.values<double>()[block]);
      int64_t greatest_bits = OrderedBits(max.values<double>()[block]);
      for (size_t i = starts_[block]; i < starts_[block + 1]; ++i) {
        least_bits = std::min(least_bits, OrderedBits(values_[i]));
        greatest_bits = std::max(greatest_bits, OrderedBits(values_[i]));
      }
      min.Set(block, FromOrderedBits(least_bits));
      max.Set(block, FromOrderedBits(greatest_bits));
    }
    return true;
  }

  void Locate(const uint8_t* chunk, ChunkLayout& layout) const override {
    integers_->Locate(chunk, layout);
    layout.divisor = scale_.divisor();
    layout.exceptions = rows_.size();
    layout.exception_starts_at = OffsetIn(chunk, starts_.data());
    layout.exception_rows_at = OffsetIn(chunk, rows_.data());
    layout.exception_values_at = OffsetIn(chunk, values_.data());
  }

 private:
  // Tests the integers by their codes, and the exceptions singly.
  class RangeSearch final : public BlockSearch {
   public:
    RangeSearch(const ScaledDecoder& owner, int64_t least, int64_t greatest)
        : owner_(owner),
          least_(least),
          greatest_(greatest),
          begin_(owner.CountCodes([&](int64_t bits) { return bits < least; })),
          end_(owner.CountCodes([&](int64_t bits) { return bits <= greatest; })) {}

    void Keep(size_t block, Mask& rows) override {
      Mask passing = rows;
      const CodeStream& codes = *owner_.integers_->codes();
      const CodeRange bounds = codes.Bounds(block);
      if (begin_ >= end_ || bounds.high < begin_ || bounds.low >= end_) {
        passing = Mask{};
      } else if (bounds.low < begin_ || bounds.high >= end_) {
        codes.KeepRange(block, {static_cast<uint64_t>(begin_), static_cast<uint64_t>(end_ - 1)},
                        true, passing);
      }
      const size_t first = owner_.starts_[block];
      OverruleByRange(owner_.rows_.subspan(first, owner_.starts_[block + 1] - first),
                      owner_.values_.data() + first, least_, greatest_, passing);
      rows &= passing;
    }

   private:
    const ScaledDecoder& owner_;
    int64_t least_;
    int64_t greatest_;
    UInt128 begin_;
    UInt128 end_;
  };

  // How many codes from 0 on stand for values whose OrderedBits are `early`.
  template <typename Test>
  UInt128 CountCodes(Test early) const {
    return CountEarlyCodes<int64_t>(
        *integers_, Type::BigInt(), integers_->codes()->max_code(),
        [&](int64_t scaled) { return early(OrderedBits(scale_.Restore(scaled))); });
  }

  double* Restore(const Vector& integers, size_t rows, VectorBuffer& out) const {
    auto* values = out.values<double>();
    DivideAsDouble(integers, scale_.divisor(), rows, values);
    if (scale_.single()) {
      for (size_t i = 0; i < rows; ++i) values[i] = static_cast<float>(values[i]);
    }
    return values;
  }

  void Restore(const Column& integers, Column& out) const {
    for (size_t i = 0; i < integers.size(); ++i) {
      out.Set(i, scale_.Restore(integers.values<int64_t>()[i]));
    }
  }

  Scale scale_;
  std::span<const uint32_t> starts_;
  std::span<const uint16_t> rows_;
  std::span<const double> values_;
  std::unique_ptr<Decoder> integers_;
};

}  // namespace

std::optional<Proposal> ProposeScaledDouble(const EncodeRequest& request) {
  const Column& column = request.column;
  if (!column.type().IsFloating()) return std::nullopt;
  const Sample sample(column);
  int exponent = 0;
  size_t least_bytes = SIZE_MAX;
  for (int candidate = 0; candidate <= kMaxExponent; ++candidate) {
    const size_t bytes = EstimateBytes(column.size(), sample, Scale(column.type(), candidate));
    // A slight gain is a few lucky values of the sample, whose like would widen every code.
    if (bytes + bytes / 16 >= least_bytes) continue;
    least_bytes = bytes;
    exponent = candidate;
  }
  if (!request.IsBeatenBy(least_bytes, kLeastSaving)) return std::nullopt;

  const auto scaled = std::make_shared<ScaledColumn>(column, Scale(column.type(), exponent));
  std::optional<Proposal> frame = ProposeFrameOfReference(
      {.column = scaled->integers, .statistics = scaled->statistics, .layout = request.layout});
  if (!frame) return std::nullopt;
  const size_t bytes = frame->bytes + scaled->rows.size() * kExceptionBytes;
  if (!request.IsBeatenBy(bytes, kLeastSaving)) return std::nullopt;
  return Proposal{Encoding::kScaledDouble, bytes,
                  [scaled, exponent, write_frame = std::move(frame->write)](SectionWriter& out) {
                    out.AddValue<uint8_t>(exponent);
                    out.AddArray<uint32_t>(scaled->starts);
                    out.AddArray<uint16_t>(scaled->rows);
                    out.AddArray<double>(scaled->values);
                    write_frame(out);
                  }};
}

std::unique_ptr<Decoder> OpenScaledDouble(SectionReader& in, Type type, size_t rows) {
  return std::make_unique<ScaledDecoder>(in, type, rows);
}

}  // namespace drumlin
