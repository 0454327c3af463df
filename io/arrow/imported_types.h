// The type that each of Arrow's loads as, without loss. A type is resolved as picks.h has it.
// Stateless.
#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "core/type.h"
#include "io/input.h"

namespace drumlin {

// A type or an array as the class that its id names.
template <typename Derived, typename Base>
const Derived& As(const Base& base) {
  return static_cast<const Derived&>(base);
}

Type ImportedType(const std::shared_ptr<arrow::DataType>& type);
Type TypeOfResolved(const arrow::DataType& type);

// Adds a column for each field, and a notice for each whose meaning changes.
void DescribeFields(const arrow::Schema& schema, Input& input);

// Whether values of this resolved type load as JSON text.
bool LoadsAsJson(const arrow::DataType& type);

// Of a time or a timestamp: the digits of a second that it counts.
int DigitsOfUnit(const arrow::DataType& type);

}  // namespace drumlin
