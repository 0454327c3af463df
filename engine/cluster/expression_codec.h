// Expressions as bytes. A call is sent as its function's signature, and bound again by the reader.
// Stateless.
#pragma once

#include "functions/expression.h"
#include "storage/wire.h"

namespace drumlin {

// It may be null.
void PutExpression(const ExpressionPtr& expression, Buffer& out);
// Over the columns `input`. Throws kCorruption unless its types fit together.
ExpressionPtr ReadExpression(WireReader& in, const Schema& input);

// Subexpressions that they share stay shared. None is null.
void PutExpressions(std::span<const ExpressionPtr> expressions, Buffer& out);
std::vector<ExpressionPtr> ReadExpressions(WireReader& in, const Schema& input);

// Whether a reader would get the same back. Never true of a volatile one, whose state would be
// lost, and which would give a task that runs twice two outcomes.
bool CanSend(const ExpressionPtr& expression, const Schema& input);

}  // namespace drumlin
