// The groups of a pass in device memory, from their first row until they are collected.
#pragma once

#include "cuda/compiler/compiler.h"
#include "cuda/pass/sink.h"

namespace drumlin::gpu::DRUMLIN_SYSTEM {

class GroupTable {
 public:
  GroupTable(const CompiledProgram& program, Workspace& workspace);

  // Makes room for each of `rows` more rows to start a group. It may wait for earlier batches.
  // After kOutOfMemory the groups are as they were.
  TableView Reserve(uint64_t rows);

  // After at least one Reserve. It overwrites the threshold of `status`.
  Groups Collect(const std::optional<TopGroups>& only, Status* status);

 private:
  void Resize(uint64_t slots);

  const CompiledProgram& program_;
  Workspace& workspace_;
  Buffer cells_;
  TableView view_;
  uint64_t most_groups_ = 0;  // Of a hash table: those last counted, and the rows added since.
};

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
