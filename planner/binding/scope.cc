#include "planner/binding/scope.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "core/names.h"
#include "core/text.h"

namespace drumlin {
namespace {

// Either may leave out the database and the schema.
bool NamesSameTable(std::span<const std::string> a, std::span<const std::string> b) {
  const size_t parts = std::min(a.size(), b.size());
  return parts > 0 && std::ranges::equal(a.last(parts), b.last(parts), SameName);
}

}  // namespace

void Scope::Add(std::vector<std::string> table, const Schema& schema, size_t hidden_columns) {
  const size_t end = schema_.size() + schema.size();
  tables_.push_back({std::move(table), schema_.size(), end - hidden_columns, end});
  for (const Field& field : schema) {
    if (schema_.size() < end - hidden_columns) star_.push_back(schema_.size());
    columns_by_folded_name_.emplace(FoldName(field.name), schema_.size());
    schema_.push_back(field);
  }
  needs_qualifier_.resize(end);
}

void Scope::Append(const Scope& right) {
  const size_t shift = schema_.size();
  for (const Table& table : right.tables_) {
    tables_.push_back(
        {table.name, table.begin + shift, table.visible_end + shift, table.end + shift});
  }
  for (const size_t column : right.star_) star_.push_back(column + shift);
  for (const auto& [name, column] : right.columns_by_folded_name_) {
    columns_by_folded_name_.emplace(name, column + shift);
  }
  schema_.insert(schema_.end(), right.schema_.begin(), right.schema_.end());
  needs_qualifier_.insert(needs_qualifier_.end(), right.needs_qualifier_.begin(),
                          right.needs_qualifier_.end());
}

void Scope::MergeColumns(std::span<const Merge> merges) {
  std::vector<size_t> star;
  std::vector<bool> is_merged(schema_.size());
  for (const Merge& merge : merges) {
    star.push_back(merge.merged);
    for (const size_t column : {merge.left, merge.right, merge.merged}) {
      needs_qualifier_[column] = column != merge.merged;
      is_merged[column] = true;
    }
  }
  std::erase_if(star_, [&](size_t column) { return is_merged[column]; });
  star_.insert(star_.begin(), star.begin(), star.end());
}

bool Scope::HasTable(std::span<const std::string> qualifier) const {
  return std::ranges::any_of(
      tables_, [&](const Table& table) { return NamesSameTable(table.name, qualifier); });
}

Scope::Table Scope::FindTable(std::span<const std::string> qualifier, size_t position) const {
  if (qualifier.empty()) return {{}, 0, schema_.size(), schema_.size()};
  std::vector<std::string> names;
  std::vector<const Table*> matches;
  for (const Table& table : tables_) {
    if (NamesSameTable(table.name, qualifier)) matches.push_back(&table);
    if (!table.name.empty()) names.push_back(table.name.back());
  }
  if (matches.size() == 1) return *matches.front();
  if (!matches.empty()) {
    // Of `t` and `other.t`, a qualifier means the one that is written as it is.
    std::erase_if(matches, [&](const Table* t) { return t->name.size() != qualifier.size(); });
    if (matches.size() == 1) return *matches.front();
    FailAt(position, ErrorKind::kBinding,
           "\"{}\" is ambiguous: several tables in FROM have that name; give each an alias",
           qualifier.back());
  }
  const std::string hint = names.size() == 1 && !SameName(names[0], qualifier.back())
                               ? "; the table in FROM goes by the name \"" + names[0] + '"'
                               : SuggestName(qualifier.back(), names);
  FailAt(position, ErrorKind::kBinding, "unknown table \"{}\"{}", qualifier.back(), hint);
}

std::optional<size_t> Scope::Find(const syntax::ColumnName& name, size_t position) const {
  if (!name.table.empty() && !HasTable(name.table)) return std::nullopt;
  const Table table = FindTable(name.table, position);
  std::optional<size_t> found;
  const auto [begin, end] = columns_by_folded_name_.equal_range(FoldName(name.column));
  for (auto it = begin; it != end; ++it) {
    if (it->second < table.begin || it->second >= table.end) continue;
    if (name.table.empty() && needs_qualifier_[it->second]) continue;
    if (found) FailAmbiguous(name.column, *found, it->second, position);
    found = it->second;
  }
  if (found || !name.column.starts_with('$')) return found;
  const Int128 number =
      ParseExact(name.column.substr(1), Type::BigInt(), ExtraDigits::kRefuse).value_or(0);
  const std::vector<size_t> columns = tables_.empty() ? star_ : Expand({name.table, {}, position});
  if (number < 1 || number > columns.size()) return std::nullopt;
  return columns[static_cast<size_t>(number) - 1];
}

std::vector<size_t> Scope::Expand(const syntax::Star& star) const {
  if (tables_.empty()) FailAt(star.position, ErrorKind::kBinding, "* needs a FROM clause");
  const Table table = FindTable(star.table, star.position);
  std::vector<bool> excluded(schema_.size());
  for (const syntax::Name& name : star.excluded) {
    const syntax::ColumnName column{star.table, name.text};
    const std::optional<size_t> found = Find(column, name.position);
    if (!found) FailUnknown(column, name.position);
    excluded[*found] = true;
  }
  std::vector<size_t> columns = star_;
  if (!star.table.empty()) {
    columns.resize(table.visible_end - table.begin);
    std::iota(columns.begin(), columns.end(), table.begin);
  }
  std::erase_if(columns, [&](size_t column) { return excluded[column]; });
  return columns;
}

void Scope::FailAmbiguous(const std::string& name, size_t first, size_t second,
                          size_t position) const {
  std::vector<std::string> choices;
  for (const Table& table : tables_) {
    const auto holds = [&](size_t column) { return column >= table.begin && column < table.end; };
    if (holds(first) != holds(second) && !table.name.empty()) {
      choices.push_back(table.name.back() + "." + name);
    }
  }
  const bool can_choose = choices.size() == 2 && !SameName(choices[0], choices[1]);
  FailAt(position, ErrorKind::kBinding, "\"{}\" is ambiguous: several columns have that name{}",
         name, can_choose ? "; write " + choices[0] + " or " + choices[1] : "");
}

void Scope::FailUnknown(const syntax::ColumnName& name, size_t position,
                        std::vector<std::string> aliases) const {
  FindTable(name.table, position);
  std::vector<std::string> candidates;
  if (!tables_.empty()) {
    for (const size_t column : Expand({name.table, {}, position})) {
      candidates.push_back(schema_[column].name);
    }
  }
  if (name.table.empty()) std::ranges::move(aliases, std::back_inserter(candidates));
  std::string hint = SuggestName(name.column, candidates);
  if (hint.empty() && name.is_quoted) hint = "; a string is written in single quotes";
  if (hint.empty() && tables_.empty()) hint = ": the query has no FROM clause";
  FailAt(position, ErrorKind::kBinding, "unknown column \"{}\"{}", name.column, hint);
}

}  // namespace drumlin
