// Doubles that began as decimals, stored as the integers that give them back when divided by a
// power of ten (the idea of ALP). The rest, such as NaN and -0.0, are listed as exceptions.
#include <algorithm>
#include <cmath>

#include "kernels/codecs/codec.h"
#include "kernels/simd/arithmetic.h"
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

// The size of the whole column under one scale, judged from a sample.
size_t EstimateBytes(const Column& column, const Scale& scale) {
  const size_t stride = std::max<size_t>(1, column.size() / kSampleRows);
  int64_t min = INT64_MAX;
  int64_t max = INT64_MIN;
  size_t exceptions = 0;
  for (size_t row = 0; row < column.size(); row += stride) {
    if (column.IsNull(row)) continue;
    if (const std::optional<int64_t> scaled = scale.Reduce(column.values<double>()[row])) {
      min = std::min(min, *scaled);
      max = std::max(max, *scaled);
    } else {
      ++exceptions;
    }
  }
  const size_t width = min > max ? 0 : std::bit_width(static_cast<uint64_t>(max - min));
  return column.size() * width / 8 + exceptions * stride * kExceptionBytes;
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
    if (min > max) return;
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
    CheckChunk(std::ranges::is_sorted(starts_) &&
                   std::ranges::all_of(rows_, [](uint16_t row) { return row < kBlockRows; }),
               "misplaced exceptions");
  }

  Vector Decode(size_t block, const Selection& selection, VectorBuffer& out) const override {
    const Vector integers = integers_->Decode(block, selection, out.inner());
    auto* values = out.values<double>();
    const size_t count = selection.vector_rows();
    DivideAsDouble(integers, scale_.divisor(), count, values);
    if (scale_.single()) {
      for (size_t i = 0; i < count; ++i) values[i] = static_cast<float>(values[i]);
    }
    for (size_t i = starts_[block]; i < starts_[block + 1]; ++i) {
      if (selection.mask().Test(rows_[i])) values[selection.PlaceOfRow(rows_[i])] = values_[i];
    }
    return {.data = values, .lane = Lane::kDouble};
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
      for (size_t i = starts_[block]; i < starts_[block + 1]; ++i) {
        if (Compare(values_[i], min.values<double>()[block]) < 0) min.Set(block, values_[i]);
        if (Compare(values_[i], max.values<double>()[block]) > 0) max.Set(block, values_[i]);
      }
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
  int exponent = 0;
  size_t least_bytes = SIZE_MAX;
  for (int candidate = 0; candidate <= kMaxExponent; ++candidate) {
    const size_t bytes = EstimateBytes(column, Scale(column.type(), candidate));
    if (bytes >= least_bytes) continue;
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
