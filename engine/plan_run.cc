#include "engine/plan_run.h"

#include <algorithm>
#include <utility>

#include "engine/cluster/distributed_plan.h"
#include "engine/cluster/split.h"
#include "engine/statement_run.h"
#include "exec/progress_meter.h"
#include "kernels/packed_batch.h"

namespace drumlin {
namespace {

bool ReadsTable(const Plan& plan) {
  return std::holds_alternative<ScanPlan>(plan.step) ||
         std::ranges::any_of(plan.inputs, [](const PlanPtr& input) { return ReadsTable(*input); });
}

void AddScans(QueryProfile part, QueryProfile& whole) {
  for (ScanProfile& scan : part.scans) {
    scan.plan = nullptr;
    whole.scans.push_back(std::move(scan));
  }
}

std::unique_ptr<StepDelegate> DelegateFor(const PlanPtr& plan, const StatementRun& run) {
  if (run.cluster() == nullptr) return nullptr;
  return Distribute(plan, *run.cluster(), run.compute().memory().limit_bytes());
}

ExecutionOptions With(StepDelegate* delegate, ExecutionOptions options) {
  options.delegate = delegate;
  return options;
}

}  // namespace

PlanRun::PlanRun(StatementRun& run, PlanPtr plan, ProgressMeter* progress)
    : run_(run),
      plan_(run.cluster() != nullptr ? Unshare(plan) : std::move(plan)),
      delegate_(DelegateFor(plan_, run)),
      query_(plan_, With(delegate_.get(), run.ExecutionFor(plan_.get(), progress))) {}

PlanRun::~PlanRun() {
  try {
    AddScans(query_.Profile(), run_.ended_profile_);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
    // The profile then lacks these scans. Throwing here would end the host's process.
  }
}

std::optional<Batch> PlanRun::NextBatch() {
  run_.ThrowIfCancelled();
  return query_.Next();
}

std::optional<PackedBatch> PlanRun::NextPackedBatch() { return query_.NextPacked(); }

TableSource::Task PlanRun::Next() {
  std::optional<Batch> next = NextBatch();
  if (!next) return {};
  return [batch = std::make_shared<Batch>(std::move(*next))] { return std::move(*batch); };
}

ExecutionOptions StatementRun::execution() const { return ExecutionFor(nullptr); }

ExecutionOptions StatementRun::ExecutionFor(const Plan* plan, ProgressMeter* progress) const {
  if (plan == nullptr || ReadsTable(*plan)) StartWarehouse();
  return {.threads = compute().capacity().threads,
          .memory = &compute().memory(),
          .spill = &spill(),
          .cancelled = &cancelled(),
          .pruning = session().settings.use_pruning,
          .offload = compute().offload(),
          .progress = progress};
}

void StatementRun::StartQuery(PlanPtr plan) {
  query_.reset();
  query_progress_ = std::make_shared<ProgressMeter>([this](uint64_t rows, double fraction) {
    session_->callbacks.Report(Progress{.rows = rows, .fraction = fraction});
    ThrowIfCancelled();
  });
  query_.emplace(*this, std::move(plan), query_progress_.get());
}

template <typename Rows>
std::optional<Rows> StatementRun::AdvanceQuery(std::optional<Rows> (PlanRun::*next)()) {
  if (!query_) return std::nullopt;
  try {
    std::optional<Rows> rows = (*query_.*next)();
    if (!rows) query_progress_->Finish();
    return rows;
  } catch (const Error& error) {
    throw views_.Locate(error);
  }
}

std::optional<Batch> StatementRun::NextBatch() { return AdvanceQuery(&PlanRun::NextBatch); }

std::optional<PackedBatch> StatementRun::NextPackedBatch() {
  return AdvanceQuery(&PlanRun::NextPackedBatch);
}

QueryProfile StatementRun::query_profile() const {
  QueryProfile profile = ended_profile_;
  if (query_) AddScans(query_->Profile(), profile);
  return profile;
}

void StatementRun::CountUnreadPartitions(uint64_t count) {
  if (ended_profile_.scans.empty()) return;
  ended_profile_.scans.back().partitions_scanned += count;
  ended_profile_.scans.back().partitions_from_statistics += count;
}

}  // namespace drumlin
