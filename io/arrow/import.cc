#include "io/arrow/import.h"

#include <arrow/array.h>
#include <arrow/util/bitmap_ops.h>
#include <arrow/util/decimal.h>
#include <arrow/util/float16.h>

#include <algorithm>
#include <numeric>

#include "core/ascii.h"
#include "core/calendar.h"
#include "core/decimal.h"
#include "core/error.h"
#include "core/text.h"
#include "io/arrow/imported_types.h"
#include "io/arrow/json.h"
#include "io/conversion.h"

namespace drumlin {
namespace {

using ArrowId = arrow::Type;

// Of a string array, after the validity and the offsets or views.
constexpr size_t kFirstDataBuffer = 2;

// Fills one column from one resolved array: from its picked rows, or without picks from all.
class Importer {
 public:
  Importer(const arrow::Array& array, const Picks* picks, const Place& place, Column& column)
      : array_(array), picks_(picks), place_(place), column_(column) {}

  void Import() {
    switch (array_.type_id()) {
      case ArrowId::NA:
        return Fill<int64_t>([](int64_t, size_t) { return 0; });
      case ArrowId::BOOL:
        return Fill<int64_t>(
            [&](int64_t i, size_t) { return As<arrow::BooleanArray>(array_).Value(i); });
      case ArrowId::INT8:
        return Widen<int8_t, int64_t>();
      case ArrowId::UINT8:
        return Widen<uint8_t, int64_t>();
      case ArrowId::INT16:
        return Widen<int16_t, int64_t>();
      case ArrowId::UINT16:
        return Widen<uint16_t, int64_t>();
      case ArrowId::INT32:
      case ArrowId::DATE32:
        return Widen<int32_t, int64_t>();
      case ArrowId::UINT32:
        return Widen<uint32_t, int64_t>();
      case ArrowId::INT64:
      case ArrowId::DURATION:
        return Widen<int64_t, int64_t>();
      case ArrowId::UINT64:
        return Widen<uint64_t, Int128>();
      case ArrowId::HALF_FLOAT:
        return Fill<double>([&](int64_t i, size_t) {
          return arrow::util::Float16::FromBits(Stored<uint16_t>(i)).ToDouble();
        });
      case ArrowId::FLOAT:
        return Widen<float, double>();
      case ArrowId::DOUBLE:
        return Widen<double, double>();
      case ArrowId::DECIMAL32:
        return Decimals<int32_t>();
      case ArrowId::DECIMAL64:
        return Decimals<int64_t>();
      case ArrowId::DECIMAL128:
        return Decimals<Int128>();
      case ArrowId::DECIMAL256:
        return RescaledDecimals<std::array<uint64_t, 4>>();
      case ArrowId::DATE64:
        return WholeDays();
      case ArrowId::TIME32:
        return Ticks<int32_t>();
      case ArrowId::TIME64:
      case ArrowId::TIMESTAMP:
        return Ticks<int64_t>();
      case ArrowId::STRING:
      case ArrowId::BINARY:
        return OffsetStrings<int32_t>();
      case ArrowId::LARGE_STRING:
      case ArrowId::LARGE_BINARY:
        return OffsetStrings<int64_t>();
      case ArrowId::STRING_VIEW:
      case ArrowId::BINARY_VIEW:
        return ViewStrings();
      case ArrowId::FIXED_SIZE_BINARY:
        return Strings(
            [&](int64_t i, size_t) { return As<arrow::FixedSizeBinaryArray>(array_).GetView(i); });
      case ArrowId::EXTENSION:
        if (IsUuid(*array_.type())) return Uuids();
        return Fill<int64_t>([&](int64_t i, size_t) { return Stored<int8_t>(i) != 0; });
      default:
        Fail(ErrorKind::kUnsupported, "{}: column \"{}\" has the unknown Arrow type {}",
             place_.input, place_.column, array_.type()->ToString());
    }
  }

