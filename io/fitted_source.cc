#include "io/fitted_source.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/ascii.h"
#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"
#include "core/text.h"
#include "io/conversion.h"
#include "io/folder_columns.h"

namespace drumlin {
namespace {

// Gives every column a name of its own.
void MendNames(Input& input) {
  if (input.columns.empty()) Fail(ErrorKind::kData, "{}: there is no column", input.name);
  CheckTableColumns(input.name, input.columns.size());
  std::unordered_set<std::string> taken;
  std::vector<size_t> to_rename;
  for (size_t i = 0; i < input.columns.size(); ++i) {
    const std::string& name = input.columns[i].name;
    if (!IsValidUtf8(name)) {
      Fail(ErrorKind::kData, "{}: the name of column {}, {}, is not valid UTF-8", input.name, i + 1,
           QuoteValue(name));
    }
    CheckName(fmt::format("{}: the name of column {}", input.name, i + 1), name);
    if (name.empty() || !taken.insert(FoldName(name)).second) to_rename.push_back(i);
  }
  std::unordered_map<std::string, int> last_numbers;
  for (const size_t i : to_rename) {
    const std::string old_name = input.columns[i].name;
    const std::string stem = old_name.empty() ? fmt::format("column{}", i + 1) : old_name;
    std::string& name = input.columns[i].name = stem;
    int& number = last_numbers.try_emplace(FoldName(stem), 1).first->second;
    while (!taken.insert(FoldName(name)).second) name = fmt::format("{}_{}", stem, ++number);
    if (!input.has_names) continue;
    const std::string cause = old_name.empty() ? "has no name" : "repeats an earlier one's name";
    input.notices.push_back(fmt::format("column {} {}, and loads as \"{}\"", i + 1, cause, name));
  }
}

// A file's own column is exact, where a folder's name may hold only the month of a date.
void DropRepeatedFolderColumns(Input& input, const std::optional<Schema>& target) {
  const bool fills_table = !input.has_names && target && input.columns.size() == target->size();
  const auto is_own = [&](const std::string& name) {
    const auto has_name = [&](const auto& column) { return SameName(column.name, name); };
    return fills_table ? std::ranges::any_of(*target, has_name)
                       : std::ranges::any_of(input.columns, has_name);
  };
  std::erase_if(input.folder_columns, [&](const FolderColumn& column) {
    if (!is_own(column.name)) return false;
    input.notices.push_back(fmt::format(
        "column \"{}\" is read from the file, not from its folder's name", column.name));
    return true;
  });
}

// What the inputs so far hold under one name.
struct ColumnSummary {
  void Add(const InputColumn& column, const Input& input) {
    if (column.text) {
      text.Merge(*column.text);
      if (column.type.id != TypeId::kNull) text_input = &input;
    } else if (column.type.id != TypeId::kNull) {
      Widen(column.type, input);
    }
  }

  void Widen(Type other, const Input& input) {
    const std::optional<Type> wider = WiderType(type, other);
    if (!wider) {
      Fail(ErrorKind::kData,
           "column \"{}\" is {} in {} but {} in {}; create the table first to choose its type",
           name, ToString(type), typed_input->name, ToString(other), input.name);
    }
    if (type != *wider) typed_input = &input;
    type = *wider;
  }

  Type Finish() {
    // Any text is a string, whatever it looks like.
    if (text_input != nullptr && !type.IsString()) Widen(text.ToType(), *text_input);
    return type.id == TypeId::kNull ? Type::Varchar() : type;
  }

