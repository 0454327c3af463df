#include "engine/scan/scan_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "engine/scan/scan_plan.h"
#include "planner/syntax/grammar.h"

namespace drumlin {
namespace {

bool IsBareName(const std::string& name) {
  const auto is_start = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
  const auto is_part = [&](char c) { return is_start(c) || c == '_' || (c >= '0' && c <= '9'); };
  if (name.empty() || !is_start(name[0]) || !std::ranges::all_of(name, is_part)) return false;
  syntax::TokenCursor tokens(name);
  return tokens.AtName() && !syntax::AcceptLiteral(tokens);
}

std::vector<std::string> SelectItems(const ScanSettings& settings) {
  if (!settings.columns && !Aggregates(settings)) return {"*"};
  std::vector<std::string> items;
  if (settings.columns) std::ranges::transform(*settings.columns, back_inserter(items), SpellName);
  std::ranges::transform(settings.group_by, back_inserter(items), ClosingComments);
  std::ranges::transform(settings.aggregates, back_inserter(items), ClosingComments);
  if (items.empty()) items.emplace_back("NULL");
  return items;
}

}  // namespace

std::string SpellName(const std::string& name) {
  if (IsBareName(name)) return name;
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

std::string ClosingComments(std::string_view text) {
  const auto has = [text](std::string_view mark) { return text.find(mark) != std::string::npos; };
  return std::string(text) + (has("--") || has("//") ? "\n" : "");
}

std::string SelectText(const ScanSettings& settings, std::string_view reference) {
  std::string text =
      fmt::format("SELECT {} FROM {}", fmt::join(SelectItems(settings), ", "), reference);
  if (HasFilter(settings)) text += " WHERE " + ClosingComments(settings.filter);
  std::vector<size_t> positions(settings.group_by.size());
  std::iota(positions.begin(), positions.end(), 1);
  if (!positions.empty()) text += fmt::format(" GROUP BY {}", fmt::join(positions, ", "));
  if (settings.limit) text += fmt::format(" LIMIT {}", *settings.limit);
  return text;
}

}  // namespace drumlin