 private:
  template <typename T, typename ValueAt>
  void Fill(ValueAt value_at) {
    T* values = column_.values<T>();
    const size_t rows = column_.size();
    if (picks_ != nullptr) {
      const int64_t* picks = picks_->data();
      for (size_t row = 0; row < rows; ++row) {
        if (picks[row] == kNullPick) column_.SetNull(row);
        values[row] = picks[row] == kNullPick ? T{} : T(value_at(picks[row], row));
      }
    } else if (const uint8_t* valid = CopyValidity()) {
      for (size_t row = 0; row < rows; ++row) {
        values[row] = arrow::bit_util::GetBit(valid, row) ? T(value_at(row, row)) : T{};
      }
    } else {
      for (size_t row = 0; row < rows; ++row) values[row] = value_at(row, row);
    }
  }

  // Gives the column's bitmap, or null if no row is NULL.
  const uint8_t* CopyValidity() {
    const uint8_t* given = array_.null_bitmap_data();
    if (given == nullptr || array_.null_count() == 0) return nullptr;
    auto* own = reinterpret_cast<uint8_t*>(column_.MutableValidity().data());
    arrow::internal::CopyBitmap(given, offset_, array_.length(), own, 0);
    return own;
  }

  // A producer's buffers need not be aligned.
  template <typename T>
  static T Load(const uint8_t* values, int64_t index) {
    T value;
    std::memcpy(&value, values + index * sizeof(T), sizeof(T));
    return value;
  }

  template <typename T>
  T Stored(int64_t index) const {
    return Load<T>(fixed_values_, offset_ + index);
  }

  template <typename From, typename To>
  void Widen() {
    // By value, or each store could change them, and the loop would not be vectorized.
    Fill<To>([values = fixed_values_, offset = offset_](int64_t i, size_t) {
      return Load<From>(values, offset + i);
    });
  }

  template <typename From>
  void Decimals() {
    const auto& type = As<arrow::DecimalType>(*array_.type());
    if (type.scale() != column_.type().scale) return RescaledDecimals<From>();
    if (column_.type().lane() == Lane::kInt128) return Widen<From, Int128>();
    Fill<int64_t>([&](int64_t i, size_t row) {
      const auto stored = Stored<From>(i);
      if (!FitsInt64(stored)) RefuseDecimal(ToWide(stored), row);
      return static_cast<int64_t>(stored);
    });
  }

  static arrow::Decimal256 ToWide(Int128 stored) {
    return arrow::Decimal256(
        arrow::Decimal128(static_cast<int64_t>(stored >> 64), static_cast<uint64_t>(stored)));
  }
  static arrow::Decimal256 ToWide(const std::array<uint64_t, 4>& words) {
    return arrow::BasicDecimal256(words);
  }

  template <typename From>
  void RescaledDecimals() {
    const int scale = As<arrow::DecimalType>(*array_.type()).scale();
    if (scale < -kMaxDecimalDigits || scale > arrow::Decimal256::kMaxScale) {
      Fail(ErrorKind::kUnsupported, "{}: column \"{}\" is {}, whose scale no DECIMAL holds",
           place_.input, place_.column, array_.type()->ToString());
    }
    const auto rescaled = [&](int64_t i, size_t row) {
      const arrow::Decimal256 stored = ToWide(Stored<From>(i));
      const auto scaled = stored.Rescale(scale, column_.type().scale);
      if (!scaled.ok() || !scaled->FitsInPrecision(column_.type().precision)) {
        RefuseDecimal(stored, row);
      }
      const auto& words = scaled->little_endian_array();
      return static_cast<Int128>(UInt128{words[1]} << 64 | words[0]);
    };
    if (column_.type().lane() == Lane::kInt128) return Fill<Int128>(rescaled);
    Fill<int64_t>(rescaled);
  }

  [[noreturn]] void RefuseDecimal(const arrow::Decimal256& stored, size_t row) const {
    place_.Refuse(row, stored.ToString(As<arrow::DecimalType>(*array_.type()).scale()) +
                           " does not fit " + ToString(column_.type()));
  }

  void WholeDays() {
    constexpr int64_t kMillisecondsPerDay = kSecondsPerDay * 1000;
    Fill<int64_t>([&](int64_t i, size_t row) {
      const auto stored = Stored<int64_t>(i);
      if (stored % kMillisecondsPerDay != 0) place_.Refuse(row, "the date has a time of day");
      return stored / kMillisecondsPerDay;
    });
  }

