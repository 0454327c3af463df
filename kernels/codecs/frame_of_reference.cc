// Integers as base + step * code, where the base is the least value and the step is the greatest
// common divisor of the differences: whole dollars in cents, or whole hours in microseconds.
#include <numeric>

#include "kernels/codecs/codec.h"

namespace drumlin {
namespace {

// A frame is taken even where it saves nothing, as with random 64-bit ids: it is filtered by code,
// and a search for one value reads only its low plane.
constexpr double kLeastSaving = -0.01;

// Divides multiples of a number by a shift and a multiplication, and recognises them by the same.
class ExactDivisor {
 public:
  explicit ExactDivisor(uint64_t divisor)
      : shift_(std::countr_zero(divisor)), largest_quotient_(UINT64_MAX / divisor) {
    const uint64_t odd = divisor >> shift_;
    // Newton's iteration for the inverse modulo 2^64 doubles the correct bits, from three.
    inverse_ = odd;
    for (int correct = 3; correct < 64; correct *= 2) inverse_ *= 2 - odd * inverse_;
  }

  uint64_t Quotient(uint64_t multiple) const { return std::rotr(multiple * inverse_, shift_); }
  bool Divides(uint64_t number) const { return Quotient(number) <= largest_quotient_; }

 private:
  int shift_;
  uint64_t largest_quotient_;
  uint64_t inverse_;
};

template <typename T>
uint64_t FindStep(const Column& column, uint64_t base, uint64_t range) {
  if (range == 0) return 1;
  uint64_t step = range;
  ExactDivisor divisor(step);
  for (size_t first = 0; first < column.size() && step > 1; first += kBlockRows) {
    ForEachValue(column, first, std::min(first + kBlockRows, column.size()), [&](size_t row) {
      const uint64_t offset = static_cast<uint64_t>(column.values<T>()[row]) - base;
      if (divisor.Divides(offset)) return;
      step = std::gcd(step, offset);
      divisor = ExactDivisor(step);
    });
  }
  return step;
}

template <typename T>
std::optional<Proposal> Propose(const EncodeRequest& request, Int128 base, uint64_t range) {
  const Column& column = request.column;
  const auto low_base = static_cast<uint64_t>(base);
  const uint64_t step = FindStep<T>(column, low_base, range);
  const auto fill = [values = column.values<T>(), low_base, step, divisor = ExactDivisor(step)](
                        size_t first, size_t rows, uint64_t* __restrict codes) {
    if (step == 1) {
      for (size_t i = 0; i < rows; ++i)
        codes[i] = static_cast<uint64_t>(values[first + i]) - low_base;
      return;
    }
    for (size_t i = 0; i < rows; ++i) {
      codes[i] = divisor.Quotient(static_cast<uint64_t>(values[first + i]) - low_base);
    }
  };
  CodeStreamWriter codes(column.size(), column.validity(), fill);
  const CodeLayout layout = request.layout.value_or(codes.BestLayout());
  const size_t bytes = codes.Bytes(layout);
  if (!request.IsBeatenBy(bytes, kLeastSaving)) return std::nullopt;
  return Proposal{layout == CodeLayout::kRuns ? Encoding::kRunLength : Encoding::kFrameOfReference,
                  bytes, [codes = std::move(codes), layout, base, step](SectionWriter& out) {
                    out.AddValue(base);
                    out.AddValue(step);
                    codes.Write(layout, out);
                  }};
}

class FrameDecoder final : public Decoder {
 public:
  FrameDecoder(SectionReader& in, Type type, size_t rows)
      : base_(in.TakeValue<Int128>()), step_(in.TakeValue<uint64_t>()), codes_(in, rows) {
    const IntegerRange allowed = RangeOf(type);
    CheckChunk(IsIntegerLane(type.lane()) && base_ >= allowed.min && base_ <= allowed.max &&
                   UInt128{step_} * codes_.max_code() <= UINT64_MAX &&
                   ValueOf(codes_.max_code()) <= allowed.max,
               "values outside its type");
  }

  Vector Decode(size_t block, const Selection& selection, VectorBuffer& out) const override {
    return DecodeBy(codes_.Bounds(block), selection.vector_rows(), out,
                    [&]<typename T>(T base, T step, T* values) {
                      codes_.Decode(block, selection, base, step, values);
                    });
  }

  Vector Pick(std::span<const uint32_t> rows, VectorBuffer& out) const override {
    return DecodeBy(
        codes_.Bounds(rows), rows.size(), out,
        [&]<typename T>(T base, T step, T* values) { codes_.Pick(rows, base, step, values); });
  }

  const CodeStream* codes() const override { return &codes_; }

  void ValuesOf(std::span<const uint64_t> codes, Column& out) const override {
    for (size_t i = 0; i < codes.size(); ++i) {
      if (out.type().lane() == Lane::kInt128) {
        out.values<Int128>()[i] = ValueOf(codes[i]);
      } else {
        out.values<int64_t>()[i] = static_cast<int64_t>(ValueOf(codes[i]));
      }
    }
  }

  void Locate(const uint8_t* chunk, ChunkLayout& layout) const override {
    layout.codes = codes_.Layout(chunk);
    layout.base = base_;
    layout.step = step_;
  }

 private:
  Int128 ValueOf(uint64_t code) const { return base_ + uint64_t{step_ * code}; }

  // `decode(base, step, values)` gives `rows` values, whose codes are in `range`.
  template <typename Decode>
  Vector DecodeBy(CodeRange range, size_t rows, VectorBuffer& out, Decode decode) const {
    const Int128 min = ValueOf(range.low);
    const Int128 max = ValueOf(range.high);
    const auto as = [&]<typename T>(Lane lane, T* values) -> Vector {
      decode(static_cast<T>(base_), static_cast<T>(step_), values);
      return {values, nullptr, lane, static_cast<int64_t>(min), static_cast<int64_t>(max)};
    };
    if (FitsInt32(min) && FitsInt32(max)) return as(Lane::kInt32, out.values<uint32_t>());
    if (FitsInt64(min) && FitsInt64(max)) return as(Lane::kInt64, out.values<uint64_t>());
    alignas(Buffer::kAlignment) uint64_t codes[kBlockRows];
    decode(uint64_t{0}, uint64_t{1}, &codes[0]);
    auto* values = out.values<Int128>();
    for (size_t i = 0; i < rows; ++i) values[i] = ValueOf(codes[i]);
    return {.data = values, .lane = Lane::kInt128};
  }

  Int128 base_;
  uint64_t step_;
  CodeStream codes_;
};

}  // namespace

std::optional<Proposal> ProposeFrameOfReference(const EncodeRequest& request) {
  const Lane lane = request.column.type().lane();
  const ColumnStatistics& statistics = request.statistics;
  if (!IsIntegerLane(lane) || statistics.min.is_null()) return std::nullopt;
  const Int128 base = statistics.min.exact();
  const UInt128 range = static_cast<UInt128>(statistics.max.exact()) - static_cast<UInt128>(base);
  if (range > UINT64_MAX) return std::nullopt;
  return lane == Lane::kInt128 ? Propose<Int128>(request, base, static_cast<uint64_t>(range))
                               : Propose<int64_t>(request, base, static_cast<uint64_t>(range));
}

std::unique_ptr<Decoder> OpenFrameOfReference(SectionReader& in, Type type, size_t rows) {
  return std::make_unique<FrameDecoder>(in, type, rows);
}

}  // namespace drumlin
