#include "engine/cluster/writing/exchange_graph.h"

#include <algorithm>

#include "engine/cluster/writing/row_pages.h"
#include "engine/cluster/writing/task_fields.h"

namespace drumlin {
namespace {

constexpr uint32_t kMostParts = 64;

class ExchangeGraph {
 public:
  ExchangeGraph(JobBuilder& builder, uint32_t buckets, size_t sampled_per_task)
      : builder_(builder), inputs_(buckets), sampled_per_task_(sampled_per_task) {}

  // `dealers` deal out the buckets from `first` to `end`. Their samples are sorted.
  void Add(std::span<const DealingTask> dealers, uint32_t first, uint32_t end) {
    const std::vector<uint32_t> firsts = FirstBuckets(first, end);
    for (size_t part = 0; part < firsts.size(); ++part) {
      const uint32_t part_end = part + 1 < firsts.size() ? firsts[part + 1] : end;
      if (part_end - firsts[part] > 1) {
        Add(Regroup(dealers, part, firsts[part], part_end), firsts[part], part_end);
        continue;
      }
      for (const DealingTask& dealer : dealers)
        inputs_[firsts[part]].push_back({dealer.task, part});
    }
  }

  std::vector<std::vector<ClusterTask::Input>> TakeInputs() { return std::move(inputs_); }

 private:
  std::vector<DealingTask> Regroup(std::span<const DealingTask> dealers, size_t part,
                                   uint32_t first, uint32_t end) {
    const std::vector<uint32_t> firsts = FirstBuckets(first, end);
    Buffer body;
    PutList(firsts, body);
    std::vector<DealingTask> regroupers;
    while (!dealers.empty()) {
      TaskSpec spec{.kind = TaskKind::kRegroup, .label = "regroup", .parts = firsts.size()};
      std::vector<uint32_t> sampled;
      for (; !dealers.empty() && sampled.size() < sampled_per_task_; dealers = dealers.subspan(1)) {
        const DealingTask& dealer = dealers.front();
        spec.inputs.push_back({dealer.task, part});
        sampled.insert(sampled.end(), std::ranges::lower_bound(dealer.sampled, first),
                       std::ranges::lower_bound(dealer.sampled, end));
      }
      std::ranges::sort(sampled);
      regroupers.push_back({builder_.Add(std::move(spec), body.bytes()), std::move(sampled)});
    }
    return regroupers;
  }

  JobBuilder& builder_;
  std::vector<std::vector<ClusterTask::Input>> inputs_;
  const size_t sampled_per_task_;
};

}  // namespace

std::vector<uint32_t> FirstBuckets(uint32_t first, uint32_t end) {
  const uint64_t parts = std::min(kMostParts, end - first);
  std::vector<uint32_t> firsts(parts);
  for (uint64_t part = 0; part < parts; ++part) firsts[part] = first + (end - first) * part / parts;
  return firsts;
}

std::vector<std::vector<ClusterTask::Input>> AddExchange(JobBuilder& builder,
                                                         std::vector<DealingTask> dealers,
                                                         uint32_t buckets) {
  size_t sampled = 0;
  for (DealingTask& dealer : dealers) {
    std::ranges::sort(dealer.sampled);
    sampled += dealer.sampled.size();
  }
  // A task then holds about as many rows as a bucket.
  ExchangeGraph graph(builder, buckets, sampled / buckets + 1);
  graph.Add(dealers, 0, buckets);
  return graph.TakeInputs();
}

std::vector<Buffer> RunRegroup(TaskContext& task) {
  WireReader in(task.body);
  const auto firsts = ReadingTask([&] { return ReadList<uint32_t>(in); });
  std::vector<Buffer> parts(task.parts);
  for (const Buffer& pages : task.inputs) DealPages(pages.bytes(), firsts, parts);
  return parts;
}

}  // namespace drumlin
