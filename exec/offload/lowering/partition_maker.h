// Works out, for one partition, the chunks, lookups and code tests that a program needs.
// Safe from any thread.
#pragma once

#include <mutex>

#include "exec/offload/lowering/expression_lowering.h"
#include "exec/offload/lowering/terms.h"

namespace drumlin::lowering {

class PartitionMaker {
 public:
  // `scan` and `terms`, which are the program's, must outlive it.
  PartitionMaker(const PrunedScan& scan, const std::vector<Term>& terms,
                 const gpu::Program& program, ExpressionLowering& expressions);

  // Throws Refused.
  gpu::Partition Make(size_t partition) const;

 private:
  class Chunks;

  gpu::TermTest TestOf(size_t term, Chunks& chunks) const;
  gpu::Input InputOf(uint32_t input, Chunks& chunks) const;
  std::shared_ptr<const gpu::Lookup> LookupOf(uint32_t input, const Chunk& chunk) const;

  const PrunedScan& scan_;
  const std::vector<Term>& terms_;
  std::vector<InputSource> inputs_;
  // What each term's node reads; nothing for a term without one.
  std::vector<std::optional<std::vector<uint32_t>>> term_inputs_;
  std::vector<uint32_t> output_inputs_;

  mutable std::mutex mutex_;
  // For each input, by DomainSignature.
  mutable std::vector<std::unordered_map<std::string, std::shared_ptr<const gpu::Lookup>>> lookups_;
  mutable Reservation lookup_memory_;
  size_t max_lookup_bytes_;
};

}  // namespace drumlin::lowering
