// Unfinished groups as values, with no pointer and no number that only one query understands.
//
// A batch of them has up to a block of rows: a column for each key, and then each accumulator's
// partial (see functions/aggregates/accumulator.h). For `SELECT city, AVG(price), MAX(name)` a row
// may be ('Oslo', 3, 1250, 'Tove'). A key may come any number of times, in any order, so whatever
// has aggregated some of the rows can write one. PutBatch gives its bytes.
#pragma once

#include "exec/aggregate/group_table.h"

namespace drumlin {

// Immutable: safe to share between threads.
class PartialForm {
 public:
  explicit PartialForm(const GroupingSetup& setup);

  const Schema& schema() const { return schema_; }
  // The first of the columns of setup.states.parts[part].
  size_t first_column(size_t part) const { return first_columns_[part]; }

  // Gives a GroupTable's records, which must not be used again, as batches of a bounded size. A
  // group with many values takes several rows.
  void Write(std::span<uint64_t* const> records,
             const std::function<void(const Batch&)>& take) const;

  // Whether Merge takes the accumulators that keep every value.
  enum class Values : uint8_t { kMerge, kSkip };
  // The table copies what it needs. Each key must be one that the grouping's input has.
  void Merge(const Batch& partials, GroupTable& table, Arena& state_arena,
             Values values = Values::kMerge) const;
  // The same into any grouping with this setup, beside its rows.
  void AddTo(Grouping& grouping, const Batch& partials) const;

 private:
  EncodedKeys EncodeKeys(const Batch& partials, std::vector<FieldBuffers>& room) const;
  std::span<const Column> ColumnsOf(const Batch& partials, size_t part) const;
  Batch ToBatch(const GroupRows& groups) const;
  // Beside the record's words.
  size_t OutsideBytes(const uint64_t* record) const;

  GroupingSetup setup_;
  Schema schema_;
  std::vector<size_t> first_columns_;  // By part, and then the end.
};

}  // namespace drumlin
