// One plan of a statement while it runs. A statement may run any number, also at once, and each
// adds its profile to the statement's as it is destroyed. Use within StatementRun::Execute.
#pragma once

#include <memory>
#include <optional>

#include "exec/query.h"
#include "storage/table_source.h"

namespace drumlin {

class StatementRun;
class StepDelegate;

class PlanRun : public TableSource {
 public:
  PlanRun(StatementRun& run, PlanPtr plan, ProgressMeter* progress = nullptr);
  PlanRun(const PlanRun&) = delete;
  PlanRun& operator=(const PlanRun&) = delete;
  ~PlanRun() override;

  // Never an empty batch; nothing at the end.
  std::optional<Batch> NextBatch();
  std::optional<PackedBatch> NextPackedBatch();
  QueryProfile Profile() const { return query_.Profile(); }
  const StepDelegate* delegate() const { return delegate_.get(); }

  const Schema& schema() const override { return plan_->schema; }
  Task Next() override;

 private:
  StatementRun& run_;
  PlanPtr plan_;
  std::shared_ptr<StepDelegate> delegate_;  // Null unless the statement has a cluster.
  Query query_;
};

}  // namespace drumlin
