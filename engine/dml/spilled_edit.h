// Some of a partition's changes in a spill file. Stateless.
#pragma once

#include "engine/dml/partition_edit.h"
#include "exec/spill/spilled_batch.h"

namespace drumlin {

struct SpilledEdit {
  SpilledBatch deletes;
  SpilledBatch updates;
};

// Leaves `edit` with no rows, but with a column wherever it had one.
SpilledEdit SpillEdit(PartitionEdit& edit, SpillFile& file);

// Adds the rows back to the edit that they came from.
void RestoreEdit(const SpilledEdit& spilled, const SpillFile& file, PartitionEdit& edit);

}  // namespace drumlin
