// Several inputs as the rows of one schema. Threading is TableSource's.
#pragma once

#include <memory>
#include <vector>

#include "io/input.h"
#include "io/load_options.h"

namespace drumlin {

// Matches columns as LoadOptions::target describes, and reports the inputs' notices. Throws kData
// for an input that cannot fit.
std::unique_ptr<TableSource> FitInputs(std::vector<Input> inputs, const LoadOptions& options);

// Adds a notice for each column that Hive or Spark has moved out of the file and into a folder's
// name, such as year=2026.
void NoteFolderColumns(Input& input);

// The schema that FitInputs gives, with the same checks. It mends the names of the inputs' columns.
Schema FitSchema(std::vector<Input>& inputs, const LoadOptions& options);
// For each column of an input that fits `schema`, its position there.
std::vector<size_t> MatchColumns(const Input& input, const Schema& schema);

}  // namespace drumlin
