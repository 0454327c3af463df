#include "cuda/check/trial.h"

#include <algorithm>

namespace drumlin::gpu::check {

Traffic AddAll(Pass& pass, std::span<const Partition> partitions, size_t batch_size) {
  Traffic total;
  while (!partitions.empty()) {
    const size_t count = std::min(batch_size, partitions.size());
    // A temporary, since a pass must keep whatever it still needs.
    const Traffic traffic = pass.Add(Batch(partitions.begin(), partitions.begin() + count));
    total.copied_bytes += traffic.copied_bytes;
    total.resident_bytes += traffic.resident_bytes;
    partitions = partitions.subspan(count);
  }
  return total;
}

Shrunk AddShrinking(Pass& pass, const Batch& batch) {
  try {
    return {pass.Add(batch)};
  } catch (const Failure& failure) {
    if (failure.kind() != Failure::Kind::kOutOfMemory || batch.size() <= 1) throw;
  }
  const auto middle = batch.begin() + batch.size() / 2;
  const Shrunk first = AddShrinking(pass, {batch.begin(), middle});
  const Shrunk second = AddShrinking(pass, {middle, batch.end()});
  return {{first.traffic.copied_bytes + second.traffic.copied_bytes,
           first.traffic.resident_bytes + second.traffic.resident_bytes},
          1 + first.halvings + second.halvings};
}

Oracle Consult(const Program& program, const Table& table) {
  Oracle oracle(program);
  for (const Piece& piece : table) oracle.Add(piece);
  return oracle;
}

std::vector<uint32_t> Trial::Rows() const {
  return BySize<std::vector<uint32_t>>({2100, 1024, 37}, {5000, 1, 3072, 1025},
                                       {40'000, 1, 16'384, 9001, 1023});
}

Outcome Trial::Expect(const std::string& label, const Program& program, const Table& table,
                      const Plan& plan) {
  const Oracle oracle = Consult(program, table);
  Outcome outcome{.has_fault = oracle.has_fault()};
  Device& device = plan.device != nullptr ? *plan.device : device_;
  std::optional<std::string> error;
  try {
    const std::unique_ptr<Pass> pass =
        device.Start(program, plan.cache ? plan.cache : device.NewCache(device.memory_bytes()));
    outcome.traffic = AddAll(*pass, PartitionsOf(table), plan.partitions_per_batch);
    outcome.method = pass->Method();
    const Result result = pass->Collect(plan.only);
    outcome.given = result.groups.keys.size() + result.top_rows.size();
    error = oracle.FindError(result, plan.only);
  } catch (const Failure& failure) {
    if (failure.kind() != Failure::Kind::kFault || !oracle.has_fault()) {
      error = std::string("the device failed: ") + failure.what();
    }
  }
  const std::string method = outcome.method.empty() ? "" : " (" + outcome.method + ")";
  Require(!error, error ? label + method + ": " + *error + '\n' + Describe(program) : "");
  const std::scoped_lock lock(mutex_);
  if (!outcome.method.empty()) methods_.insert(outcome.method);
  return outcome;
}

void Trial::Require(bool holds, const std::string& what) {
  const std::scoped_lock lock(mutex_);
  ++comparisons_;
  if (!holds) failures_.push_back(what);
}

}  // namespace drumlin::gpu::check
