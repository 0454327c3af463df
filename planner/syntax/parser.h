// SQL text to a syntax tree. Stateless.
//
// Text that does not parse is a kSyntax Error, and SQL that Drumlin does not run is kUnsupported.
// Both carry the byte position. Each placeholder becomes a Literal of its parameter's value. A
// parameter too few or too many is kUsage, and one that is no value of its type is kData.
#pragma once

#include <string_view>

#include "drumlin/parameter.h"
#include "planner/syntax/statement.h"

namespace drumlin::syntax {

// Exactly one statement. A closing semicolon is optional.
Statement ParseStatement(std::string_view sql, const Parameters& parameters = {});

// Exactly one expression, such as a filter.
Expression ParseExpression(std::string_view text, const Parameters& parameters = {});

// A table's name as SQL spells it: `orders`, `main.public."Order Lines"`.
TableName ParseTableName(std::string_view text);

// A type's name as SQL spells it: `NUMBER(10,2)`.
Type ParseType(std::string_view text);

}  // namespace drumlin::syntax
