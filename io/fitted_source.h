// Several inputs as the rows of one schema. Threading is TableSource's.
#pragma once

#include <memory>
#include <vector>

#include "core/value.h"
#include "io/input.h"
#include "io/load_options.h"

namespace drumlin {

// Matches columns as LoadOptions::target describes, and reports the inputs' notices. Throws kData
// for an input that cannot fit.
std::unique_ptr<TableSource> FitInputs(std::vector<Input> inputs, const LoadOptions& options);

// The schema that FitInputs gives, with the same checks. It mends the names of the inputs' columns,
// and drops each folder column that its input has as a column of its own.
Schema FitSchema(std::vector<Input>& inputs, const LoadOptions& options);
// For each column of an input that fits `schema`, its position there.
std::vector<size_t> MatchColumns(const Input& input, const Schema& schema);

struct FolderValue {
  size_t position = 0;  // In the schema.
  Value value;
};
// The same for its folder columns, with their values in the schema's types.
std::vector<FolderValue> MatchFolderColumns(const Input& input, const Schema& schema);

}  // namespace drumlin
