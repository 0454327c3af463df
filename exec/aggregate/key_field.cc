#include "exec/aggregate/key_field.h"

#include <algorithm>

#include "exec/aggregate/numbering_limits.h"
#include "exec/operator.h"
#include "kernels/hash.h"
#include "kernels/simd/arithmetic.h"

namespace drumlin {
namespace {

// A range this small makes an array that fits the L1 cache as it is.
constexpr UInt128 kSmallRange = 1024;

Mask NullRows(const Mask& active, const Vector& values, bool may_be_null) {
  const Mask nulls = values.validity == nullptr ? Mask{} : active - *values.validity;
  Invariant(may_be_null || !nulls.Any(), "a key has no NULL where its statistics show none");
  return nulls;
}

// Any integer lane as 64-bit words, modulo 2^64.
void CopyLowWords(const Vector& values, int64_t origin, size_t rows, uint64_t* out) {
  if (values.lane != Lane::kInt128) {
    AddScaled(nullptr, values, origin, 1, rows, out);
    return;
  }
  for (size_t row = 0; row < rows; ++row) {
    out[row] = static_cast<uint64_t>(values.As<Int128>()[row]) - origin;
  }
}

const Mask* ValidityWhereNot(const uint64_t* digits, uint64_t null_digit, size_t rows,
                             VectorBuffer& out) {
  out.validity() = kAllRows;
  KeepInRange(digits, null_digit + 1, UINT64_MAX - 1, rows, out.validity());
  return &out.validity();
}

// An integer within known bounds: its distance from the least in steps that divide every distance,
// and one more value for NULL.
class OffsetField final : public KeyField {
 public:
  OffsetField(Type type, int64_t min, int64_t max, int64_t step, bool nullable)
      : KeyField(type, {Radix(min, max, step, nullable)}),
        min_(min),
        max_(max),
        step_(step),
        nullable_(nullable) {}

  static UInt128 Radix(Int128 min, Int128 max, int64_t step, bool nullable) {
    return (max - min) / step + (nullable ? 2 : 1);
  }

  bool may_be_null() const override { return nullable_; }

  void EncodeValues(const Vector& values, const Mask& active, size_t rows, FieldBuffers& room,
                    EncodedKeys& out) const override {
    if (values.validity == nullptr && values.lane != Lane::kInt128 && step_ == 1) {
      out.digits.push_back({values, min_});
      return;
    }
    const bool has_nulls = NullRows(active, values, nullable_).Any();
    if (radices()[0] <= INT32_MAX && values.lane != Lane::kInt128) {
      auto* digits = room[0].values<uint32_t>();
      if (step_ > 1) {
        Quotients(values, min_, step_, rows, digits);
      } else {
        AddScaled(nullptr, values, min_, 1, rows, digits);
      }
      if (has_nulls) FillOthers(*values.validity, static_cast<uint32_t>(NullDigit()), rows, digits);
      out.digits.push_back({{.data = digits, .lane = Lane::kInt32}});
      return;
    }
    auto* digits = room[0].values<uint64_t>();
    CopyLowWords(values, min_, rows, digits);
    if (has_nulls) FillOthers(*values.validity, NullDigit(), rows, digits);
    out.digits.push_back({{.data = digits}});
  }

  Vector Decode(const FieldDigits& keys, VectorBuffer& out) const override {
    auto* values = out.values<uint64_t>();
    const auto origin = static_cast<int64_t>(-static_cast<uint64_t>(min_ / step_));
    AddScaled(nullptr, {.data = keys.digits[0]}, origin, step_, keys.rows, values);
    const Mask* valid =
        nullable_ ? ValidityWhereNot(keys.digits[0], NullDigit(), keys.rows, out) : nullptr;
    return {values, valid, Lane::kInt64, min_, max_};
  }

 private:
  uint64_t NullDigit() const { return static_cast<uint64_t>(radices()[0] - 1); }

  int64_t min_;
  int64_t max_;
  int64_t step_;
  bool nullable_;
};

// A step that an OffsetField can use for a key within these bounds.
int64_t StepOf(const Expression& key, Int128 min, Int128 max) {
  if (key.kind != ExpressionKind::kCall || key.function->intrinsic != Intrinsic::kRoundDown) {
    return 1;
  }
  const Int128 step = key.function->factor;
  const bool fits = min % step == 0 && step < kQuotientLimit && max - min < kQuotientLimit &&
                    (max - min) / step < INT32_MAX - 1;
  return fits ? static_cast<int64_t>(step) : 1;
}

// Any value: its one or two words, or a string's hash, and then whether it is NULL.
class WordsField final : public KeyField {
 public:
  WordsField(Type type, bool nullable)
      : KeyField(type, Radices(type.lane(), nullable)), lane_(type.lane()), nullable_(nullable) {}

