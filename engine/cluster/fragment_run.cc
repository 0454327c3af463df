#include "engine/cluster/fragment_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "exec/progress_meter.h"
#include "planner/join_kind.h"
#include "storage/wire.h"

namespace drumlin {

FragmentRun::FragmentRun(const FragmentSetting& setting, const Plan& top,
                         const ExecutionOptions& options)
    : setting_(setting), top_(top), options_(options) {
  gives_partials_ = Is<AggregatePlan>(top) &&
                    setting.split.RouteOf(top).kind != GroupRoute::Kind::kGroupsExchanged;
  if (gives_partials_) {
    outputs_ = AddFeeders(top);
    return;
  }
  const Fragment& use = *setting.split.FragmentAt(top);
  FragmentWork work{.pruning = options.pruning, .columns = use.columns, .max_rows = use.max_rows};
  if (use.top_k != nullptr) work.chain.push_back(use.top_k);
  AddBranches(top, std::move(work), outputs_);
}

std::vector<Branch*> FragmentRun::AddFeeders(const Plan& aggregation) {
  const bool spreads_values =
      setting_.split.RouteOf(aggregation).kind == GroupRoute::Kind::kValuesExchanged;
  std::vector<Branch*> feeders;
  AddBranches(*aggregation.inputs[0],
              {.pruning = options_.pruning,
               .chain = {&aggregation},
               .ending = Ending::kPartials,
               .hash_on = spreads_values ? HashOn::kAllKeys : HashOn::kGroupKeys},
              feeders);
  return feeders;
}

void FragmentRun::AddBranches(const Plan& plan, FragmentWork work, std::vector<Branch*>& added) {
  if (Is<UnionAllPlan>(plan)) {
    for (const PlanPtr& input : plan.inputs) AddBranches(*input, work, added);
    return;
  }
  work.chain.push_back(&plan);
  if (Is<JoinPlan>(plan)) right_sides_[&plan] = setting_.right_side_of(plan.inputs[1], options_);
  if (!Is<ScanPlan>(plan) && !Is<AggregatePlan>(plan)) {
    AddBranches(*plan.inputs[0], std::move(work), added);
    return;
  }
  std::ranges::reverse(work.chain);
  work.tag = branches_.size();
  Branch& branch = branches_.emplace_back(std::move(work), right_sides_, options_);
  added.push_back(&branch);
  if (Is<AggregatePlan>(plan)) branch.feeders = AddFeeders(plan);
}

// From the top down, as a local query does: below a join that can give no row, nothing is read.
const Plan* FragmentRun::HoldRightSides() {
  for (const Branch& branch : branches_) {
    for (const Plan* step : std::views::reverse(branch.work().chain)) {
      const auto* join = std::get_if<JoinPlan>(&step->step);
      if (join == nullptr) continue;
      RightSide& side = *right_sides_.at(step);
      if (!side.Hold(setting_.split.max_broadcast_bytes())) {
        for (Branch& each : branches_) each.SkipAll();
        return step;
      }
      if (side.rows() == 0 && DropsUnmatchedLeft(join->kind)) break;
    }
  }
  return nullptr;
}

void FragmentRun::Prune() {
  const auto gives_no_row = [this](const Plan* step) {
    const auto* join = std::get_if<JoinPlan>(&step->step);
    return join != nullptr && DropsUnmatchedLeft(join->kind) && right_sides_.at(step)->rows() == 0;
  };
  for (Branch& branch : branches_) {
    std::ranges::any_of(branch.work().chain, gives_no_row) ? branch.SkipAll() : branch.Prune();
  }
}

Buffer FragmentRun::Take(Job& job, size_t task, uint64_t rows) {
  TaskResult result = job.Take(task);
  for (const TaskCounts& counts : result.counts) {
    if (counts.details.empty()) continue;
    ReadingTask([&] {
      WireReader in(AsBytes(counts.details));
      const uint64_t tag = in.Varint();
      if (tag < branches_.size()) branches_[tag].Count(ChainCounts::Read(in));
    });
  }
  if (options_.progress != nullptr && rows > 0) options_.progress->Advance(rows);
  return std::move(result.parts[0]);
}

StepProfile FragmentRun::ProfileOf(const Plan& plan) const {
  StepProfile profile{.plan = &plan};
  if (Is<UnionAllPlan>(plan)) {
    for (const PlanPtr& input : plan.inputs) profile.rows += ProfileOf(*input).rows;
  }
  for (const Branch& branch : branches_) {
    const std::vector<const Plan*>& chain = branch.work().chain;
    const auto place = std::ranges::find(chain, &plan);
    if (place == chain.end()) continue;
    StepProfile own = std::move(branch.counts().steps[place - chain.begin()]);
    profile.rows += own.rows;
    // Feeders come after the branch that merges their groups, and tell how rows were grouped.
    if (!own.method.empty()) profile.method = std::move(own.method);
    if (const uint64_t count = branch.partitions_read_here(); count > 0 && Is<ScanPlan>(plan)) {
      profile.method = fmt::format("the client read {} partition{} that workers handed back", count,
                                   count == 1 ? "" : "s");
    }
  }
  return profile;
}

void FragmentRun::AddTo(const Plan& plan, QueryProfile& profile) const {
  profile.steps.push_back(ProfileOf(plan));
  if (Is<ScanPlan>(plan)) {
    const auto bottom_of = [](const Branch& branch) { return branch.work().chain[0]; };
    profile.scans.push_back(std::ranges::find(branches_, &plan, bottom_of)->ProfileOfScan());
  } else if (Is<JoinPlan>(plan)) {
    AddTo(*plan.inputs[0], profile);
    right_sides_.at(&plan)->AddTo(profile);
  } else {
    for (const PlanPtr& input : plan.inputs) AddTo(*input, profile);
  }
}

}  // namespace drumlin
