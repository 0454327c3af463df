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
  const auto bytes = std::make_shared<Buffer>(spilled.extent.bytes);
  file.Read(spilled.extent, {bytes->data(), bytes->size()});
  WireReader in(bytes->bytes());
  return ReadBatch(schema, in, bytes);
}

}  // namespace drumlin
