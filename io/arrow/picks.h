// Sees through the layers that Arrow may put over a column's values. Stateless.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "io/place.h"

namespace drumlin {

// Indices into an array, with kNullPick for NULL. Dictionaries, runs and lists all come down to
// picking from their values, so that each type needs just one loop.
using Picks = std::vector<int64_t>;
inline constexpr int64_t kNullPick = -1;

bool IsUuid(const arrow::DataType& type);

// The type below any dictionary, run-end or extension layer. The extension types arrow.uuid and
// arrow.bool8 stay, as their values are not those of their storage.
std::shared_ptr<arrow::DataType> ResolveType(std::shared_ptr<arrow::DataType> type);

// Gives the array of that type within `array`, makes `picks` point into it, and marks those that
// are NULL. Refuses an index or a run that is out of bounds.
std::shared_ptr<arrow::Array> ResolvePicks(std::shared_ptr<arrow::Array> array, Picks& picks,
                                           const Place& place);

}  // namespace drumlin
