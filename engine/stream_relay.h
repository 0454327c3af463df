// Keeps an Arrow stream's producer on the thread that handed it over. A producer may be tied to
// that thread, as a SQLite cursor is, and may itself run queries that need the arena.
#pragma once

#include <functional>

#include "drumlin/arrow_c.h"

namespace drumlin {

// Calls `consume` on a new thread, with a stream that stands for `source` and that any one thread
// at a time may use. Meanwhile this thread makes every call to the producer, the release of each
// schema and array included. `consume` must have dropped those when it returns or throws.
// `source` stays the caller's to release.
void RelayStream(ArrowArrayStream& source, const std::function<void(ArrowArrayStream*)>& consume);

}  // namespace drumlin
