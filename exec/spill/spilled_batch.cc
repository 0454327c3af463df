#include "exec/spill/spilled_batch.h"

#include "storage/batch_codec.h"

namespace drumlin {

SpilledBatch SpillBatch(const Batch& batch, SpillFile& file) {
  Buffer bytes(EncodedBytes(batch));
  bytes.Resize(0);
  PutBatch(batch, bytes);
  return {file.Write(bytes.bytes()), batch.rows};
}

Batch ReadSpilledBatch(const SpilledBatch& spilled, const Schema& schema, const SpillFile& file) {
  Buffer bytes(spilled.extent.bytes);
  file.Read(spilled.extent, {bytes.data(), bytes.size()});
  WireReader in(bytes.bytes());
  // With strings of its own, the batch's allocated_bytes() is all that it holds.
  return ReadBatch(schema, in, nullptr);
}

}  // namespace drumlin
