#include "kernels/codecs/value_list.h"

#include <algorithm>

#include "kernels/codecs/codec.h"

namespace drumlin {
namespace {

size_t StoredBytes(Type type) {
  return type.id == TypeId::kFloat ? sizeof(float) : BytesPerValue(type.lane());
}

template <typename Stored, typename T>
void WriteFixed(const Column& column, SectionWriter& out) {
  auto* stored = out.Add<Stored>(column.size());
  ForEachValue(column,
               [&](size_t row) { stored[row] = static_cast<Stored>(column.values<T>()[row]); });
}

void WriteStrings(const Column& column, SectionWriter& out) {
  const auto* strings = column.values<std::string_view>();
  auto* offsets = out.Add<uint32_t>(column.size() + 1);
  for (size_t row = 0; row < column.size(); ++row) {
    offsets[row + 1] = offsets[row] + (column.IsNull(row) ? 0 : strings[row].size());
  }
  char* next = out.Add<char>(offsets[column.size()]);
  ForEachValue(column, [&](size_t row) { next = std::ranges::copy(strings[row], next).out; });
}

class ListSearch final : public BlockSearch {
 public:
  ListSearch(const ValueList& list, std::span<const std::string> pieces)
      : list_(list), pieces_(pieces) {}

  void Keep(size_t block, Mask& rows) override { KeepMatching(list_.Text(block), pieces_, rows); }

 private:
  const ValueList& list_;
  std::span<const std::string> pieces_;
};

}  // namespace

size_t ValueListBytes(const Column& column) {
  if (!column.type().IsString()) return column.size() * StoredBytes(column.type());
  size_t bytes = (column.size() + 1) * sizeof(uint32_t);
  ForEachValue(column, [&](size_t row) { bytes += column.values<std::string_view>()[row].size(); });
  return bytes;
}

void WriteValueList(const Column& column, SectionWriter& out) {
  VisitLane(column.type().lane(), [&]<typename T>(T) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      WriteStrings(column, out);
    } else if (column.type().id == TypeId::kFloat) {
      WriteFixed<float, double>(column, out);
    } else {
      WriteFixed<T, T>(column, out);
    }
  });
}

ValueList::ValueList(SectionReader& in, Type type, size_t count) : type_(type), count_(count) {
  if (type.IsString()) {
    offsets_ = in.Take<uint32_t>(count + 1);
    CheckChunk(std::ranges::is_sorted(offsets_), "string offsets out of order");
    values_ = in.Take<char>(offsets_.back()).data();
  } else {
    values_ = in.Take<char>(count * StoredBytes(type), StoredBytes(type)).data();
  }
}

const void* ValueList::InPlace(size_t first) const {
  if (type_.IsString() || type_.id == TypeId::kFloat) return nullptr;
  return static_cast<const char*>(values_) + first * StoredBytes(type_);
}

void ValueList::Read(size_t first, size_t count, void* out) const {
  if (type_.IsString()) {
    auto* views = static_cast<std::string_view*>(out);
    for (size_t i = first; i < first + count; ++i) {
      *views++ = {text() + offsets_[i], offsets_[i + 1] - offsets_[i]};
    }
  } else if (type_.id == TypeId::kFloat) {
    std::copy_n(static_cast<const float*>(values_) + first, count, static_cast<double*>(out));
  } else {
    std::memcpy(out, InPlace(first), count * StoredBytes(type_));
  }
}

void ValueList::Pick(std::span<const uint32_t> places, void* out) const {
  VisitLane(type_.lane(), [&]<typename T>(T) {
    T* next = static_cast<T*>(out);
    if constexpr (std::is_same_v<T, std::string_view>) {
      for (const uint32_t i : places)
        *next++ = {text() + offsets_[i], offsets_[i + 1] - offsets_[i]};
    } else if (type_.id == TypeId::kFloat) {
      for (const uint32_t i : places)
        *next++ = static_cast<T>(static_cast<const float*>(values_)[i]);
    } else {
      for (const uint32_t i : places) *next++ = static_cast<const T*>(values_)[i];
    }
  });
}

TextBlock ValueList::Text(size_t block) const {
  const size_t first = block * kBlockRows;
  return {text(), offsets_.data() + first, std::min(kBlockRows, count_ - first)};
}

std::unique_ptr<BlockSearch> ValueList::Search(std::span<const std::string> pieces) const {
  return std::make_unique<ListSearch>(*this, pieces);
}

Column ValueList::ReadAll() const {
  Column column(type_, count_);
  Read(0, count_, column.values<char>());
  return column;
}

}  // namespace drumlin
