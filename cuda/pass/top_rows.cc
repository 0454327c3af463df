#include "cuda/pass/top_rows.h"

#include "cuda/pass/threshold.h"

namespace drumlin::gpu::DRUMLIN_SYSTEM {

// Few rows are ever written, but all of them may tie.
void BestRows::Reserve(uint64_t rows, const Status* status) {
  const auto fits = [&] {
    return (most_candidates_ + rows) * sizeof(Candidate) <= candidates_.bytes();
  };
  if (!fits() && most_candidates_ != 0) {
    workspace_.Download(&most_candidates_, &status->candidates, sizeof(uint64_t));
  }
  if (!fits()) {
    Buffer grown =
        workspace_.Allocate((2 * most_candidates_ + rows + rows / 8) * sizeof(Candidate));
    if (most_candidates_ != 0) {
      workspace_.Copy(grown.data(), candidates_.data(), most_candidates_ * sizeof(Candidate));
    }
    candidates_ = std::move(grown);
  }
  most_candidates_ += rows;
}

void BestRows::Add(Job job, bool is_general, uint64_t rows) {
  if (buckets_.bytes() == 0) {
    buckets_ = AllocateZeros(workspace_, count_ * sizeof(uint64_t));
    workspace_.Fill(&job.status->inverted_threshold, 0xFF, sizeof(uint64_t));
  }
  Reserve(rows, job.status);
  job.buckets = {buckets_.data<uint64_t>(), static_cast<uint32_t>(count_)};
  LaunchScan(workspace_, job, is_general);
  SetThreshold(workspace_, job.buckets, job.status);
  job.candidates = candidates_.data<Candidate>();
  LaunchScan(workspace_, job, is_general);
}

std::vector<RowPlace> BestRows::Collect(const Status& status) {
  if (status.candidates == 0) return {};
  std::vector<Candidate> candidates(status.candidates);
  workspace_.Download(candidates.data(), candidates_.data(), candidates.size() * sizeof(Candidate));
  std::vector<uint64_t> ranks;
  ranks.reserve(candidates.size());
  for (const Candidate& candidate : candidates) ranks.push_back(candidate.rank);
  const uint64_t least = LeastOfBest(std::move(ranks), count_);
  std::vector<RowPlace> places;
  for (const Candidate& candidate : candidates) {
    if (candidate.rank < least) continue;
    places.push_back({candidate.partition, static_cast<uint32_t>(candidate.row)});
  }
  return places;
}

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
