// A batch of rows in a spill file. Safe from any thread.
#pragma once

#include "core/column.h"
#include "core/spill.h"

namespace drumlin {

struct SpilledBatch {
  SpillFile::Extent extent;
  size_t rows = 0;
};

// Each holds the batch's bytes once more while it works, which the caller's reservation must cover.
SpilledBatch SpillBatch(const Batch& batch, SpillFile& file);
Batch ReadSpilledBatch(const SpilledBatch& spilled, const Schema& schema, const SpillFile& file);

}  // namespace drumlin
