// Some partitions of a stored table as bytes, with all that it takes to read them without the
// catalog. Stateless.
#pragma once

#include <memory>
#include <span>

#include "engine/cluster/task.h"
#include "storage/partition/frame.h"
#include "storage/stored_table.h"

namespace drumlin {

// Whether its partitions are files in a DB's store. Only such a table can be put.
bool IsPortable(const TableSnapshot& table);

// With its file's id, and with its key if it is sealed.
void PutFrame(const PartitionFrame& frame, Buffer& out);
PartitionFrame ReadFrame(WireReader& in);

// The columns, options and clustering key of a table, or of one that has yet to be made.
void PutDefinition(const TableDefinition& definition, Buffer& out);
TableDefinition ReadDefinition(WireReader& in);

// Its name and definition, and the frames and lineage of `partitions`.
void PutTable(const TableSnapshot& table, std::span<const size_t> partitions, Buffer& out);

// A table of just those partitions, numbered from 0 in that order, which reads through the worker's
// caches. Of its summary, only the id, the name and the totals mean anything.
std::shared_ptr<const StoredTable> ReadTable(WireReader& in, const TaskContext& task);

}  // namespace drumlin
