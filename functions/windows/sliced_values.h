// How a window call reaches the values of other rows: in one column, or in the slices of a
// partition that does not fit in memory. A row *counts* unless IGNORE NULLS leaves it out.
#pragma once

#include <functional>
#include <list>

#include "functions/window.h"
#include "functions/windows/frame_states.h"

namespace drumlin {

class CountedValues {
 public:
  // `values` must outlive it.
  CountedValues(const Column& values, bool ignore_nulls);

  size_t CountBefore(size_t row) const { return before_.empty() ? row : before_[row]; }
  // The row that has `index` counted ones before it.
  size_t CountedRow(size_t index) const { return before_.empty() ? index : counted_[index]; }
  void Append(size_t row, Column& out) const { out.AppendRange(values_, row, 1); }

 private:
  const Column& values_;
  // Both empty if every row counts.
  std::vector<size_t> counted_;
  std::vector<size_t> before_;
};

// What one call remembers of each slice. Once all are added, it is safe from any thread.
class SlicedValues {
 public:
  // `load` gives the call's first input in a slice, on any thread. `call` must outlive it.
  SlicedValues(const WindowCall& call, std::function<Column(size_t slice)> load);

  // `value` is that input, or null if the call has none.
  void Add(const Column* value, size_t rows);

  size_t slices() const { return starts_.size() - 1; }
  // These two take, and give, slices() for the end of the partition.
  size_t start(size_t slice) const { return starts_[slice]; }
  size_t SliceOf(size_t row) const;

  Column Load(size_t slice) const { return load_(slice); }
  // An aggregate's state over the slice.
  const uint64_t* total(size_t slice) const {
    return totals_.As<uint64_t>() + slice * frames_->words();
  }

 private:
  friend class SliceReader;

  void AddTotal(const Column* value, size_t rows);

  const WindowCall& call_;
  std::function<Column(size_t slice)> load_;
  std::vector<size_t> starts_ = {0};
  std::vector<size_t> counted_before_ = {0};
  std::unique_ptr<FrameStates> frames_;
  Buffer totals_;
};

// CountedValues over all slices, of which it holds the few that it used last. One thread.
class SliceReader {
 public:
  explicit SliceReader(const SlicedValues& whole) : whole_(whole) {}

  size_t CountBefore(size_t row);
  size_t CountedRow(size_t index);
  void Append(size_t row, Column& out);

 private:
  struct Loaded {
    Loaded(const SlicedValues& whole, size_t number);

    size_t slice;
    Column column;
    CountedValues values;
  };

  bool counts_all() const { return whole_.counted_before_.back() == whole_.starts_.back(); }
  // The slice in which `position` lies, by `starts`.
  const Loaded& Find(const std::vector<size_t>& starts, size_t position);

  const SlicedValues& whole_;
  std::list<Loaded> loaded_;  // The latest first.
};

}  // namespace drumlin
