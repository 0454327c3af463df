#include "kernels/packed_batch.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "kernels/simd/widening.h"

namespace drumlin {
namespace {

using Offset = int32_t;

// Bitmaps are whole words.
constexpr size_t BitmapBytes(size_t bits) { return (bits + 63) / 64 * sizeof(uint64_t); }

bool TestBit(const Buffer& bitmap, size_t bit) {
  return ((bitmap.data()[bit / 8] >> (bit % 8)) & 1) != 0;
}

// Writes `count` bits from bit `at` on: those of `words`, or without any, ones.
void PutBits(const uint64_t* words, size_t count, size_t at, Buffer& bitmap) {
  bitmap.Resize(BitmapBytes(at + count));
  uint64_t* out = bitmap.As<uint64_t>() + at / 64;
  const size_t shift = at % 64;
  uint64_t carried = shift > 0 ? *out & ((uint64_t{1} << shift) - 1) : 0;
  for (size_t done = 0; done < count; done += 64) {
    const uint64_t word = words != nullptr ? words[done / 64] : ~uint64_t{0};
    *out++ = carried | word << shift;
    carried = shift > 0 ? word >> (64 - shift) : 0;
  }
  if (count > 0) *out = carried;  // In the buffer's padding, if the bits end before it.
}

bool HasFixedWidth(Type type) {
  return !type.IsString() && type.id != TypeId::kBoolean && type.id != TypeId::kNull;
}

// Calls `visit` with a value of the C++ type in which a type of fixed width is packed.
template <typename Visitor>
auto VisitPacked(Type type, Visitor visit) {
  switch (type.id) {
    case TypeId::kTinyInt:
      return visit(int8_t{});
    case TypeId::kSmallInt:
      return visit(int16_t{});
    case TypeId::kInteger:
    case TypeId::kDate:
      return visit(int32_t{});
    case TypeId::kDecimal:
      return visit(Int128{});
    case TypeId::kFloat:
      return visit(float{});
    case TypeId::kDouble:
      return visit(double{});
    default:
      return visit(int64_t{});
  }
}

size_t ValueBytes(Type type, size_t rows) {
  if (type.IsString()) return (rows + 1) * sizeof(Offset);
  if (!HasFixedWidth(type)) return type.id == TypeId::kBoolean ? BitmapBytes(rows) : 0;
  return rows * VisitPacked(type, [](auto value) { return sizeof(value); });
}

template <typename From, typename To>
void Convert(const From* __restrict in, size_t count, To* __restrict out) {
  if constexpr (requires { SignExtend(in, count, out); }) {
    SignExtend(in, count, out);
  } else if constexpr (std::is_same_v<From, To>) {
    std::copy_n(in, count, out);
  } else if constexpr (!std::is_same_v<From, std::string_view>) {
    for (size_t i = 0; i < count; ++i) out[i] = static_cast<To>(in[i]);
  }
}

// Whole strides, so that a string costs one or two moves, and no branch on its length.
template <size_t kStride>
void CopyShortStrings(const std::string_view* __restrict strings, size_t count,
                      const Offset* __restrict starts, char* __restrict text) {
  static_assert(kStride <= Buffer::kPadding);
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) std::memcpy(text + starts[i], strings[i].data(), kStride);
}

// `sizes` has every bit that any string's size has.
void CopyStrings(const std::string_view* strings, size_t count, size_t sizes, bool is_padded,
                 const Offset* starts, char* text) {
  if (is_padded && sizes < 16) return CopyShortStrings<16>(strings, count, starts, text);
  if (is_padded && sizes < 32) return CopyShortStrings<32>(strings, count, starts, text);
  if (is_padded && sizes < 64) return CopyShortStrings<64>(strings, count, starts, text);
  for (size_t i = 0; i < count; ++i) std::ranges::copy(strings[i], text + starts[i]);
}

void RequireFittingOffsets(size_t text_bytes) {
  if (text_bytes > INT32_MAX) {
    Fail(ErrorKind::kUnsupported, "one batch's column holds over 2 GB of strings");
  }
}

void ReserveBytes(Buffer& buffer, double bytes) {
  const size_t size = buffer.size();
  buffer.Resize(std::max(size, static_cast<size_t>(bytes)));
  buffer.Resize(size);
}

}  // namespace

PackedColumn::PackedColumn(Type type) : type_(type) {
  if (type.IsString()) values_ = Buffer::Zeroed(sizeof(Offset));
}

