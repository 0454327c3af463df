#include "engine/cluster/chain.h"

#include <algorithm>

#include "engine/cluster/row_codec.h"
#include "exec/step_delegate.h"

namespace drumlin {
namespace {

constexpr uint64_t ScanProfile::* kScanCounts[] = {
    &ScanProfile::partitions_scanned, &ScanProfile::partitions_from_statistics,
    &ScanProfile::bytes_scanned, &ScanProfile::bytes_from_cache};
constexpr uint64_t FilterProfile::* kFilterCounts[] = {
    &FilterProfile::partitions_pruned, &FilterProfile::blocks_pruned, &FilterProfile::rows_in,
    &FilterProfile::rows_out};

}  // namespace

OperatorPtr StartChain(OperatorPtr bottom, Chain steps, const RightInputOf& right_input_of,
                       const ExecutionOptions& options) {
  for (const Plan* step : steps) {
    Inputs inputs;
    inputs.push_back(std::move(bottom));
    if (Is<JoinPlan>(*step)) inputs.push_back(right_input_of(*step));
    bottom = StartStep(*step, options, std::move(inputs));
  }
  return bottom;
}

ChainCounts ChainCounts::Of(Chain chain, const Operator& top) {
  QueryProfile profile;
  top.AddTo(profile);
  ChainCounts counts;
  for (const Plan* plan : chain) {
    const auto step = std::ranges::find(profile.steps, plan, &StepProfile::plan);
    counts.steps.push_back(step == profile.steps.end() ? StepProfile() : *step);
  }
  if (!profile.scans.empty()) counts.scan = profile.scans[0];
  return counts;
}

void ChainCounts::Put(Buffer& out) const {
  PutVarint(steps.size(), out);
  for (const StepProfile& step : steps) {
    PutVarint(step.rows, out);
    PutText(step.method, out);
  }
  for (const auto count : kScanCounts) PutVarint(scan.*count, out);
  PutVarint(scan.filters.size(), out);
  for (const FilterProfile& filter : scan.filters) {
    for (const auto count : kFilterCounts) PutVarint(filter.*count, out);
  }
}

ChainCounts ChainCounts::Read(WireReader& in) {
  ChainCounts counts{.steps = std::vector<StepProfile>(ReadCount(in))};
  for (StepProfile& step : counts.steps) step = {.rows = in.Varint(), .method = ReadText(in)};
  for (const auto count : kScanCounts) counts.scan.*count = in.Varint();
  counts.scan.filters.resize(ReadCount(in));
  for (FilterProfile& filter : counts.scan.filters) {
    for (const auto count : kFilterCounts) filter.*count = in.Varint();
  }
  return counts;
}

void ChainCounts::Add(const ChainCounts& other) {
  steps.resize(std::max(steps.size(), other.steps.size()));
  for (size_t i = 0; i < other.steps.size(); ++i) {
    steps[i].rows += other.steps[i].rows;
    if (steps[i].method.empty()) steps[i].method = other.steps[i].method;
  }
  scan.filters.resize(std::max(scan.filters.size(), other.scan.filters.size()));
  other.AddTo(scan);
}

// Terms have the same order in every process: the scan's own, the joins', and last a top-k's.
void ChainCounts::AddTo(ScanProfile& whole) const {
  for (const auto count : kScanCounts) whole.*count += scan.*count;
  for (size_t i = 0; i < std::min(scan.filters.size(), whole.filters.size()); ++i) {
    for (const auto count : kFilterCounts) whole.filters[i].*count += scan.filters[i].*count;
  }
}

}  // namespace drumlin
