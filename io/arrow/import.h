// Arrow's arrays as Drumlin's columns, without loss. Stateless.
#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "core/column.h"
#include "io/arrow/picks.h"
#include "io/place.h"

namespace drumlin {

// Strings are not copied: the column keeps `array` alive. It must pass Arrow's quick validation.
// Offsets, indices and values are checked here, and only those of the rows that are read.
Column ImportArray(const std::shared_ptr<arrow::Array>& array, const Place& place);

// `array` and `picks` are resolved.
Column ImportPicks(const std::shared_ptr<arrow::Array>& array, const Picks& picks,
                   const Place& place);

}  // namespace drumlin
