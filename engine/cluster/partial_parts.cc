#include "engine/cluster/partial_parts.h"

#include "engine/cluster/row_codec.h"
#include "kernels/hash.h"

namespace drumlin {
namespace {

// A batch with long strings or many values ends early, so that its reader can spill after it.
constexpr size_t kBatchBytes = size_t{128} << 10;

void MixIn(const Column& keys, std::span<uint64_t> hashes) {
  VisitLane(keys.type().lane(), [&]<typename T>(T) {
    for (size_t row = 0; row < hashes.size(); ++row) {
      hashes[row] =
          MixBits(hashes[row] + (keys.IsNull(row) ? 0 : HashValue(keys.values<T>()[row])));
    }
  });
}

}  // namespace

PartialWriter::PartialWriter(const AggregatePlan& plan, size_t parts, HashOn hash_on,
                             size_t threads)
    : schemas_(CommonPartialSchemas(plan)),
      group_keys_(plan.keys.size()),
      hash_on_(hash_on),
      pending_(threads),
      parts_(parts) {}

void PartialWriter::Take(size_t list, std::span<const Column* const> columns, size_t rows) {
  const size_t parts = parts_.size();
  std::vector<uint64_t> hashes(rows);
  const size_t keys = list > 0 && hash_on_ == HashOn::kAllKeys ? columns.size() : group_keys_;
  for (size_t key = 0; parts > 1 && key < keys; ++key) MixIn(*columns[key], hashes);
  std::vector<std::vector<uint64_t>> rows_by_part(parts);
  for (size_t row = 0; row < rows; ++row) {
    rows_by_part[static_cast<size_t>(UInt128{hashes[row]} * parts >> 64)].push_back(row);
  }
  Pending& pending = pending_.Get(schemas_.size() * parts);
  for (size_t part = 0; part < parts; ++part) {
    const std::vector<uint64_t>& chosen = rows_by_part[part];
    if (chosen.empty()) continue;
    const size_t slot = list * parts + part;
    Batch& batch = pending[slot];
    if (batch.rows + chosen.size() > kBlockRows) Flush(slot, batch);
    if (batch.rows == 0) batch = Batch::Empty(schemas_[list]);
    for (size_t i = 0; i < columns.size(); ++i) batch.columns[i].AppendRows(*columns[i], chosen);
    batch.rows += chosen.size();
    if (batch.allocated_bytes() >= kBatchBytes) Flush(slot, batch);
  }
}

void PartialWriter::Flush(size_t slot, Batch& batch) {
  Buffer rows;
  PutRows(std::exchange(batch, {}), rows);
  const std::scoped_lock lock(mutex_);
  Buffer& part = parts_[slot % parts_.size()];
  PutVarint(slot / parts_.size(), part);
  PutCounted(rows.data(), rows.size(), part);
}

std::vector<Buffer> PartialWriter::Finish() {
  for (Pending* pending : pending_.All()) {
    for (size_t slot = 0; slot < pending->size(); ++slot) {
      if ((*pending)[slot].rows > 0) Flush(slot, (*pending)[slot]);
    }
  }
  return std::move(parts_);
}

void ReadPartials(const AggregatePlan& plan, std::span<const Buffer> parts,
                  const std::function<void(size_t list, const Batch&)>& take) {
  const std::vector<Schema> schemas = CommonPartialSchemas(plan);
  std::vector<std::pair<size_t, std::span<const uint8_t>>> batches;
  ReadingTask([&] {
    for (const Buffer& part : parts) {
      for (WireReader in(part.bytes()); !in.rest().empty();) {
        const size_t list = ReadIndex(in, schemas.size());
        batches.emplace_back(list, in.Counted());
      }
    }
  });
  // The parts outlive each batch, so its strings need no copy.
  const auto owner = std::make_shared<const bool>();
  ParallelFor(batches.size(), [&](size_t i) {
    const size_t list = batches[i].first;
    WireReader in(batches[i].second);
    const Batch batch = ReadingTask([&] { return ReadRows(schemas[list], in, owner); });
    RequireWellFormed(batch.rows >= 1 && batch.rows <= kBlockRows, "a batch has the wrong size");
    take(list, batch);
  });
}

}  // namespace drumlin
