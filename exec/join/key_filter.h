// The term by which a join's keys prune and filter the scan below it. Stateless.
#pragma once

#include "core/column.h"
#include "functions/expression.h"

namespace drumlin {

// TRUE at least where `probe` is among `keys`.
ExpressionPtr AmongKeys(const ExpressionPtr& probe, const Column& keys);

// The same for keys of which only bounds are known. `min` is NULL if there is no key, and `max` if
// it is unknown.
ExpressionPtr WithinKeys(const ExpressionPtr& probe, const Value& min, const Value& max);

}  // namespace drumlin
