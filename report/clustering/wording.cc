#include "report/clustering/wording.h"

#include <fmt/format.h>

#include <cmath>

#include "report/figures.h"

namespace drumlin::report {

std::string FormatMean(double mean) {
  if (!IsFigure(mean) || mean >= 100) return FormatNumber(mean);
  return fmt::format("{}", std::round(mean * 100) / 100);
}

std::string DepthBucket::label() const {
  return first == last ? FormatCount(first) : FormatCount(first) + "-" + FormatCount(last);
}

std::vector<DepthBucket> BucketsOf(const ClusteringDepth& depth) {
  std::vector<DepthBucket> buckets;
  for (const auto& [last, partitions] : depth.depth_histogram) {
    if (partitions == 0) continue;
    const uint64_t first = depth.depth_histogram.contains(last - 1) ? last : last / 2 + 1;
    const uint64_t next = buckets.empty() ? 1 : buckets.back().last + 1;
    if (next < first) buckets.push_back({next, first - 1, 0});
    buckets.push_back({first, last, partitions});
  }
  return buckets;
}

}  // namespace drumlin::report
