// What the page and the terminal both say of clustering depth. Stateless.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "drumlin/clustering.h"

namespace drumlin::report {

// A sorted table has no greater depth: neighbours may share their boundary's key.
inline constexpr uint64_t kSortedDepth = 2;

// "1", "1.5", "14.27", "1,204".
std::string FormatMean(double mean);

// The partitions whose depth lies from `first` to `last`.
struct DepthBucket {
  uint64_t first = 0;
  uint64_t last = 0;
  uint64_t partitions = 0;

  // "3", "17-32".
  std::string label() const;
};

// From depth 1 to the greatest, with each run of empty buckets as one.
std::vector<DepthBucket> BucketsOf(const ClusteringDepth& depth);

}  // namespace drumlin::report
