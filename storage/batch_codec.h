// A schema and batches of rows as bytes, which only the same build reads back. Stateless.
#pragma once

#include <memory>

#include "core/column.h"
#include "storage/wire.h"

namespace drumlin {

void PutSchema(const Schema& schema, Buffer& out);
Schema ReadSchema(WireReader& in);

// What PutBatch adds.
uint64_t EncodedBytes(const Batch& batch);
void PutBatch(const Batch& batch, Buffer& out);
// Its strings point into the reader's bytes, which are padded as a Buffer's and which `owner`
// holds. Without an owner they are copied.
Batch ReadBatch(const Schema& schema, WireReader& in, const std::shared_ptr<const void>& owner);

}  // namespace drumlin
