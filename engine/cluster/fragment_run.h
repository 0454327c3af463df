// One fragment of a plan while it runs: its branches, the right sides of its joins, and what its
// tasks have reported. One thread at a time.
#pragma once

#include <deque>
#include <functional>

#include "engine/cluster/branch.h"
#include "engine/cluster/job.h"
#include "engine/cluster/split.h"

namespace drumlin {

// What the fragments of one plan share.
struct FragmentSetting {
  ClusterUse& cluster;
  const Split& split;
  const Plan& query;
  // Gives the one that is running already, if there is one.
  std::function<std::shared_ptr<RightSide>(const PlanPtr&, const ExecutionOptions&)> right_side_of;
};

class FragmentRun {
 public:
  // For a task whose counts belong to no branch.
  static constexpr uint64_t kNoTag = UINT64_MAX;

  // All three outlive it.
  FragmentRun(const FragmentSetting& setting, const Plan& top, const ExecutionOptions& options);

  const FragmentSetting& setting() const { return setting_; }
  const Plan& top() const { return top_; }
  const ExecutionOptions& options() const { return options_; }
  // Whether they end in partial groups for the client, and not in rows.
  bool gives_partials() const { return gives_partials_; }
  // Those whose outcome is the fragment's, in the order of their rows.
  const std::vector<Branch*>& outputs() const { return outputs_; }

  // Reads the right sides. Gives a join for which that is too large, and then no branch may be
  // used; or null.
  const Plan* HoldRightSides();
  // After that, and after any offer to the branches.
  void Prune();

  // Waits for a task of one part, and counts its work, of which `rows` are progress.
  Buffer Take(Job& job, size_t task, uint64_t rows);

  // The steps from `plan` down, which is within the fragment, in the order of a local profile.
  void AddTo(const Plan& plan, QueryProfile& profile) const;
  StepProfile ProfileOf(const Plan& plan) const;

 private:
  // Of the rows of `plan`, which then pass the steps `work.chain`, from the top down.
  void AddBranches(const Plan& plan, FragmentWork work, std::vector<Branch*>& added);
  std::vector<Branch*> AddFeeders(const Plan& aggregation);

  const FragmentSetting& setting_;
  const Plan& top_;
  const ExecutionOptions& options_;
  bool gives_partials_ = false;
  RightSides right_sides_;
  std::deque<Branch> branches_;  // By tag.
  std::vector<Branch*> outputs_;
};

}  // namespace drumlin
