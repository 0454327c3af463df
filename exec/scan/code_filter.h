// A predicate on one column, moved into a chunk's code domain: a range of codes, or a set of them.
// Immutable once made. It refers to its chunk.
#pragma once

#include <optional>
#include <vector>

#include "cuda/batch.h"
#include "exec/scan/block_verdicts.h"
#include "functions/expression.h"
#include "kernels/chunk.h"
#include "kernels/codecs/code_stream.h"
#include "planner/pruning.h"

namespace drumlin {

// And the constant is not NULL.
bool ComparesColumnWithConstant(const Expression& term);

// The call in `column [NOT] LIKE pattern`, where the pattern is pieces joined by `%`. Else null.
const Expression* FindLikeOfColumn(const Expression& term);

class CodeFilter {
 public:
  // Nothing where the chunk has no codes, or where finding the set would cost more than it saves.
  // `predicate` is not volatile, and reads only `column`. `costly` is IsCostly of it.
  static std::optional<CodeFilter> Make(const ExpressionPtr& predicate, size_t column, bool costly,
                                        const Chunk& chunk);
  // The same, where a set may be found from a domain of up to `max_domain` values.
  static std::optional<CodeFilter> MakeWithin(const ExpressionPtr& predicate, size_t column,
                                              size_t max_domain, const Chunk& chunk);

  // For a device, of a chunk that has codes. `place` is the chunk's in its gpu::Partition.
  gpu::TermTest ForDevice(uint32_t place) const;

  Match Verdict(size_t block) const;
  BlockVerdicts Verdicts(size_t first, uint32_t wanted) const;
  void Keep(size_t block, Mask& rows) const;

 private:
  explicit CodeFilter(const Chunk& chunk) : chunk_(&chunk) {}

  bool FromNullTest(const Expression& predicate);
  bool FromComparisons(const ExpressionPtr& predicate);
  bool FromPattern(const Expression& predicate, size_t max_domain);
  bool FromDomain(const ExpressionPtr& predicate, size_t column);
  // `passing` has a bit for each code, and any bits after.
  void SetCodes(std::span<const Mask> passing);
  uint32_t CountInSetBelow(uint64_t code) const;
  void SetRange(UInt128 begin, UInt128 end, bool inside);
  Match VerdictOfCodes(size_t block) const;
  size_t CountValid(size_t block) const;
  void KeepCodes(size_t block, Mask& rows) const;

  const Chunk* chunk_;
  bool keeps_nulls_ = false;
  // Values pass all or none; else by the set, if there is one; else by the range.
  Match fixed_ = Match::kSomeRows;
  CodeRange range_;
  bool inside_ = true;
  std::vector<uint32_t> set_;
  std::vector<uint32_t> set_below_;  // For each of its words, how many bits the earlier ones have.
};

}  // namespace drumlin
