// What a query's expressions need from operators, as further columns of their input: the answer of
// a subquery, a window function, or a volatile value that is mentioned more than once and must be
// computed once a row. One caller at a time.
//
// Columns are numbered as they arrive, but computed in two stages. A window sees only the rows that
// pass WHERE or HAVING, so it is late, and so is all that reads one.
#pragma once

#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "planner/plan_builder.h"

namespace drumlin {

// Where an expression reads both a query and its subquery, the other one's columns start here.
inline constexpr size_t kFirstForeignColumn = size_t{1} << 50;
bool ReadsForeignColumn(const ExpressionPtr& expression);

struct JoinedColumn {
  JoinPlan step;  // A kMark, or a kLeft with at most one match. Its right columns are foreign.
  PlanPtr right;
  ExpressionPtr value;  // Over the columns that the join adds, counted from 0.
};

struct WindowColumn {
  WindowCall call;
  std::vector<ExpressionPtr> keys;  // Those of PARTITION BY, then those of ORDER BY.
  std::vector<SortKey> order;       // Its columns are places in `keys`.
};

class AddedColumns {
 public:
  enum class Stage : uint8_t { kEarly, kLate };

  explicit AddedColumns(size_t input_columns) : input_columns_(input_columns) {}

  // A column that holds `expression`, or the expression itself if it is not volatile. EXPLAIN shows
  // the column as `name`, or without one by its number.
  ExpressionPtr Pin(ExpressionPtr expression, std::string name = {});
  ExpressionPtr Add(JoinedColumn joined, std::string name);
  ExpressionPtr Add(WindowColumn window);

  bool empty() const { return entries_.empty(); }
  // The input's columns that any of them reads.
  ColumnList InputColumnsRead() const;

  // `input`, with the stage's columns in their places. The late stage takes what the early gave.
  PlanPtr AppendTo(PlanPtr input, Stage stage) const;

 private:
  using Source = std::variant<ExpressionPtr, JoinedColumn, WindowColumn>;
  struct Entry {
    Source source;  // It may read the entries before it.
    Field field;
    Stage stage;
  };

  ExpressionPtr AddEntry(Source source, Field field);
  ExpressionPtr ColumnOfEntry(size_t entry) const;

  size_t input_columns_;
  std::vector<Entry> entries_;
  std::unordered_multimap<size_t, size_t> windows_;  // Their entries, by a hash.
};

}  // namespace drumlin