  template <typename From>
  void Ticks() {
    const int digits = column_.type().scale - DigitsOfUnit(*array_.type());
    const auto factor = static_cast<int64_t>(kPowersOfTen[digits]);
    Fill<int64_t>([&](int64_t i, size_t row) {
      int64_t ticks = 0;
      if (__builtin_mul_overflow(Stored<From>(i), factor, &ticks)) {
        place_.Refuse(row, "the " + array_.type()->ToString() + " value " +
                               std::to_string(Stored<From>(i)) + " does not fit " +
                               ToString(column_.type()));
      }
      return ticks;
    });
  }

  template <typename StringAt>
  void Strings(StringAt string_at) {
    Fill<std::string_view>(string_at);
    column_.arena().KeepAlive(array_.data());
  }

  // Empty if the array has no such buffer.
  std::string_view BytesOf(size_t buffer) const {
    const arrow::BufferVector& buffers = array_.data()->buffers;
    if (buffer >= buffers.size() || buffers[buffer] == nullptr) return {};
    return std::string_view(*buffers[buffer]);
  }

  std::string_view Part(std::string_view bytes, int64_t begin, int64_t end, size_t row) const {
    if (begin < 0 || end < begin || end > std::ssize(bytes)) [[unlikely]] {
      place_.Refuse(row, "the array is malformed: this string lies outside its buffer");
    }
    return {bytes.data() + begin, static_cast<size_t>(end - begin)};
  }

  template <typename Offset>
  void OffsetStrings() {
    Strings([this, bytes = BytesOf(kFirstDataBuffer)](int64_t i, size_t row) {
      return Part(bytes, Stored<Offset>(i), Stored<Offset>(i + 1), row);
    });
  }

  void ViewStrings() {
    using View = arrow::BinaryViewType::c_type;
    Strings([this](int64_t i, size_t row) {
      const auto view = Stored<View>(i);
      const int64_t size = view.size();
      if (view.is_inline()) {
        const auto* own =
            reinterpret_cast<const char*>(fixed_values_) + (offset_ + i) * sizeof(View);
        return Part({own + sizeof(int32_t), arrow::BinaryViewType::kInlineSize}, 0, size, row);
      }
      const size_t buffer = kFirstDataBuffer + static_cast<uint32_t>(view.ref.buffer_index);
      return Part(BytesOf(buffer), view.ref.offset, view.ref.offset + size, row);
    });
  }

  void Uuids() {
    std::string text;
    Fill<std::string_view>([&](int64_t i, size_t) {
      const auto bytes = Stored<std::array<char, 16>>(i);
      text.clear();
      AppendHex({bytes.data(), bytes.size()}, text);
      std::ranges::transform(text, text.begin(), AsciiLower);
      for (const size_t dash : {8, 13, 18, 23}) text.insert(dash, 1, '-');
      return column_.arena().Copy(text);
    });
  }

  const arrow::Array& array_;
  const Picks* picks_;
  const Place& place_;
  Column& column_;
  const int64_t offset_ = array_.offset();
  const uint8_t* const fixed_values_ = array_.data()->buffers.size() > 1
                                           ? array_.data()->GetValues<uint8_t>(1, 0)
                                           : nullptr;
};

// `picks` is null for all rows in order.
Column ImportFlat(const arrow::Array& array, const Picks* picks, const Place& place) {
  Column column(TypeOfResolved(*array.type()), picks != nullptr ? picks->size() : array.length());
  Importer(array, picks, place, column).Import();
  CheckValues(column, place);
  return column;
}

}  // namespace

Column ImportPicks(const std::shared_ptr<arrow::Array>& array, const Picks& picks,
                   const Place& place) {
  if (LoadsAsJson(*array->type())) return ImportAsJson(array, picks, place);
  return ImportFlat(*array, &picks, place);
}

Column ImportArray(const std::shared_ptr<arrow::Array>& array, const Place& place) {
  const std::shared_ptr<arrow::DataType>& type = array->type();
  if (ResolveType(type) == type && !LoadsAsJson(*type) && type->id() != ArrowId::NA) {
    return ImportFlat(*array, nullptr, place);
  }
  Picks picks(array->length());
  std::iota(picks.begin(), picks.end(), 0);
  const std::shared_ptr<arrow::Array> values = ResolvePicks(array, picks, place);
  return ImportPicks(values, picks, place);
}

}  // namespace drumlin
