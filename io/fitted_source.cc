#include "io/fitted_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/ascii.h"
#include "core/error.h"
#include "core/names.h"
#include "core/text.h"
#include "io/conversion.h"

namespace drumlin {
namespace {

// Gives every column a name of its own.
void MendNames(Input& input) {
  if (input.columns.empty()) Fail(ErrorKind::kData, "{}: there is no column", input.name);
  std::unordered_set<std::string> taken;
  std::vector<size_t> to_rename;
  for (size_t i = 0; i < input.columns.size(); ++i) {
    const std::string& name = input.columns[i].name;
    if (!IsValidUtf8(name)) {
      Fail(ErrorKind::kData, "{}: the name of column {}, {}, is not valid UTF-8", input.name, i + 1,
           QuoteValue(name));
    }
    if (name.empty() || !taken.insert(FoldName(name)).second) to_rename.push_back(i);
  }
  for (const size_t i : to_rename) {
    const std::string old_name = input.columns[i].name;
    const std::string stem = old_name.empty() ? fmt::format("column{}", i + 1) : old_name;
    std::string& name = input.columns[i].name = stem;
    for (int n = 2; !taken.insert(FoldName(name)).second; ++n) name = fmt::format("{}_{}", stem, n);
    if (!input.has_names) continue;
    const std::string cause = old_name.empty() ? "has no name" : "repeats an earlier one's name";
    input.notices.push_back(fmt::format("column {} {}, and loads as \"{}\"", i + 1, cause, name));
  }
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
  for (const Input& input : inputs) {
    for (const InputColumn& column : input.columns) {
      const auto [entry, is_new] = positions.emplace(FoldName(column.name), summaries.size());
      if (is_new) summaries.push_back({.name = column.name});
      summaries[entry->second].Add(column, input);
    }
  }
  Schema schema;
  for (ColumnSummary& summary : summaries) schema.push_back({summary.name, summary.Finish()});
  return schema;
}

// Refuses columns of another kind than the table's, and notes the lesser differences.
void CompareColumns(Input& input, const Schema& schema) {
  const std::vector<size_t> positions = MatchColumns(input, schema);
  std::vector<bool> present(schema.size());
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
        return [this, &input, positions = positions_, piece = std::move(piece)] {
          return Fit(piece.decode(), *positions,
                     {.input = input.name, .first_row = piece.first_row});
        };
      }
      reader_.reset();
    }
    return {};
  }

 private:
  void Start(const Input& input) {
    positions_ = std::make_shared<std::vector<size_t>>(MatchColumns(input, schema_));
    Schema wanted;
    for (const size_t position : *positions_) wanted.push_back(schema_[position]);
    reader_ = input.read(wanted);
  }

  Batch Fit(Batch decoded, const std::vector<size_t>& positions, Place place) const {
    Batch batch = Batch::Empty(schema_);
    batch.rows = decoded.rows;
    for (size_t i = 0; i < positions.size(); ++i) {
      const Field& field = schema_[positions[i]];
      place.column = field.name;
      batch.columns[positions[i]] = ConvertColumn(std::move(decoded.columns[i]), field.type, place);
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
  std::shared_ptr<const std::vector<size_t>> positions_;
};

}  // namespace

std::vector<size_t> MatchColumns(const Input& input, const Schema& schema) {
  if (!input.has_names && input.columns.size() != schema.size()) {
    Fail(ErrorKind::kData, "{}: it has {} columns and no header, but the table has {}", input.name,
         input.columns.size(), schema.size());
  }
  std::unordered_map<std::string, size_t> by_name;
  for (size_t i = 0; i < schema.size(); ++i) by_name.emplace(FoldName(schema[i].name), i);
  // A text file's header has lost its padding.
  for (size_t i = 0; i < schema.size() && input.columns.front().text; ++i) {
    by_name.emplace(FoldName(TrimAsciiBlanks(schema[i].name)), i);
  }
  std::vector<size_t> positions;
  for (const InputColumn& column : input.columns) {
    const auto match = by_name.find(FoldName(column.name));
    if (input.has_names && match == by_name.end()) {
      std::vector<std::string> names;
      for (const Field& field : schema) names.push_back(field.name);
      Fail(ErrorKind::kData, "{}: the table has no column \"{}\"{}", input.name, column.name,
           SuggestName(column.name, names));
    }
    positions.push_back(input.has_names ? match->second : positions.size());
  }
  return positions;
}

void NoteFolderColumns(Input& input) {
  std::string_view rest = input.name;
  for (size_t slash = 0; (slash = rest.find('/')) != std::string_view::npos;
       rest.remove_prefix(slash + 1)) {
    const size_t equals = rest.find('=');
    if (equals == 0 || equals >= slash) continue;
    const std::string key(rest.substr(0, equals));
    if (std::ranges::count(input.columns, key, &InputColumn::name) > 0) continue;
    input.notices.push_back("the folder name " + key + "=... does not load as a column");
  }
}

Schema FitSchema(std::vector<Input>& inputs, const LoadOptions& options) {
  for (Input& input : inputs) MendNames(input);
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
