// How the key ranges of partitions overlap. docs/reference/clustering.md gives the rule.
// Stateless. Works in the caller's oneTBB arena.
#pragma once

#include <span>
#include <vector>

#include "drumlin/clustering.h"
#include "storage/clustering.h"

namespace drumlin {

// O(n log n). No range may end before it begins.
ClusteringDepth MeasureDepth(const KeyRanges& ranges);

// Elements 2i and 2i + 1 are the places of the ends of range i among the distinct ends, from 0.
std::vector<uint32_t> NumberRangeEnds(const KeyRanges& ranges);

// At most `limit` of the ranges, evenly chosen, in the order of their lower ends. The scale is an
// estimate: it takes partitions to be of one size, and their rows to be spread evenly over their
// ranges.
std::vector<DrawnRange> DrawRanges(const KeyRanges& ranges, size_t limit);

// The same on the scale of `sample`: the tuples of a uniform sample of the rows, in any order.
// Layouts that are drawn with one sample share one scale.
std::vector<DrawnRange> DrawRanges(const KeyRanges& ranges, size_t limit,
                                   std::span<const Column> sample);

}  // namespace drumlin
