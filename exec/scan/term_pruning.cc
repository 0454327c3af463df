#include "exec/scan/term_pruning.h"

#include <algorithm>

#include "exec/scan/inversion.h"

namespace drumlin {

void JudgeTerm(FilterTerm& term, const ZoneMap& zones, bool pruning) {
  term.verdicts =
      pruning ? Prune(term.predicate, zones) : std::vector<Match>(zones.size(), Match::kSomeRows);
}

std::vector<size_t> PruneByTerms(std::deque<FilterTerm>& terms, const ZoneMap& zones, bool pruning,
                                 const TableSlice& slice) {
  for (FilterTerm& term : terms) JudgeTerm(term, zones, pruning);
  std::vector<size_t> partitions;
  for (size_t i = slice.begin.partition; i < zones.size() && slice.Touches(i); ++i) {
    const auto rules_out = [i](const FilterTerm& t) { return t.verdicts[i] == Match::kNoRow; };
    if (std::ranges::none_of(terms, rules_out)) partitions.push_back(i);
  }
  for (FilterTerm& term : terms) {
    term.runs_as = pruning && !partitions.empty()
                       ? InvertComparisons(term.predicate, zones, partitions)
                       : term.predicate;
  }
  return partitions;
}

}  // namespace drumlin
