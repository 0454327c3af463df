#include "engine/cluster/distributed_plan.h"

#include "engine/cluster/remote_groups.h"
#include "engine/cluster/remote_rows.h"

namespace drumlin {
namespace {

class DistributedPlan final : public StepDelegate {
 public:
  DistributedPlan(PlanPtr plan, ClusterUse& cluster, uint64_t memory_bytes)
      : plan_(std::move(plan)),
        split_(plan_, memory_bytes),
        setting_{cluster, split_, *plan_, std::bind_front(&DistributedPlan::RightSideOf, this)} {}

  OperatorPtr Start(const Plan& plan, const ExecutionOptions& options) override;
  std::string PlaceOf(const Plan& plan) const override { return split_.PlaceOf(plan); }

  const FragmentSetting& setting() const { return setting_; }

  // The operators of a fragment whose `join` must run on the client after all.
  OperatorPtr StartAgain(const Plan& fragment, const Plan& join, const ExecutionOptions& options) {
    split_.KeepOnClient(fragment, join);
    Inputs inputs;
    for (const PlanPtr& input : fragment.inputs) {
      inputs.push_back(
          StartSteps(*input, *plan_,
                     [&](const Plan& /*step*/) -> const ExecutionOptions& { return options; }));
    }
    return StartStep(fragment, options, std::move(inputs));
  }

 private:
  std::shared_ptr<RightSide> RightSideOf(const PlanPtr& plan, const ExecutionOptions& options) {
    std::shared_ptr<RightSide> side = right_sides_[plan.get()].lock();
    if (side == nullptr)
      right_sides_[plan.get()] = side = std::make_shared<RightSide>(plan, options);
    return side;
  }

  const PlanPtr plan_;
  Split split_;
  const FragmentSetting setting_;
  std::map<const Plan*, std::weak_ptr<RightSide>> right_sides_;
};

// The right input of a join that was to be broadcast.
class BegunRightSide final : public Operator {
 public:
  BegunRightSide(const Plan& plan, const ExecutionOptions& options, std::shared_ptr<RightSide> side)
      : Operator(plan, options),
        side_(std::move(side)),
        rows_(NewBatchRows(plan, options, [this] { return side_->TakeRows(); })) {}

  std::optional<size_t> NextStage() override { return rows_->NextStage(); }
  void AddTo(QueryProfile& profile) const override { side_->AddTo(profile); }

 private:
  void Produce(size_t morsel, const Consumer& consume) override { rows_->Read(morsel, consume); }

  std::shared_ptr<RightSide> side_;
  OperatorPtr rows_;
};

// Only its first stage, which reads the right sides, shows whether a fragment can stay one.
class FragmentStep final : public Operator {
 public:
  FragmentStep(DistributedPlan& whole, const Plan& plan, const ExecutionOptions& options)
      : Operator(plan, options),
        whole_(whole),
        run_(std::make_unique<FragmentRun>(whole.setting(), plan, options)),
        rows_(run_->gives_partials() ? NewRemoteGroups(*run_) : NewRemoteRows(*run_)) {}

  std::optional<size_t> NextStage() override {
    if (!std::exchange(has_begun_, true)) Begin();
    return rows_->NextStage();
  }

  void OfferFilter(const ExpressionPtr& predicate) override { filters_.push_back(predicate); }
  void OfferBound(size_t column, const std::shared_ptr<const RunningBound>& bound) override {
    bound_ = bound;
    bound_column_ = column;
  }

  void AddTo(QueryProfile& profile) const override {
    if (run_ == nullptr) return rows_->AddTo(profile);
    if (!run_->gives_partials()) return run_->AddTo(plan(), profile);
    rows_->AddTo(profile);
    std::string& method = profile.steps.back().method;
    if (const std::string first = run_->ProfileOf(plan()).method; !first.empty()) {
      method = first + (method.empty() ? "" : "; on the client, " + method);
    }
    run_->AddTo(*plan().inputs[0], profile);
  }

 private:
  void Begin() {
    if (const Plan* join = run_->HoldRightSides()) {
      // The new operators take over the right sides, before the old ones let go of them.
      rows_ = whole_.StartAgain(plan(), *join, options());
      run_.reset();
      PassOffersTo(*rows_);
      return;
    }
    if (!run_->gives_partials()) {
      for (Branch* branch : run_->outputs()) PassOffersTo(*branch);
    }
    run_->Prune();
  }

  void PassOffersTo(auto& taker) const {
    for (const ExpressionPtr& filter : filters_) taker.OfferFilter(filter);
    if (bound_ != nullptr) taker.OfferBound(bound_column_, bound_);
  }

  void Produce(size_t morsel, const Consumer& consume) override { rows_->Read(morsel, consume); }

  DistributedPlan& whole_;
  std::unique_ptr<FragmentRun> run_;  // Null if it has been split anew.
  OperatorPtr rows_;
  bool has_begun_ = false;
  std::vector<ExpressionPtr> filters_;
  std::shared_ptr<const RunningBound> bound_;
  size_t bound_column_ = 0;
};

OperatorPtr DistributedPlan::Start(const Plan& plan, const ExecutionOptions& options) {
  if (const auto found = right_sides_.find(&plan); found != right_sides_.end()) {
    if (std::shared_ptr<RightSide> side = found->second.lock()) {
      return std::make_unique<BegunRightSide>(plan, options, std::move(side));
    }
  }
  if (split_.FragmentAt(plan) == nullptr) return nullptr;
  return std::make_unique<FragmentStep>(*this, plan, options);
}

}  // namespace

std::unique_ptr<StepDelegate> Distribute(PlanPtr plan, ClusterUse& cluster, uint64_t memory_bytes) {
  return std::make_unique<DistributedPlan>(std::move(plan), cluster, memory_bytes);
}

}  // namespace drumlin
