#include "engine/scan/scan_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "engine/scan/scan_plan.h"
#include "planner/syntax/key.h"

namespace drumlin {
namespace {

std::vector<std::string> SelectItems(const ScanSettings& settings) {
  if (!settings.columns && !Aggregates(settings)) return {"*"};
  std::vector<std::string> items;
  if (settings.columns)
    std::ranges::transform(*settings.columns, back_inserter(items), syntax::SpellName);
  std::ranges::transform(settings.group_by, back_inserter(items), ClosingComments);
  std::ranges::transform(settings.aggregates, back_inserter(items), ClosingComments);
  if (items.empty()) items.emplace_back("NULL");
  return items;
}

}  // namespace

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
