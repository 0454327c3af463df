// The marks, sizes and checksums that set the records of a query log apart, so that a reader finds
// the next one after any that is torn. Stateless.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "core/buffer.h"

namespace drumlin {

inline constexpr size_t kLogHeaderBytes = 16;

Buffer WithLogHeader(std::span<const uint8_t> body);

// Gives the body of each whole record in `log`, in order, and passes over what lies between them.
void ForEachLogBody(std::span<const uint8_t> log,
                    const std::function<void(std::span<const uint8_t>)>& visit);

}  // namespace drumlin
