// The comparison nodes that other builders make directly. Stateless.
#pragma once

#include "functions/builder.h"

namespace drumlin {

ExpressionPtr MakeCompareNode(CompareOp op, ExpressionPtr left, ExpressionPtr right, Position at);

// `values` have the argument's type and are not NULL. They may repeat, and come in any order.
ExpressionPtr MakeInNode(ExpressionPtr argument, std::vector<Value> values, Position at);

// -1, 0 or 1, of two exact numbers or two times, whatever their scales.
ExpressionPtr MakeThreeWay(const ExpressionPtr& left, const ExpressionPtr& right, Position at);

// IN as one call, which computes the first argument once, however many items follow it.
ExpressionPtr MakeInCall(std::vector<ExpressionPtr> arguments, Position at);

// DECODE(subject, search, result, ..., default) as one call, which computes the subject once and
// every result for every row. Searches are comparable with the subject; results have one type.
ExpressionPtr MakeDecodeCall(std::vector<ExpressionPtr> arguments, Position at);

}  // namespace drumlin
