// The limits that docs/reference/limits.md states. Each is far above what people write, and keeps a
// runaway generator from taking all the time or memory. The nesting of SQL is syntax::kMaxDepth.
// Stateless.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace drumlin {

// Of one statement, from its first token. A token takes some hundred bytes once it is bound.
inline constexpr size_t kMaxStatementBytes = size_t{64} << 20;
inline constexpr size_t kMaxStatementTokens = 5'000'000;
// Of one expression, with its aliases and the operands that BETWEEN and CASE repeat written out.
inline constexpr size_t kMaxExpressionNodes = 2'000'000;
// Rows times the table's columns, in one INSERT ... VALUES.
inline constexpr size_t kMaxInsertedValues = 50'000'000;

inline constexpr size_t kMaxViewDepth = 100;
// Within one view, however indirect. Each mention is planned anew.
inline constexpr size_t kMaxViewMentions = 10'000;

// Of a plan with its WITH queries and views written out; see PlanExtent.
inline constexpr size_t kMaxPlanLevels = 3'000;
inline constexpr size_t kMaxPlanOperators = 250'000;
inline constexpr size_t kMaxPlanColumns = 10'000'000;
inline constexpr size_t kMaxJoinedSources = 1'000;

// As in a spreadsheet. A query may give more, as it joins tables and adds columns of its own.
inline constexpr size_t kMaxTableColumns = 16'384;
inline constexpr size_t kMaxQueryColumns = 4 * kMaxTableColumns;
// Room for the question that heads a column of a survey.
inline constexpr size_t kMaxNameBytes = 4096;

// Of a VARCHAR or a BINARY, as in Snowflake.
inline constexpr size_t kMaxValueBytes = size_t{128} << 20;
// Of a stored row's strings together, and of a row of CSV as it is written.
inline constexpr size_t kMaxRowBytes = size_t{256} << 20;
// The product of the two lengths, which EDITDISTANCE takes seconds to work through.
inline constexpr size_t kMaxEditDistanceSteps = 1'000'000'000;

// A limit as a message gives it: "16,384", and "128 MiB".
std::string LimitText(size_t count);
std::string BytesLimitText(size_t bytes);

// Refuses a name that is too long, is not UTF-8, or has a NUL, at which Arrow and C would cut it.
// `what` is the subject of the message: "this name".
void CheckName(std::string_view what, std::string_view name,
               std::optional<size_t> position = std::nullopt);

// `what` is the subject of the message: "the table".
void CheckTableColumns(std::string_view what, size_t columns);

}  // namespace drumlin
