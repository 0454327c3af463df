// The right input of a join that is to be broadcast, as the client reads it. If it proves too
// large, the join runs on the client, from the rows so far and then the rest. One thread at a time.
#pragma once

#include "engine/cluster/batch_rows.h"

namespace drumlin {

class RightSide {
 public:
  RightSide(PlanPtr plan, const ExecutionOptions& options);

  // Reads on to the end. False if it would then hold more than `max_bytes`, or than memory allows.
  bool Hold(uint64_t max_bytes);
  const SharedBatches& held() const { return held_; }
  uint64_t rows() const { return rows_; }

  // Those that it holds, and then further ones, until there are none.
  SharedBatches TakeRows();

  void AddTo(QueryProfile& profile) const;

 private:
  Query query_;
  Reservation memory_;
  SharedBatches held_;
  uint64_t rows_ = 0;
  uint64_t bytes_ = 0;
  bool has_ended_ = false;
};

}  // namespace drumlin
