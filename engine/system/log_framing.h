// The marks, sizes and checksums that set the records of a query log apart, so that a reader finds
// the next one after any that is torn, and tells a torn one from one that was changed. Stateless.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "core/buffer.h"

namespace drumlin {

Buffer AsLogRecord(std::span<const uint8_t> body);

// Gives the body of each record in `log`, in order. Passes over what a full disk or a loss of power
// leaves of a record, and returns whether it met any. Throws kCorruption for other damage, and
// kUnsupported for a newer format; both speak of the log as "it".
bool ForEachLogBody(std::span<const uint8_t> log,
                    const std::function<void(std::span<const uint8_t>)>& visit);

}  // namespace drumlin