PackedColumn::PackedColumn(const Column& column) : PackedColumn(column.type()) {
  ReserveBytes(values_, static_cast<double>(ValueBytes(type_, column.size())));
  for (size_t first = 0; first < column.size(); first += kBlockRows) {
    AppendVector(column.View(first / kBlockRows), std::min(kBlockRows, column.size() - first));
  }
}

size_t PackedColumn::CountNulls() const {
  if (type_.id == TypeId::kNull) return size_;
  if (validity_.size() == 0) return 0;
  const auto* words = validity_.As<uint64_t>();
  size_t valid = 0;
  for (size_t i = 0; i < size_ / 64; ++i) valid += std::popcount(words[i]);
  if (size_ % 64 != 0) valid += std::popcount(words[size_ / 64] << (64 - size_ % 64));
  return size_ - valid;
}

void PackedColumn::AppendValidity(const uint64_t* words, size_t rows) {
  if (validity_.size() == 0) {
    if (words == nullptr) return;
    PutBits(nullptr, size_, 0, validity_);
  }
  PutBits(words, rows, size_, validity_);
}

void PackedColumn::AppendVector(const Vector& vector, size_t rows, bool is_padded) {
  if (type_.IsString()) {
    AppendStrings(vector, rows, is_padded);
  } else if (type_.id == TypeId::kBoolean) {
    AppendBooleans(vector, rows);
  } else if (HasFixedWidth(type_)) {
    values_.Resize(ValueBytes(type_, size_ + rows));
    VisitPacked(type_, [&]<typename To>(To) {
      To* out = values_.As<To>() + size_;
      VisitLane(vector.lane, [&]<typename From>(From) { Convert(vector.As<From>(), rows, out); });
      if (vector.validity == nullptr) return;
      (Mask::FirstRows(rows) - *vector.validity).ForEach([out](size_t row) { out[row] = 0; });
    });
  }
  AppendValidity(vector.validity != nullptr ? vector.validity->words.data() : nullptr, rows);
  size_ += rows;
}

void PackedColumn::AppendBooleans(const Vector& vector, size_t rows) {
  std::array<uint8_t, kBlockRows> bytes{};
  VisitLane(vector.lane,
            [&]<typename From>(From) { Convert(vector.As<From>(), rows, bytes.data()); });
  Mask bits{};
  for (size_t first = 0; first < rows; first += 8) {
    uint64_t eight = 0;
    std::memcpy(&eight, &bytes[first], sizeof eight);
    // The product's top byte collects the low bit of each byte.
    const uint64_t collected = (eight & 0x0101010101010101) * 0x0102040810204080 >> 56;
    bits.words[first / 64] |= collected << (first % 64);
  }
  if (vector.validity != nullptr) bits &= *vector.validity;
  PutBits(bits.words.data(), rows, size_, values_);
}

void PackedColumn::AppendStrings(const Vector& vector, size_t rows, bool is_padded) {
  if (rows == 0) return;
  const auto* strings = vector.As<std::string_view>();
  // Without a constructor, which would fill it for every block.
  alignas(std::string_view) std::byte room[kBlockRows * sizeof(std::string_view)];
  if (vector.validity != nullptr) {
    static constexpr char kNothing[Buffer::kPadding] = {};
    auto* copies =
        static_cast<std::string_view*>(std::memcpy(room, strings, rows * sizeof(std::string_view)));
    (Mask::FirstRows(rows) - *vector.validity).ForEach([copies](size_t row) {
      copies[row] = kNothing;
    });
    strings = copies;
  }

  values_.Resize(ValueBytes(type_, size_ + rows));
  Offset* __restrict offsets = values_.As<Offset>() + size_;
  const size_t begin = text_.size();
  const uintptr_t origin = reinterpret_cast<uintptr_t>(strings[0].data()) - begin;
  size_t end = begin;
  size_t sizes = 0;
  uintptr_t gaps = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < rows; ++i) {
    gaps |= reinterpret_cast<uintptr_t>(strings[i].data()) ^ (origin + end);
    sizes |= strings[i].size();
    end += strings[i].size();
    offsets[i + 1] = static_cast<Offset>(end);
  }
  RequireFittingOffsets(end);
  if (end == begin) return;
  if (gaps == 0) return text_.Append(strings[0].data(), end - begin);
  text_.Resize(end);
  CopyStrings(strings, rows, sizes, is_padded, offsets, text_.As<char>());
}

