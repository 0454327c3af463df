// A scan's settings to a plan. Each text is parsed alone, as one expression, and the query is put
// together as a tree, so that no text can add a clause or reach another table. Stateless.
//
// An error's position is in the filter. One about a group or an aggregate quotes it, and has none.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "drumlin/error.h"
#include "drumlin/table.h"
#include "planner/plan.h"

namespace drumlin {

inline bool Aggregates(const ScanSettings& settings) {
  return !settings.group_by.empty() || !settings.aggregates.empty();
}
inline bool HasFilter(const ScanSettings& settings) {
  return settings.filter.find_first_not_of(" \t\r\n") != std::string::npos;
}

class BoundScan {
 public:
  BoundScan(const std::shared_ptr<const TableSnapshot>& table, const ScanSettings& settings,
            int64_t now_micros);

  // Optimized, without the limit. It has at most one scan.
  const PlanPtr& plan() const { return plan_; }
  const std::vector<std::string>& merge_functions() const { return merge_functions_; }

  // For an error that the plan raised.
  Error Locate(const Error& error) const;

 private:
  // Each text has positions of its own, after those of the filter and of earlier ones.
  struct Item {
    std::string text;
    size_t first_position = 0;
  };

  PlanPtr Bind(const std::shared_ptr<const TableSnapshot>& table, const ScanSettings& settings,
               int64_t now_micros);
  // `text` after as many spaces as its first position.
  std::string Place(const std::string& text);

  std::vector<Item> items_;
  size_t next_position_;
  std::vector<std::string> merge_functions_;
  PlanPtr plan_;
};

}  // namespace drumlin
