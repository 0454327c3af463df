#include "engine/cluster/fragment_job.h"

#include <algorithm>
#include <cmath>

#include "engine/cluster/row_parts.h"

namespace drumlin {
namespace {

// Each task builds its own hash tables, which must take a small share of its time.
constexpr uint64_t kRowsPerBroadcastRow = 8;
// A task's parts and inputs lie whole in memory, so each should have about this many partial groups
// at most.
constexpr uint64_t kMaxTaskEntries = uint64_t{4} << 20;
// Every part of every feeder is work for the scheduler.
constexpr double kMaxSharesOfHash = 256;
// A level of the tree costs a round trip, and merging one more part of few groups far less.
constexpr size_t kFanIn = 8;

}  // namespace

size_t FragmentJob::BroadcastOf(const Branch& branch, const Plan& join) {
  const auto [entry, is_new] = broadcasts_.try_emplace(&join);
  if (is_new) {
    entry->second = builder_.Add({.kind = TaskKind::kBroadcast, .label = "broadcast"},
                                 RowPartOf(branch.RightSideOf(join).held()).bytes());
  }
  return entry->second;
}

std::vector<TaskShare> FragmentJob::Cut(const Branch& branch, std::span<const size_t> partitions,
                                        uint64_t most_rows) const {
  return CutIntoTasks(cluster_, dynamic_cast<const StoredTable&>(*branch.table()), partitions,
                      {kRowsPerBroadcastRow * branch.broadcast_rows(), most_rows});
}

AddedTask FragmentJob::AddScan(const Branch& branch, const FragmentWork& work, TaskShare share,
                               size_t parts) {
  TaskSpec spec{.label = "scan",
                .parts = parts,
                .preferred_worker = cluster_.workers()[share.worker].address};
  for (const Plan* step : work.chain) {
    if (Is<JoinPlan>(*step)) spec.inputs.push_back({BroadcastOf(branch, *step)});
  }
  const size_t number =
      builder_.Add(std::move(spec), EncodeFragment(work, share.partitions).bytes());
  const uint64_t rows = branch.RowsOf(share.partitions);
  return {number, share.worker, std::move(share.partitions), rows};
}

AddedTasks FragmentJob::AddFeeders(const GroupRoute& route, const std::vector<Branch*>& feeders,
                                   size_t parts) {
  const uint64_t most_rows = route.entries > kMaxTaskEntries ? kMaxTaskEntries : UINT64_MAX;
  AddedTasks tasks;
  for (Branch* feeder : feeders) {
    if (feeder->table() == nullptr) {
      std::ranges::move(AddExchange(*feeder, parts), std::back_inserter(tasks));
      continue;
    }
    const std::span<const size_t> partitions = feeder->PartitionsLeft();
    if (partitions.empty()) continue;
    for (TaskShare& share : Cut(*feeder, partitions, most_rows)) {
      tasks.push_back(AddScan(*feeder, feeder->work(), std::move(share), parts));
    }
    feeder->PassOver(partitions.size());
  }
  return tasks;
}

AddedTasks FragmentJob::AddShuffle(const FragmentWork& work, const std::vector<Branch*>& feeders,
                                   size_t parts, uint64_t most_entries) {
  const GroupRoute& route = split_.RouteOf(*work.chain[0]);
  const std::vector<ClusterWorker>& workers = cluster_.workers();
  const auto each = static_cast<double>(std::clamp<uint64_t>(most_entries, 1, kMaxTaskEntries));
  const double needed = std::min(std::ceil(route.entries / each), kMaxSharesOfHash);
  const size_t shares = std::max(workers.size(), static_cast<size_t>(needed));
  const AddedTasks sources = AddFeeders(route, feeders, shares);
  if (sources.empty()) return {};
  const Buffer body = EncodeFragment(work, {});
  AddedTasks tasks;
  for (size_t share = 0; share < shares; ++share) {
    const size_t worker = share % workers.size();
    TaskSpec spec{.label = "exchange", .parts = parts, .preferred_worker = workers[worker].address};
    for (const AddedTask& source : sources) spec.inputs.push_back({source.number, share});
    tasks.push_back({builder_.Add(std::move(spec), body.bytes()), worker});
  }
  for (const AddedTask& source : sources) tasks[0].rows += source.rows;
  return tasks;
}

AddedTasks FragmentJob::AddExchange(const Branch& branch, size_t parts, uint64_t most_groups) {
  return AddShuffle(branch.work(), branch.feeders, parts, most_groups);
}

// Those of one worker are merged together, so that most parts stay where they were made.
AddedTasks FragmentJob::AddTreeLevel(const FragmentWork& work, AddedTasks below) {
  std::ranges::stable_sort(below, {}, &AddedTask::worker);
  const Buffer body = EncodeFragment(work, {});
  const size_t count = (below.size() + kFanIn - 1) / kFanIn;
  AddedTasks tasks(count);
  for (size_t i = 0; i < count; ++i) {
    TaskSpec spec{.label = "merge"};
    for (size_t j = i * below.size() / count; j < (i + 1) * below.size() / count; ++j) {
      spec.inputs.push_back({below[j].number});
      tasks[i].worker = below[j].worker;
      tasks[i].rows += below[j].rows;
    }
    tasks[i].number = builder_.Add(std::move(spec), body.bytes());
  }
  return tasks;
}

AddedTasks FragmentJob::AddMerging(const Plan& aggregation, const std::vector<Branch*>& feeders) {
  const FragmentWork merge{
      .tag = FragmentRun::kNoTag, .chain = {&aggregation}, .ending = Ending::kPartials};
  const GroupRoute& route = split_.RouteOf(aggregation);
  AddedTasks tasks = route.kind == GroupRoute::Kind::kValuesExchanged
                         ? AddShuffle(merge, feeders, 1)
                         : AddFeeders(route, feeders, 1);
  // Merging would only make larger parts of them.
  if (KeepsValues(std::get<AggregatePlan>(aggregation.step))) return tasks;
  while (tasks.size() > kFanIn) tasks = AddTreeLevel(merge, std::move(tasks));
  return tasks;
}

Job FragmentJob::Submit(const AddedTasks& wanted) {
  for (const AddedTask& task : wanted) builder_.Want(task.number);
  return builder_.Submit();
}

}  // namespace drumlin
