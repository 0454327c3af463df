// The answer that a device must give, worked out row by row, and the judge of the one it gave.
// One thread.
#pragma once

#include <map>
#include <unordered_map>

#include "cuda/check/row_evaluator.h"
#include "cuda/device.h"

namespace drumlin::gpu::check {

// How far two sums of the same `count` doubles can differ, whatever their orders, if their
// magnitudes add up to `magnitude`.
//
// An addition scales its exact result by 1 + d, where |d| <= u = 2^-53; underflow adds no error.
// A value passes through at most n - 1 additions in any tree of them, so it is scaled by at most
// 1 + g, where g = (n - 1) u / (1 - (n - 1) u). Each sum is then within g * magnitude of the true
// one, and the two are within twice that of each other.
double SumTolerance(uint64_t count, double magnitude);

class Oracle {
 public:
  explicit Oracle(Program program) : program_(std::move(program)) {}

  void Add(const Piece& piece);

  // Then the device must throw kFault, and otherwise it must not.
  bool has_fault() const { return has_fault_; }
  uint64_t rows_kept() const { return rows_kept_; }
  size_t groups() const { return groups_.size(); }

  // The first way in which `result` is wrong, or nothing.
  std::optional<std::string> FindError(const Result& result,
                                       const std::optional<TopGroups>& only = {}) const;

 private:
  struct State {
    Datum value;
    uint64_t count = 0;
    double magnitude = 0;  // Of the finite doubles in a sum.
  };
  struct Group {
    uint64_t rows = 0;
    std::vector<State> states;
  };
  // The lesser comes first. The int sets NULLs apart.
  using Rank = std::pair<int, Int128>;
  struct RankedRows {
    uint32_t copies = 1;
    std::vector<std::optional<Rank>> ranks;  // Empty for a row that the filter drops.
  };

  static Rank RankOf(const Datum& value, bool is_double, const Top& top);
  Rank RankOf(const Group& group, const TopGroups& only) const;
  void Accumulate(const Aggregate& aggregate, const Datum& value, uint32_t copies, State& state);
  std::optional<std::string> FindGroupsError(const Groups& groups,
                                             const std::optional<TopGroups>& only) const;
  std::optional<std::string> FindStateError(const Groups& groups, size_t place, size_t aggregate,
                                            const State& state) const;
  std::optional<std::string> FindRowsError(const std::vector<RowPlace>& places) const;

  Program program_;
  bool has_fault_ = false;
  uint64_t rows_kept_ = 0;
  std::unordered_map<uint64_t, Group> groups_;
  std::map<uint64_t, RankedRows> ranked_;  // By the piece's number.
};

}  // namespace drumlin::gpu::check
