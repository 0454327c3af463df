#include "exec/offload/lowering/terms.h"

#include <algorithm>
#include <unordered_map>

#include "exec/offload/lowering/refused.h"
#include "planner/optimizer/estimates.h"

namespace drumlin::lowering {
namespace {

void SortBySelectivity(std::span<const FilterTerm*> terms, const TableSnapshot& table) {
  if (terms.size() < 2) return;
  Estimates estimates;
  std::unordered_map<const FilterTerm*, double> shares;
  for (const FilterTerm* term : terms) shares[term] = estimates.Selectivity(table, term->predicate);
  std::ranges::stable_sort(terms, {}, [&](const FilterTerm* term) { return shares[term]; });
}

}  // namespace

std::vector<Term> OrderTerms(const PrunedScan& scan) {
  std::vector<const FilterTerm*> open;
  for (const FilterTerm& term : scan.terms) {
    const auto is_settled = [&](size_t i) { return term.verdicts[i] == Match::kEveryRow; };
    if (std::ranges::all_of(scan.partitions, is_settled)) continue;
    if (IsVolatile(*term.predicate)) throw Refused(*term.predicate, "is volatile");
    open.push_back(&term);
  }
  const auto kept_in_place = std::stable_partition(
      open.begin(), open.end(), [](const FilterTerm* term) { return !term->keeps_its_place; });
  if (scan.options.pruning) SortBySelectivity({open.begin(), kept_in_place}, scan.table);
  std::vector<Term> terms;
  terms.reserve(open.size());
  for (const FilterTerm* term : open) {
    terms.push_back({term->runs_as, term->columns, term->verdicts});
  }
  return terms;
}

}  // namespace drumlin::lowering