  std::string name;
  Type type;
  const Input* typed_input = nullptr;
  TextShape text;
  const Input* text_input = nullptr;
};

Schema UnifySchemas(const std::vector<Input>& inputs) {
  std::vector<ColumnSummary> summaries;
  std::unordered_map<std::string, size_t> positions;
  const auto add = [&](const InputColumn& column, const Input& input) {
    const auto [entry, is_new] = positions.emplace(FoldName(column.name), summaries.size());
    if (is_new) summaries.push_back({.name = column.name});
    summaries[entry->second].Add(column, input);
  };
  for (const Input& input : inputs) {
    for (const InputColumn& column : input.columns) add(column, input);
  }
  for (const Input& input : inputs) {
    for (const FolderColumn& column : input.folder_columns) {
      add({column.name, column.shape.ToType(), column.shape}, input);
    }
  }
  Schema schema;
  for (ColumnSummary& summary : summaries) schema.push_back({summary.name, summary.Finish()});
  return schema;
}

// Gives their positions.
std::vector<size_t> NoteFolderColumns(Input& input, const Schema& schema) {
  std::vector<size_t> positions;
  std::vector<std::string_view> names;
  for (const FolderValue& matched : MatchFolderColumns(input, schema)) {
    const Field& field = schema[matched.position];
    if (field.type.IsNumber() && IsPaddedNumber(input.folder_columns[positions.size()])) {
      input.notices.push_back(fmt::format("column \"{}\" is {}, so its folder's leading zeros go",
                                          field.name, ToString(field.type)));
    }
    positions.push_back(matched.position);
    names.push_back(field.name);
  }
  if (names.empty()) return positions;
  // Sorted, so that folders in another order share the notice.
  std::ranges::sort(names);
  input.notices.push_back(
      fmt::format("folder names give the column{} \"{}\" (see --no-folder-columns)",
                  names.size() > 1 ? "s" : "", fmt::join(names, "\", \"")));
  return positions;
}

// Refuses columns of another kind than the table's, and notes the lesser differences.
void CompareColumns(Input& input, const Schema& schema) {
  const std::vector<size_t> positions = MatchColumns(input, schema);
  std::vector<bool> present(schema.size());
  for (const size_t position : NoteFolderColumns(input, schema)) present[position] = true;
  for (size_t i = 0; i < positions.size(); ++i) {
    const InputColumn& column = input.columns[i];
    const Type to = schema[positions[i]].type;
    present[positions[i]] = true;
    if (column.text || column.type.id == TypeId::kNull) continue;
    if (!MayConvert(column.type, to)) {
      Fail(ErrorKind::kData, "{}: column \"{}\" is {}, but the table's is {}", input.name,
           column.name, ToString(column.type), ToString(to));
    }
    if (column.type.id != to.id && !(column.type.IsInteger() && to.IsInteger())) {
      input.notices.push_back(fmt::format("column \"{}\" is {}, and loads as {}", column.name,
                                          ToString(column.type), ToString(to)));
    }
  }
  for (size_t i = 0; i < schema.size(); ++i) {
    if (present[i]) continue;
    input.notices.push_back(
        fmt::format("column \"{}\" is missing, and loads as NULL", schema[i].name));
  }
}

// What many files share is said once.
void ReportNotices(const std::vector<Input>& inputs, const LoadOptions& options) {
  if (!options.on_notice) return;
  std::unordered_map<std::string_view, size_t> counts;
  for (const Input& input : inputs) {
    for (const std::string& notice : input.notices) ++counts[notice];
  }
  for (const Input& input : inputs) {
    for (const std::string& notice : input.notices) {
      const size_t count = std::exchange(counts[notice], 0);
      if (count == 0) continue;
      const std::string others = count > 1 ? fmt::format(" and {} more", count - 1) : "";
      options.on_notice(fmt::format("{}{}: {}", input.name, others, notice));
    }
  }
}

class FittedSource final : public TableSource {
 public:
  FittedSource(std::vector<Input> inputs, Schema schema)
      : inputs_(std::move(inputs)), schema_(std::move(schema)) {}

  const Schema& schema() const override { return schema_; }

  Task Next() override {
    for (; current_ < inputs_.size(); ++current_) {
      const Input& input = inputs_[current_];
      if (reader_ == nullptr) Start(input);
      InputPiece piece = reader_->Next();
      if (piece.decode) {
        return [this, &input, matches = matches_, piece = std::move(piece)] {
          return Fit(piece.decode(), *matches, {.input = input.name, .first_row = piece.first_row});
        };
      }
      reader_.reset();
    }
    return {};
  }

 private:
  struct Matches {
    std::vector<size_t> positions;
    std::vector<FolderValue> folder_values;
  };

  void Start(const Input& input) {
    matches_ = std::make_shared<const Matches>(
        Matches{MatchColumns(input, schema_), MatchFolderColumns(input, schema_)});
    Schema wanted;
    for (const size_t position : matches_->positions) wanted.push_back(schema_[position]);
    reader_ = input.read(wanted);
  }

