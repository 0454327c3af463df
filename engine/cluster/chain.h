// A chain is steps of a plan from the bottom up, each reading the one before it: what one task
// runs. It begins with a scan, or with an aggregation that merges partial groups.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "exec/operator.h"
#include "storage/wire.h"

namespace drumlin {

using Chain = std::span<const Plan* const>;

template <typename Step>
bool Is(const Plan& plan) {
  return std::holds_alternative<Step>(plan.step);
}

// Gives the running right input of a join.
using RightInputOf = std::function<OperatorPtr(const Plan& join)>;

// The last of `steps`, the first of which reads `bottom`.
OperatorPtr StartChain(OperatorPtr bottom, Chain steps, const RightInputOf& right_input_of,
                       const ExecutionOptions& options);

// What some runs of a chain did.
struct ChainCounts {
  static ChainCounts Of(Chain chain, const Operator& top);
  static ChainCounts Read(WireReader& in);
  void Put(Buffer& out) const;

  // The first method of each step stands for all.
  void Add(const ChainCounts& other);
  // To the profile of the same scan at the client, which has the terms and has pruned by them.
  void AddTo(ScanProfile& whole) const;

  std::vector<StepProfile> steps;  // In the chain's order, and without their plans.
  ScanProfile scan;                // Only its numbers.
};

}  // namespace drumlin