  bool has_text() const override { return lane_ == Lane::kString; }
  bool may_be_null() const override { return nullable_; }

  void EncodeValues(const Vector& values, const Mask& active, size_t rows, FieldBuffers& room,
                    EncodedKeys& out) const override {
    const Mask nulls = NullRows(active, values, nullable_);
    auto* first = room[0].values<uint64_t>();
    if (lane_ == Lane::kString) {
      auto* texts = room[1].values<std::string_view>();
      active.ForEach([&](size_t row) {
        texts[row] = nulls.Test(row) ? std::string_view() : values.As<std::string_view>()[row];
        first[row] = HashValue(texts[row]);
      });
      out.texts.push_back(texts);
    } else if (lane_ == Lane::kDouble) {
      for (size_t row = 0; row < rows; ++row) first[row] = OrderedBits(values.As<double>()[row]);
    } else {
      CopyLowWords(values, 0, rows, first);
    }
    AddDigits(first, nulls, 0, out);
    if (lane_ == Lane::kInt128) {
      auto* high = room[1].values<uint64_t>();
      for (size_t row = 0; row < rows; ++row) {
        high[row] = values.lane == Lane::kInt128 ? values.As<Int128>()[row] >> 64
                                                 : static_cast<int64_t>(first[row]) >> 63;
      }
      AddDigits(high, nulls, 0, out);
    }
    if (nullable_) {
      std::fill_n(room[2].values<uint64_t>(), rows, 0);
      AddDigits(room[2].values<uint64_t>(), nulls, 1, out);
    }
  }

  Vector Decode(const FieldDigits& keys, VectorBuffer& out) const override {
    const Mask* valid =
        nullable_ ? ValidityWhereNot(keys.digits.back(), 1, keys.rows, out) : nullptr;
    VisitLane(lane_, [&]<typename T>(T) {
      T* values = out.values<T>();
      for (size_t row = 0; row < keys.rows; ++row) {
        const uint64_t first = keys.digits[0][row];
        if constexpr (std::is_same_v<T, std::string_view>) {
          values[row] = keys.text[row];
        } else if constexpr (std::is_same_v<T, double>) {
          values[row] = FromOrderedBits(static_cast<int64_t>(first));
        } else if constexpr (std::is_same_v<T, Int128>) {
          values[row] = static_cast<Int128>(UInt128{keys.digits[1][row]} << 64 | first);
        } else {
          values[row] = static_cast<T>(first);
        }
      }
    });
    return {out.values(lane_), valid, lane_};
  }

 private:
  static std::vector<UInt128> Radices(Lane lane, bool nullable) {
    std::vector<UInt128> radices(lane == Lane::kInt128 ? 2 : 1, kWholeWord);
    if (nullable) radices.push_back(2);
    return radices;
  }

  static void AddDigits(uint64_t* digits, const Mask& nulls, uint64_t of_null, EncodedKeys& out) {
    nulls.ForEach([&](size_t row) { digits[row] = of_null; });
    out.digits.push_back({{.data = digits}});
  }

  Lane lane_;
  bool nullable_;
};

}  // namespace

KeyFieldPtr ChooseKeyField(const ExpressionPtr& key, Operator* source) {
  const Lane lane = key->type.lane();
  const ValueRange range = source == nullptr ? ValueRange{} : source->RangeOf(key);
  KeyFieldPtr offsets;
  if (IsIntegerLane(lane)) {
    const Int128 min = range.min.is_null() ? RangeOf(key->type).min : range.min.exact();
    const Int128 max = range.max.is_null() ? RangeOf(key->type).max : range.max.exact();
    if (FitsInt64(min) && FitsInt64(max) && min <= max &&
        OffsetField::Radix(min, max, 1, range.may_be_null) <= kWholeWord) {
      offsets = std::make_shared<OffsetField>(key->type, min, max, StepOf(*key, min, max),
                                              range.may_be_null);
    }
  }
  // Numbering costs a lookup for each row, which must buy a much smaller domain, or stand in for
  // the lookup that a costly key needs anyway.
  const UInt128 radix = offsets ? offsets->radices()[0] : kWholeWord;
  const bool costly = IsCostly(*key);
  if (source != nullptr && (costly || radix > kSmallRange)) {
    if (KeyFieldPtr numbers = NumberKeyValues(key, *source, costly ? kWholeWord : radix / 8)) {
      return numbers;
    }
  }
  if (source != nullptr && IsInternable(*key)) {
    if (KeyFieldPtr interned = InternKeyValues(*key, *source)) return interned;
  }
  return offsets ? offsets : std::make_shared<WordsField>(key->type, range.may_be_null);
}

}  // namespace drumlin
