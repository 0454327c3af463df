// One pass over one table: plans merges, makes and commits them, and plans again until none is
// left. It holds no lock but for a moment at each commit. Safe beside any other work.
#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "drumlin/maintenance.h"
#include "engine/engine.h"
#include "engine/session_settings.h"
#include "engine/warehouses/metered_arena.h"
#include "layout/recluster/policy.h"

namespace drumlin {

class ClusterUse;

// As if a credit bought an hour of a warehouse with eight cores.
inline constexpr double kCpuSecondsPerCredit = 8 * 3600;

struct PassOptions {
  // kUpkeep is automatic: it leaves a suspended table alone, and commits bounded amounts.
  Effort effort = Effort::kUpkeep;
  std::optional<uint64_t> budget_bytes;
  // Of the stored bytes that one commit replaces. By default, those of some dozens of partitions.
  std::optional<uint64_t> commit_bytes;

  SessionSettings settings;  // For the encoding and the size of partitions.
  Committer committer;
  MemoryBudget* memory = nullptr;  // Required.
  std::shared_ptr<DataCache> cache;
  // If given, its workers read and write the rows, and all the merges of a plan make one commit.
  ClusterUse* cluster = nullptr;
  SpillSpace* spill = nullptr;  // By default, each merge has one of its own.
  const std::atomic<bool>* cancelled = nullptr;
  // Gets the work done and the work known of, from any thread, and may throw to end the pass.
  std::function<void(uint64_t, uint64_t)> on_progress;
};

// A table without a key only has its small partitions merged, and one that is gone is left alone.
// A keyed table's pass enters the recluster log if it rewrote anything, or if it failed. Where it
// throws, its commits so far stand.
ReclusterReport RunPass(Engine& engine, MeteredArena& arena, int64_t table_id,
                        const PassOptions& options);

}  // namespace drumlin
