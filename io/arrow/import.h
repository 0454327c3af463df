// Arrow's types and arrays as Drumlin's, without loss. Stateless.
#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "core/column.h"
#include "io/arrow/picks.h"
#include "io/input.h"
#include "io/place.h"

namespace drumlin {

Type ImportedType(const std::shared_ptr<arrow::DataType>& type);

// Adds a column for each field, and a notice for each whose meaning changes.
void DescribeFields(const arrow::Schema& schema, Input& input);

// Strings are not copied: the column keeps `array` alive. It must pass Arrow's quick validation.
// Offsets, indices and values are checked here, and only those of the rows that are read.
Column ImportArray(const std::shared_ptr<arrow::Array>& array, const Place& place);

// `array` and `picks` are resolved.
Column ImportPicks(const std::shared_ptr<arrow::Array>& array, const Picks& picks,
                   const Place& place);

// Whether values of this resolved type load as JSON text.
bool LoadsAsJson(const arrow::DataType& type);

}  // namespace drumlin
