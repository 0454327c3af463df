#include "io/arrow/json.h"

#include <arrow/array.h>

#include <cmath>

#include "core/text.h"
#include "io/arrow/imported_types.h"
#include "io/column_writes.h"
#include "io/conversion.h"

namespace drumlin {
namespace {

using ArrowId = arrow::Type;

void AppendJsonString(std::string_view text, std::string& out) {
  constexpr std::string_view kEscaped = "\"\\\n\r\t";
  constexpr std::string_view kEscapes = "\"\\nrt";
  out += '"';
  for (const char& c : text) {
    if (c != '"' && c != '\\' && static_cast<uint8_t>(c) >= ' ') {
      out += c;
    } else if (const size_t escape = kEscaped.find(c); escape != std::string_view::npos) {
      out += '\\';
      out += kEscapes[escape];
    } else {
      out += "\\u00";
      AppendHex({&c, 1}, out);
    }
  }
  out += '"';
}

// The children of one level, converted a column at a time and then handed out one by one.
class Elements {
 public:
  Elements(const std::shared_ptr<arrow::Array>& array, Picks picks, const Place& place) {
    const std::shared_ptr<arrow::Array> values = ResolvePicks(array, picks, place);
    is_json_ = LoadsAsJson(*values->type());
    column_ = ImportPicks(values, picks, place);
  }

  bool IsNull(size_t index) const { return column_.IsNull(index); }

  void Append(size_t index, std::string& out) const {
    if (IsNull(index)) {
      out += "null";
    } else if (is_json_) {
      out += column_.values<std::string_view>()[index];
    } else if (IsBare(index)) {
      out += ToString(column_.GetValue(index));
    } else {
      AppendAsKey(index, out);
    }
  }

  void AppendAsKey(size_t index, std::string& out) const {
    AppendJsonString(ToString(column_.GetValue(index)), out);
  }

 private:
  bool IsBare(size_t index) const {
    const Type type = column_.type();
    return type.IsFloating() ? std::isfinite(column_.values<double>()[index])
                             : type.IsExactNumber() || type.id == TypeId::kBoolean;
  }

  Column column_;
  bool is_json_;
};

// Calls `append(row, text)` for each row that is not NULL, in order.
template <typename AppendRow>
Column BuildTexts(const Picks& picks, AppendRow append) {
  Column column(Type::Varchar(), picks.size());
  std::string text;
  for (size_t row = 0; row < picks.size(); ++row) {
    if (picks[row] == kNullPick) {
      SetNullAndZero(column, row);
      continue;
    }
    text.clear();
    append(row, text);
    column.Set<std::string_view>(row, text);
  }
  return column;
}

// The elements of the picked lists, one list after another.
struct Flattened {
  template <typename Lists>
  Flattened(const Lists& lists, const Picks& list_picks, const Place& list_place)
      : place(list_place) {
    for (size_t row = 0; row < list_picks.size(); ++row) {
      const int64_t list = list_picks[row];
      const int64_t first = list == kNullPick ? 0 : lists.value_offset(list);
      const int64_t length = list == kNullPick ? 0 : lists.value_length(list);
      if (first < 0 || length < 0 || length > lists.values()->length() - first) {
        list_place.Refuse(row, "the array is malformed: this list lies outside its elements");
      }
      for (int64_t i = 0; i < length; ++i) {
        picks.push_back(first + i);
        rows.push_back(list_place.RowOf(row));
      }
      bounds.push_back(picks.size());
    }
    place.rows = rows;
  }

  template <typename AppendElement>
  Column Join(const Picks& list_picks, std::string_view brackets, AppendElement append) const {
    return BuildTexts(list_picks, [&](size_t row, std::string& out) {
      out += brackets.front();
      for (size_t i = bounds[row]; i < bounds[row + 1]; ++i) {
        if (i > bounds[row]) out += ',';
        append(i, out);
      }
      out += brackets.back();
    });
  }

