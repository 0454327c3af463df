#include "engine/outcome.h"

#include "core/ascii.h"
#include "core/error.h"
#include "functions/builder.h"

namespace drumlin {

Outcome Outcome::Table(Schema schema) {
  Batch rows = Batch::Empty(schema);
  return {.schema = std::move(schema), .rows = std::move(rows)};
}

Outcome Outcome::Status(std::string sentence) {
  Outcome outcome = Table({{"status", Type::Varchar()}});
  outcome.AddRow({Value::Varchar(std::move(sentence))});
  outcome.is_status = true;
  return outcome;
}

Outcome Outcome::Created(std::string_view noun, const std::string& name, bool created,
                         const std::string& addition) {
  if (!created) return Status(name + " already exists, statement succeeded.");
  std::string sentence = std::string(noun) + " " + name + " successfully created" + addition + ".";
  sentence.front() = AsciiUpper(sentence.front());
  return Status(std::move(sentence));
}

Outcome Outcome::Dropped(const std::string& name, bool dropped) {
  return Status(dropped ? name + " successfully dropped."
                        : "Drop statement executed successfully (" + name + " already dropped).");
}

Outcome Outcome::Counts(const std::vector<std::pair<std::string, uint64_t>>& counts) {
  Schema schema;
  std::vector<Value> values;
  for (const auto& [name, count] : counts) {
    schema.push_back({name, Type::BigInt()});
    values.push_back(CountValue(count));
  }
  Outcome outcome = Table(std::move(schema));
  outcome.AddRow(values);
  outcome.is_status = true;
  return outcome;
}

void Outcome::AddRow(const std::vector<Value>& values) {
  if (!rows) rows = Batch::Empty(schema);
  Invariant(values.size() == schema.size(), "a row fills its result");
  for (size_t i = 0; i < values.size(); ++i) rows->columns[i].AppendValue(values[i]);
  ++rows->rows;
}

bool MatchesPattern(const std::string& name, const std::optional<std::string>& pattern) {
  if (!pattern) return true;
  const ExpressionPtr folded = MakeCall(
      "ilike", {MakeConstant(Value::Varchar(name)), MakeConstant(Value::Varchar(*pattern))}, {});
  Invariant(folded->kind == ExpressionKind::kConstant, "ILIKE of two constants folds");
  return folded->value == Value::Boolean(true);
}

}  // namespace drumlin
