// Rows in and out through the Arrow C data interface. Stateless; a stream has one user at a time.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "io/load_options.h"
#include "storage/table_source.h"

struct ArrowArray;
struct ArrowArrayStream;
struct ArrowSchema;

namespace drumlin {

struct PackedBatch;

// Takes over `stream`, and releases it exactly once, also when this throws.
// `options.csv` is unused, and `options.on_progress` gets 0 of 0 before each batch.
std::unique_ptr<TableSource> OpenArrowStream(ArrowArrayStream* stream,
                                             const LoadOptions& options = {});

// A struct with one nullable child for each field. Every decimal is decimal128, which all hosts
// read; VARCHAR is utf8, BINARY is binary, and TIMESTAMP_TZ has the zone "UTC".
void ExportSchema(const Schema& schema, ArrowSchema* out);

// A struct array of that schema. It shares 64-bit and 128-bit values and validity with `batch`,
// which it keeps alive until it is released. A column holds under 2 GB of strings.
void ExportBatch(std::shared_ptr<const Batch> batch, ArrowArray* out);

// A stream of the batches that `next` gives until it gives none, without a copy. What `next` throws
// becomes the stream's error code and message.
void ExportStream(Schema schema, std::function<std::optional<PackedBatch>()> next,
                  ArrowArrayStream* out);

}  // namespace drumlin
