#include "exec/query.h"

#include <fmt/format.h>

#include <list>

#include "core/stack_room.h"
#include "exec/batch_stream.h"
#include "exec/scan/scan.h"
#include "exec/step_delegate.h"
#include "planner/plan_extent.h"

namespace drumlin {
namespace {

// The statement's space as one step sees it, which counts what that step writes.
class StepSpace final : public SpillSpace {
 public:
  explicit StepSpace(SpillSpace* space) : space_(space) {}

  std::unique_ptr<SpillFile> NewFile() override {
    return std::make_unique<File>(space_->NewFile(), step_bytes_);
  }
  SpilledBytes written() const override { return space_->written(); }
  uint64_t step_bytes() const { return step_bytes_; }

 private:
  class File final : public SpillFile {
   public:
    File(std::unique_ptr<SpillFile> file, std::atomic<uint64_t>& written)
        : file_(std::move(file)), written_(written) {}

    Extent Write(std::span<const uint8_t> bytes) override {
      const Extent extent = file_->Write(bytes);
      written_ += bytes.size();
      return extent;
    }
    void Read(const Extent& extent, std::span<uint8_t> out) const override {
      file_->Read(extent, out);
    }

   private:
    std::unique_ptr<SpillFile> file_;
    std::atomic<uint64_t>& written_;
  };

  SpillSpace* space_;
  std::atomic<uint64_t> step_bytes_ = 0;
};

struct StepSetting {
  StepSetting(const Plan& its_plan, const ExecutionOptions& query)
      : plan(&its_plan), space(query.spill), options(query) {
    if (query.spill != nullptr) options.spill = &space;
  }

  const Plan* plan;
  StepSpace space;
  ExecutionOptions options;
};

size_t AdmittedLevels(const PlanPtr& plan) {
  const size_t levels = PlanGauge().Measure(plan).levels;
  RequireStack(levels);
  return levels;
}

// Adds to `settings` in the order of a profile's steps: each before its inputs.
OperatorPtr Start(const Plan& plan, const Plan& query, const ExecutionOptions& options,
                  std::list<StepSetting>& settings) {
  return StartSteps(plan, query, [&](const Plan& step) -> const ExecutionOptions& {
    return settings.emplace_back(step, options).options;
  });
}

}  // namespace

OperatorPtr StartStep(const Plan& plan, const ExecutionOptions& options, Inputs inputs) {
  return std::visit(
      [&](const auto& step) { return NewOperator(step, plan, options, std::move(inputs)); },
      plan.step);
}

OperatorPtr StartSteps(const Plan& plan, const Plan& query, const OptionsOfStep& options_of) {
  const ExecutionOptions& options = options_of(plan);
  if (options.delegate != nullptr) {
    if (OperatorPtr taken = options.delegate->Start(plan, options)) return taken;
  }
  Inputs inputs;
  for (const PlanPtr& input : plan.inputs) inputs.push_back(StartSteps(*input, query, options_of));
  OperatorPtr started = StartStep(plan, options, std::move(inputs));
  if (plan.inputs.empty() && started->AsScan() != nullptr) started->AsScan()->Foresee(query);
  return started;
}

struct Query::State {
  State(PlanPtr query_plan, const ExecutionOptions& query_options, uint64_t max_rows)
      : plan(std::move(query_plan)), options(query_options), stream(*root, max_rows) {}

  // A result may be read on another thread than the one that planned it.
  void CheckMayAdvance() const {
    CheckNotCancelled(options);
    RequireStack(levels);
  }

  PlanPtr plan;
  const size_t levels = AdmittedLevels(plan);
  ExecutionOptions options;
  std::list<StepSetting> settings;
  OperatorPtr root = Start(*plan, *plan, options, settings);
  BatchStream stream;
};

Query::Query(PlanPtr plan, const ExecutionOptions& options, uint64_t max_rows)
    : state_(std::make_unique<State>(std::move(plan), options, max_rows)) {}

Query::~Query() = default;

std::optional<Batch> Query::Next() {
  state_->CheckMayAdvance();
  return state_->stream.Next();
}

std::optional<PackedBatch> Query::NextPacked() {
  state_->CheckMayAdvance();
  return state_->stream.NextPacked();
}

QueryProfile Query::Profile() const {
  QueryProfile profile;
  state_->root->AddTo(profile);
  auto setting = state_->settings.begin();
  for (StepProfile& step : profile.steps) {
    // The steps below one that a delegate took have no setting.
    if (setting == state_->settings.end() || setting->plan != step.plan) continue;
    const uint64_t bytes = (setting++)->space.step_bytes();
    if (bytes == 0) continue;
    step.method =
        fmt::format("{} ({} bytes)", step.method.empty() ? "spilled" : step.method, bytes);
  }
  return profile;
}

}  // namespace drumlin
