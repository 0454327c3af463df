// A stretch of a table's rows, cut at blocks. A plain value.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

namespace drumlin {

struct TableSlice {
  struct Place {
    size_t partition = 0;
    size_t block = 0;  // 0, or one that the partition has.

    friend auto operator<=>(const Place&, const Place&) = default;
  };

  // Whether it has some of the partition's rows, and whether it has all.
  bool Touches(size_t partition) const {
    return partition >= begin.partition && Place{partition} < end;
  }
  bool Covers(size_t partition) const {
    return Place{partition} >= begin && partition < end.partition;
  }

  Place begin;
  Place end{SIZE_MAX};
};

}  // namespace drumlin
