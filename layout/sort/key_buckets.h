// Cuts the order of a key into buckets, so that each can be sorted on its own. Rows with equal
// tuples go by their places among all the rows, so that a common value can fill several buckets.
// Immutable: safe to share between threads.
#pragma once

#include <span>
#include <vector>

#include "layout/key.h"

namespace drumlin {

// Where each bucket but the first begins.
struct BucketBounds {
  size_t size() const { return places.size(); }

  std::vector<Column> tuples;  // A column for each part, and a row for each bound.
  // How many parts of the tuple count. The others are below every value, so that a bound between
  // two days leaves no row of the second day behind.
  std::vector<uint32_t> lengths;
  std::vector<uint64_t> places;
};

// In rows of the sample.
struct BucketSize {
  double least = 0;
  double most = 0;
  double least_last = 0;  // What would be left for a last bucket joins the one before if fewer.
};

// `tuples` are those of a uniform sample, whose rows have the rising `places`. Each bound is the
// BestCut among those that `size` allows.
BucketBounds ChooseBounds(const ClusteringKey& key, std::span<const Column> tuples,
                          std::span<const uint64_t> places, BucketSize size);

// The bucket of each row.
std::vector<uint32_t> BucketsOf(const BucketBounds& bounds, std::span<const Column> tuples,
                                std::span<const uint64_t> places);

}  // namespace drumlin
