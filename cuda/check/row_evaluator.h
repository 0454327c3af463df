// What a Program means for one row, in the plainest code. It shares none with the kernels.
#pragma once

#include "cuda/check/table.h"
#include "cuda/program.h"

namespace drumlin::gpu::check {

// Throws std::logic_error if a node breaks its own promise of bounds or of no NULL.
class RowEvaluator {
 public:
  RowEvaluator(const Program& program, const Piece& piece, uint32_t row)
      : program_(program), piece_(piece), row_(row) {}

  bool PassesFilter();
  Datum Value(NodeId id);
  uint64_t GroupKey();

  // Whether any of those overflowed or divided by zero. Their results then mean nothing.
  bool has_fault() const { return has_fault_; }

 private:
  bool Passes(const CodeTest& test) const;
  Datum Compute(const Node& node);
  Datum Binary(const Node& node);
  Datum Connective(const Node& node);
  Datum Case(const Node& node);

  const Program& program_;
  const Piece& piece_;
  uint32_t row_;
  bool has_fault_ = false;
};

}  // namespace drumlin::gpu::check
