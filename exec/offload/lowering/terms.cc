#include "exec/offload/lowering/terms.h"

#include <algorithm>

#include "exec/offload/lowering/refused.h"
#include "exec/scan/inversion.h"
#include "planner/optimizer/estimates.h"

namespace drumlin::lowering {
namespace {

void SortBySelectivity(std::span<Term> terms, const TableSnapshot& table) {
  if (terms.size() < 2) return;
  Estimates estimates;
  std::unordered_map<ExpressionPtr, double> shares;
  for (const Term& term : terms) {
    shares[term.predicate] = estimates.Selectivity(table, term.predicate);
  }
  std::ranges::stable_sort(terms, {}, [&](const Term& term) { return shares[term.predicate]; });
}

}  // namespace

std::vector<Term> OrderTerms(const PrunedScan& scan) {
  std::vector<Term> terms;
  for (const bool keep_their_places : {false, true}) {
    for (const FilterTerm& term : scan.terms) {
      if (term.keeps_its_place != keep_their_places) continue;
      terms.push_back({term.predicate, term.columns, term.verdicts});
    }
  }
  std::erase_if(terms, [&](const Term& term) {
    return std::ranges::all_of(scan.partitions, [&](size_t i) { return term.IsSettledIn(i); });
  });
  for (const Term& term : terms) {
    if (IsVolatile(*term.predicate)) throw Refused(*term.predicate, "is volatile");
  }
  const auto first_that_fails =
      std::ranges::find_if(terms, [](const Term& term) { return CanFail(*term.predicate); });
  if (!scan.options.pruning) return terms;
  SortBySelectivity({terms.begin(), first_that_fails}, scan.table);
  for (Term& term : terms) {
    term.predicate = InvertComparisons(term.predicate, scan.table.zones(), scan.partitions);
  }
  return terms;
}

}  // namespace drumlin::lowering