void PackedColumn::AppendColumn(const PackedColumn& other) {
  Invariant(other.type_ == type_, "appended columns have one type");
  if (type_.IsString()) {
    RequireFittingOffsets(text_.size() + other.text_.size());
    values_.Resize(ValueBytes(type_, size_ + other.size_));
    std::transform(other.values_.As<Offset>(), other.values_.As<Offset>() + other.size_ + 1,
                   values_.As<Offset>() + size_,
                   [base = static_cast<Offset>(text_.size())](Offset at) { return base + at; });
    text_.Append(other.text_.data(), other.text_.size());
  } else if (type_.id == TypeId::kBoolean) {
    PutBits(other.values_.As<uint64_t>(), other.size_, size_, values_);
  } else {
    values_.Append(other.values_.data(), other.values_.size());
  }
  AppendValidity(other.validity_.size() > 0 ? other.validity_.As<uint64_t>() : nullptr,
                 other.size_);
  size_ += other.size_;
}

void PackedColumn::Truncate(size_t rows) {
  size_ = std::min(size_, rows);
  if (validity_.size() > 0) validity_.Resize(BitmapBytes(size_));
  values_.Resize(ValueBytes(type_, size_));
  if (type_.IsString()) text_.Resize(values_.As<Offset>()[size_]);
}

void PackedColumn::Reserve(double factor) {
  // Strings vary in length, and growing would copy them all.
  constexpr double kTextMargin = 1.06;
  ReserveBytes(values_, factor * static_cast<double>(values_.size()));
  ReserveBytes(text_, factor * kTextMargin * static_cast<double>(text_.size()));
}

void PackedColumn::Trim() {
  for (Buffer* buffer : {&values_, &text_}) {
    if (buffer->capacity() > buffer->size() + buffer->size() / 2) {
      *buffer = Buffer::CopyOf(buffer->bytes());
    }
  }
}

Column PackedColumn::Unpack() const {
  if (type_.id == TypeId::kNull) return Column::Repeat(Value::Null(type_), size_);
  Column column(type_, size_);
  if (type_.IsString()) {
    const std::string_view text = column.arena().Copy({text_.As<char>(), text_.size()});
    const auto* offsets = values_.As<Offset>();
    for (size_t row = 0; row < size_; ++row) {
      column.values<std::string_view>()[row] =
          text.substr(offsets[row], offsets[row + 1] - offsets[row]);
    }
  } else if (type_.id == TypeId::kBoolean) {
    for (size_t row = 0; row < size_; ++row) column.values<int64_t>()[row] = TestBit(values_, row);
  } else {
    VisitPacked(type_, [&]<typename From>(From) {
      VisitLane(type_.lane(), [&]<typename To>(To) {
        if constexpr (!std::is_same_v<To, std::string_view>) {
          Convert(values_.As<From>(), size_, column.values<To>());
        }
      });
    });
  }
  for (size_t row = 0; validity_.size() > 0 && row < size_; ++row) {
    if (!TestBit(validity_, row)) column.SetNull(row);
  }
  return column;
}

PackedBatch PackedBatch::Empty(const Schema& schema) {
  PackedBatch batch;
  batch.columns.reserve(schema.size());
  for (const Field& field : schema) batch.columns.emplace_back(field.type);
  return batch;
}

PackedBatch PackedBatch::Of(const Batch& batch) {
  PackedBatch packed{.rows = batch.rows};
  packed.columns.reserve(batch.columns.size());
  for (const Column& column : batch.columns) packed.columns.emplace_back(column);
  return packed;
}

size_t PackedBatch::used_bytes() const {
  size_t bytes = 0;
  for (const PackedColumn& column : columns) bytes += column.used_bytes();
  return bytes;
}

size_t PackedBatch::allocated_bytes() const {
  size_t bytes = 0;
  for (const PackedColumn& column : columns) bytes += column.allocated_bytes();
  return bytes;
}

void PackedBatch::Append(const PackedBatch& other) {
  for (size_t i = 0; i < columns.size(); ++i) columns[i].AppendColumn(other.columns[i]);
  rows += other.rows;
}

Batch PackedBatch::Unpack() const {
  Batch batch{.rows = rows};
  batch.columns.reserve(columns.size());
  for (const PackedColumn& column : columns) batch.columns.push_back(column.Unpack());
  return batch;
}

}  // namespace drumlin