  Batch Fit(Batch decoded, const Matches& matches, Place place) const {
    const std::vector<size_t>& positions = matches.positions;
    Batch batch = Batch::Empty(schema_);
    batch.rows = decoded.rows;
    for (size_t i = 0; i < positions.size(); ++i) {
      const Field& field = schema_[positions[i]];
      place.column = field.name;
      batch.columns[positions[i]] = ConvertColumn(std::move(decoded.columns[i]), field.type, place);
    }
    for (const auto& [position, value] : matches.folder_values) {
      batch.columns[position] = Column::Repeat(value, batch.rows);
    }
    for (Column& column : batch.columns) {
      if (column.size() == 0) column = Column::Repeat(Value::Null(column.type()), batch.rows);
    }
    return batch;
  }

  std::vector<Input> inputs_;
  Schema schema_;
  size_t current_ = 0;
  std::unique_ptr<InputReader> reader_;
  std::shared_ptr<const Matches> matches_;
};

// Those of the schema in order, but for the ones that folders give.
std::vector<size_t> MatchByPosition(const Input& input, const Schema& schema) {
  const std::vector<FolderValue> from_folders = MatchFolderColumns(input, schema);
  std::vector<size_t> positions;
  for (size_t i = 0; i < schema.size(); ++i) {
    if (std::ranges::count(from_folders, i, &FolderValue::position) == 0) positions.push_back(i);
  }
  if (positions.size() != input.columns.size()) {
    Fail(ErrorKind::kData, "{}: it has {} columns and no header, but the table has {}{}",
         input.name, input.columns.size(), positions.size(),
         from_folders.empty() ? "" : " beside those that folders give");
  }
  return positions;
}

std::string SuggestColumn(const std::string& misspelt, const Schema& schema) {
  std::vector<std::string> names;
  for (const Field& field : schema) names.push_back(field.name);
  return SuggestName(misspelt, names);
}

}  // namespace

std::vector<size_t> MatchColumns(const Input& input, const Schema& schema) {
  if (!input.has_names) return MatchByPosition(input, schema);
  std::unordered_map<std::string, size_t> by_name;
  for (size_t i = 0; i < schema.size(); ++i) by_name.emplace(FoldName(schema[i].name), i);
  // A text file's header has lost its padding.
  for (size_t i = 0; i < schema.size() && input.columns.front().text; ++i) {
    by_name.emplace(FoldName(TrimAsciiBlanks(schema[i].name)), i);
  }
  std::vector<size_t> positions;
  for (const InputColumn& column : input.columns) {
    const auto match = by_name.find(FoldName(column.name));
    if (match == by_name.end()) {
      Fail(ErrorKind::kData, "{}: the table has no column \"{}\"{}", input.name, column.name,
           SuggestColumn(column.name, schema));
    }
    positions.push_back(match->second);
  }
  return positions;
}

std::vector<FolderValue> MatchFolderColumns(const Input& input, const Schema& schema) {
  std::vector<FolderValue> values;
  for (const FolderColumn& column : input.folder_columns) {
    const auto field = std::ranges::find_if(
        schema, [&](const Field& each) { return SameName(each.name, column.name); });
    if (field == schema.end()) {
      Fail(ErrorKind::kData,
           "{}: a folder's name gives the column \"{}\", which the table lacks; "
           "--no-folder-columns would leave it out{}",
           input.name, column.name, SuggestColumn(column.name, schema));
    }
    values.push_back(
        {static_cast<size_t>(field - schema.begin()), ValueAs(column, field->type, input.name)});
  }
  return values;
}

Schema FitSchema(std::vector<Input>& inputs, const LoadOptions& options) {
  for (Input& input : inputs) {
    MendNames(input);
    DropRepeatedFolderColumns(input, options.target);
  }
  Schema schema = options.target ? *options.target : UnifySchemas(inputs);
  for (Input& input : inputs) CompareColumns(input, schema);
  ReportNotices(inputs, options);
  return schema;
}

std::unique_ptr<TableSource> FitInputs(std::vector<Input> inputs, const LoadOptions& options) {
  Schema schema = FitSchema(inputs, options);
  return std::make_unique<FittedSource>(std::move(inputs), std::move(schema));
}

}  // namespace drumlin
