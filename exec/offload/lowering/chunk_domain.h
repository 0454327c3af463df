// Computes a function of one column once for each code of a chunk. Stateless.
#pragma once

#include "functions/expression.h"
#include "kernels/chunk.h"

namespace drumlin::lowering {

// The most codes for which that is cheaper than the rows themselves, or cheap anyway.
size_t AffordableDomain(const Chunk& chunk);

// The chunk, if its domain is affordable. Else, if it is small, its rows under a dictionary: a
// few rows are often stored plain. Else null.
std::shared_ptr<const Chunk> WithCodes(std::shared_ptr<const Chunk> chunk);

// Equal for two chunks of one column only if their Domain() is the same.
std::string DomainSignature(const Chunk& chunk);

// `function`, which reads only `column`, for each place of the domain. Nothing if it fails on one.
std::optional<Column> EvaluateByCode(const ExpressionPtr& function, size_t column,
                                     const Chunk& chunk);

}  // namespace drumlin::lowering