  Picks picks;
  std::vector<size_t> rows;
  std::vector<size_t> bounds{0};
  Place place;
};

template <typename Lists>
Column ListTexts(const arrow::Array& array, const Picks& picks, const Place& place) {
  const auto& lists = static_cast<const Lists&>(array);
  const Flattened flat(lists, picks, place);
  const Elements elements(lists.values(), flat.picks, flat.place);
  return flat.Join(picks, "[]", [&](size_t i, std::string& out) { elements.Append(i, out); });
}

Column MapTexts(const arrow::MapArray& maps, const Picks& picks, const Place& place) {
  const Flattened flat(maps, picks, place);
  const auto& entries = static_cast<const arrow::StructArray&>(*maps.values());
  const Elements keys(entries.field(0), flat.picks, flat.place);
  const Elements items(entries.field(1), flat.picks, flat.place);
  return flat.Join(picks, "{}", [&](size_t i, std::string& out) {
    keys.AppendAsKey(i, out);
    out += ':';
    items.Append(i, out);
  });
}

Column StructTexts(const arrow::StructArray& structs, const Picks& picks, const Place& place) {
  std::vector<Elements> fields;
  std::vector<std::string> labels;
  for (int i = 0; i < structs.num_fields(); ++i) {
    fields.emplace_back(structs.field(i), picks, place);
    std::string& label = labels.emplace_back(i == 0 ? "" : ",");
    AppendJsonString(structs.type()->field(i)->name(), label);
    label += ':';
  }
  Column column = BuildTexts(picks, [&](size_t row, std::string& out) {
    out += '{';
    for (size_t i = 0; i < fields.size(); ++i) {
      out += labels[i];
      fields[i].Append(row, out);
    }
    out += '}';
  });
  // Nothing else has checked the fields' names.
  CheckValues(column, place);
  return column;
}

// Where each picked row lies among the values of its member.
Picks PicksInMembers(const arrow::UnionArray& unions, Picks picks, const Place& place) {
  const bool is_dense = unions.mode() == arrow::UnionMode::DENSE;
  for (size_t row = 0; row < picks.size(); ++row) {
    int64_t& pick = picks[row];
    if (pick == kNullPick) continue;
    const int member = unions.type_code(pick) < 0 ? -1 : unions.child_id(pick);
    if (is_dense) pick = static_cast<const arrow::DenseUnionArray&>(unions).value_offset(pick);
    if (member < 0 || pick < 0 || pick >= unions.data()->child_data[member]->length) {
      place.Refuse(row, "the array is malformed: this value is in none of the union's members");
    }
  }
  return picks;
}

Column UnionTexts(const arrow::UnionArray& unions, Picks picks, const Place& place) {
  const Picks in_members = PicksInMembers(unions, picks, place);
  std::vector<Elements> members;
  for (int member = 0; member < unions.num_fields(); ++member) {
    Picks own = in_members;
    for (size_t row = 0; row < own.size(); ++row) {
      if (picks[row] == kNullPick || unions.child_id(picks[row]) != member) own[row] = kNullPick;
    }
    members.emplace_back(unions.field(member), std::move(own), place);
  }
  // A union has no validity of its own.
  for (size_t row = 0; row < picks.size(); ++row) {
    if (picks[row] != kNullPick && members[unions.child_id(picks[row])].IsNull(row)) {
      picks[row] = kNullPick;
    }
  }
  return BuildTexts(picks, [&](size_t row, std::string& out) {
    members[unions.child_id(picks[row])].Append(row, out);
  });
}

Column IntervalTexts(const arrow::Array& array, const Picks& picks) {
  constexpr int64_t kNanosecondsPerMillisecond = 1'000'000;
  return BuildTexts(picks, [&](size_t row, std::string& out) {
    arrow::MonthDayNanoIntervalType::MonthDayNanos parts{};
    if (array.type_id() == ArrowId::INTERVAL_MONTHS) {
      parts.months = static_cast<const arrow::MonthIntervalArray&>(array).Value(picks[row]);
    } else if (array.type_id() == ArrowId::INTERVAL_DAY_TIME) {
      const auto value = static_cast<const arrow::DayTimeIntervalArray&>(array).Value(picks[row]);
      parts = {0, value.days, value.milliseconds * kNanosecondsPerMillisecond};
    } else {
      parts = static_cast<const arrow::MonthDayNanoIntervalArray&>(array).Value(picks[row]);
    }
    out += R"({"months":)" + std::to_string(parts.months) + R"(,"days":)" +
           std::to_string(parts.days) + R"(,"nanoseconds":)" + std::to_string(parts.nanoseconds) +
           "}";
  });
}

}  // namespace

Column ImportAsJson(const std::shared_ptr<arrow::Array>& array, const Picks& picks,
                    const Place& place) {
  switch (array->type_id()) {
    case ArrowId::LIST:
      return ListTexts<arrow::ListArray>(*array, picks, place);
    case ArrowId::LARGE_LIST:
      return ListTexts<arrow::LargeListArray>(*array, picks, place);
    case ArrowId::LIST_VIEW:
      return ListTexts<arrow::ListViewArray>(*array, picks, place);
    case ArrowId::LARGE_LIST_VIEW:
      return ListTexts<arrow::LargeListViewArray>(*array, picks, place);
    case ArrowId::FIXED_SIZE_LIST:
      return ListTexts<arrow::FixedSizeListArray>(*array, picks, place);
    case ArrowId::MAP:
      return MapTexts(static_cast<const arrow::MapArray&>(*array), picks, place);
    case ArrowId::STRUCT:
      return StructTexts(static_cast<const arrow::StructArray&>(*array), picks, place);
    case ArrowId::SPARSE_UNION:
    case ArrowId::DENSE_UNION:
      return UnionTexts(static_cast<const arrow::UnionArray&>(*array), picks, place);
    default:
      return IntervalTexts(*array, picks);
  }
}

}  // namespace drumlin
