#include "io/arrow/picks.h"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace drumlin {
namespace {

using ArrowId = arrow::Type;

bool IsExtension(const arrow::DataType& type, std::string_view name) {
  return type.id() == ArrowId::EXTENSION &&
         static_cast<const arrow::ExtensionType&>(type).extension_name() == name;
}

bool LoadsAsStorage(const arrow::DataType& type) {
  return type.id() == ArrowId::EXTENSION && !IsUuid(type) && !IsExtension(type, "arrow.bool8");
}

// Calls `visit` with a zero of the integer type.
template <typename Visit>
void VisitInteger(const arrow::DataType& type, Visit visit) {
  const bool is_signed = arrow::is_signed_integer(type.id());
  switch (type.byte_width()) {
    case 1:
      return is_signed ? visit(int8_t{}) : visit(uint8_t{});
    case 2:
      return is_signed ? visit(int16_t{}) : visit(uint16_t{});
    case 4:
      return is_signed ? visit(int32_t{}) : visit(uint32_t{});
    default:
      return is_signed ? visit(int64_t{}) : visit(uint64_t{});
  }
}

// A producer's buffers need not be aligned.
template <typename T>
class Integers {
 public:
  explicit Integers(const arrow::ArrayData& data)
      : bytes_(data.GetValues<uint8_t>(1, data.offset * sizeof(T))) {}

  T operator[](int64_t index) const {
    T value;
    std::memcpy(&value, bytes_ + index * sizeof(T), sizeof(T));
    return value;
  }

 private:
  const uint8_t* bytes_;
};

void MarkNulls(const arrow::Array& array, Picks& picks) {
  if (array.type_id() == ArrowId::NA) std::ranges::fill(picks, kNullPick);
  const uint8_t* valid = array.null_bitmap_data();
  if (valid == nullptr || !array.data()->MayHaveNulls()) return;
  const int64_t offset = array.offset();
  for (int64_t& pick : picks) {
    if (pick != kNullPick && !arrow::bit_util::GetBit(valid, offset + pick)) pick = kNullPick;
  }
}

template <typename Index>
void FollowIndices(const arrow::ArrayData& codes, Picks& picks, const Place& place) {
  const Integers<Index> indices(codes);
  const int64_t values = codes.dictionary->length;
  for (size_t row = 0; row < picks.size(); ++row) {
    if (picks[row] == kNullPick) continue;
    const Index index = indices[picks[row]];
    if (std::cmp_less(index, 0) || std::cmp_greater_equal(index, values)) {
      place.Refuse(row, fmt::format("the index {} is out of bounds for a dictionary of {} values",
                                    +index, values));
    }
    picks[row] = static_cast<int64_t>(index);
  }
}

template <typename End>
void FollowRuns(const arrow::ArrayData& runs, Picks& picks, const Place& place) {
  const Integers<End> ends(*runs.child_data[0]);
  const int64_t count = std::min(runs.child_data[0]->length, runs.child_data[1]->length);
  const auto start_of = [&](int64_t run) {
    return run == 0 ? 0 : static_cast<int64_t>(ends[run - 1]);
  };
  int64_t run = 0;
  for (size_t row = 0; row < picks.size(); ++row) {
    if (picks[row] == kNullPick) continue;
    const int64_t at = runs.offset + picks[row];
    if (run == count || at < start_of(run) || at >= start_of(run + 1)) {
      run = 0;
      for (int64_t above = count; run < above;) {
        const int64_t middle = run + (above - run) / 2;
        if (start_of(middle + 1) <= at) {
          run = middle + 1;
        } else {
          above = middle;
        }
      }
      if (run == count || (run + 1 < count && start_of(run + 2) <= start_of(run + 1)) ||
          (run > 0 && start_of(run) <= start_of(run - 1))) {
        place.Refuse(row, "the array is malformed: its run ends do not rise to its length");
      }
    }
    picks[row] = run;
  }
}

}  // namespace

bool IsUuid(const arrow::DataType& type) { return IsExtension(type, "arrow.uuid"); }

std::shared_ptr<arrow::DataType> ResolveType(std::shared_ptr<arrow::DataType> type) {
  if (type->id() == ArrowId::DICTIONARY) {
    return ResolveType(static_cast<const arrow::DictionaryType&>(*type).value_type());
  }
  if (type->id() == ArrowId::RUN_END_ENCODED) return ResolveType(type->field(1)->type());
  if (!LoadsAsStorage(*type)) return type;
  return ResolveType(static_cast<const arrow::ExtensionType&>(*type).storage_type());
}

std::shared_ptr<arrow::Array> ResolvePicks(std::shared_ptr<arrow::Array> array, Picks& picks,
                                           const Place& place) {
  while (true) {
    MarkNulls(*array, picks);
    const arrow::ArrayData& data = *array->data();
    if (array->type_id() == ArrowId::DICTIONARY) {
      VisitInteger(*static_cast<const arrow::DictionaryType&>(*data.type).index_type(),
                   [&]<typename Index>(Index) { FollowIndices<Index>(data, picks, place); });
      // DictionaryArray::dictionary() fills a cache, which tasks over one array would race for.
      array = arrow::MakeArray(data.dictionary);
    } else if (array->type_id() == ArrowId::RUN_END_ENCODED) {
      VisitInteger(*data.child_data[0]->type,
                   [&]<typename End>(End) { FollowRuns<End>(data, picks, place); });
      array = arrow::MakeArray(data.child_data[1]);
    } else if (LoadsAsStorage(*data.type)) {
      array = std::shared_ptr(static_cast<const arrow::ExtensionArray&>(*array).storage());
    } else {
      return array;
    }
  }
}

}  // namespace drumlin
