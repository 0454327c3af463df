#include "tests/fuzz/targets/targets.h"

namespace drumlin::fuzz {

std::span<const Target> Targets() {
  static constexpr Target kTargets[] = {{"sql", ReadSql, SqlSeeds},
                                        {"query", ReadQuery, QuerySeeds},
                                        {"partition", ReadPartition, PartitionSeeds},
                                        {"chunk", ReadChunk, ChunkSeeds}};
  return kTargets;
}

}  // namespace drumlin::fuzz
