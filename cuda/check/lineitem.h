// The benchmark's table and queries: TPC-H's lineitem in its generated order, encoded as the engine
// would, and programs as the engine would lower them. Safe to call from any thread.
#pragma once

#include "cuda/check/table.h"
#include "cuda/device.h"

namespace drumlin::gpu::check {

// About 64 MiB of lineitem's rows.
inline constexpr uint32_t kLineitemPartitionRows = 448 * 1024;

Piece MakeLineitem(uint64_t number, uint32_t rows, uint64_t seed);

struct Query {
  std::string name;
  // Of the device's memory bandwidth, with the data resident; 0 for none.
  double target_share = 0;
  Program program;
  std::optional<TopGroups> only;
  // Cuts a piece of lineitem down to the chunks that the query reads, and adds its terms' tests.
  std::function<Piece(const Piece&)> prepare;
};

// Over at most `rows` rows, of which `distinct_rows` differ.
std::vector<Query> LineitemQueries(uint64_t rows, uint64_t distinct_rows);

}  // namespace drumlin::gpu::check
