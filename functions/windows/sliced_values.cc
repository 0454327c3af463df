#include "functions/windows/sliced_values.h"

namespace drumlin {
namespace {

// One for each end of a frame, one for the row that is found, and one to spare.
constexpr size_t kLoadedSlices = 4;

size_t LastAtOrBefore(const std::vector<size_t>& starts, size_t position) {
  return std::ranges::upper_bound(starts, position) - starts.begin() - 1;
}

Buffer TotalOf(FrameStates& frames, const Column* value, size_t rows) {
  return frames.Accumulate(value, RowsWithValues(value, rows), rows, 1,
                           [](size_t /*row*/) { return size_t{0}; });
}

}  // namespace

CountedValues::CountedValues(const Column& values, bool ignore_nulls) : values_(values) {
  if (!ignore_nulls || !values.may_have_nulls()) return;
  for (size_t row = 0; row < values.size(); ++row) {
    before_.push_back(counted_.size());
    if (!values.IsNull(row)) counted_.push_back(row);
  }
  before_.push_back(counted_.size());
}

SlicedValues::SlicedValues(const WindowCall& call, std::function<Column(size_t slice)> load)
    : call_(call), load_(std::move(load)) {
  if (call.function == nullptr) frames_ = std::make_unique<FrameStates>(call.aggregate);
}

void SlicedValues::Add(const Column* value, size_t rows) {
  const size_t ignored = call_.ignore_nulls && value != nullptr ? value->CountNulls() : 0;
  starts_.push_back(starts_.back() + rows);
  counted_before_.push_back(counted_before_.back() + rows - ignored);
  if (frames_ != nullptr) AddTotal(value, rows);
}

void SlicedValues::AddTotal(const Column* value, size_t rows) {
  Column extreme(call_.type);
  if (call_.type.IsString()) {
    // On its way to a least or greatest string, a state leaves others behind in its arena.
    FrameStates scratch(call_.aggregate);
    scratch.AppendResults(TotalOf(scratch, value, rows).As<uint64_t>(), 1, extreme);
    value = &extreme;
    rows = 1;
  }
  const Buffer state = TotalOf(*frames_, value, rows);
  totals_.Append(state.data(), state.size());
}

size_t SlicedValues::SliceOf(size_t row) const { return LastAtOrBefore(starts_, row); }

SliceReader::Loaded::Loaded(const SlicedValues& whole, size_t number)
    : slice(number), column(whole.Load(number)), values(column, whole.call_.ignore_nulls) {}

const SliceReader::Loaded& SliceReader::Find(const std::vector<size_t>& starts, size_t position) {
  const auto found = std::ranges::find_if(loaded_, [&](const Loaded& loaded) {
    return starts[loaded.slice] <= position && position < starts[loaded.slice + 1];
  });
  if (found != loaded_.end()) {
    loaded_.splice(loaded_.begin(), loaded_, found);
    return *found;
  }
  if (loaded_.size() == kLoadedSlices) loaded_.pop_back();
  return loaded_.emplace_front(whole_, LastAtOrBefore(starts, position));
}

size_t SliceReader::CountBefore(size_t row) {
  if (row == 0 || counts_all()) return row;
  if (row == whole_.starts_.back()) return whole_.counted_before_.back();
  const Loaded& loaded = Find(whole_.starts_, row);
  return whole_.counted_before_[loaded.slice] +
         loaded.values.CountBefore(row - whole_.start(loaded.slice));
}

size_t SliceReader::CountedRow(size_t index) {
  if (counts_all()) return index;
  const Loaded& loaded = Find(whole_.counted_before_, index);
  return whole_.start(loaded.slice) +
         loaded.values.CountedRow(index - whole_.counted_before_[loaded.slice]);
}

void SliceReader::Append(size_t row, Column& out) {
  const Loaded& loaded = Find(whole_.starts_, row);
  loaded.values.Append(row - whole_.start(loaded.slice), out);
}

}  // namespace drumlin
