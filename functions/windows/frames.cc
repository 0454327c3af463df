// Aggregates over each row's frame.
#include <algorithm>

#include "functions/windows/compute.h"
#include "functions/windows/frame_states.h"
#include "functions/windows/sliced_values.h"
#include "kernels/row_order.h"

namespace drumlin {
namespace {

void DropRepeats(const Column& partitions, const Column& value, std::vector<Mask>& taken) {
  const OrderKey keys[] = {{&partitions, false, false}, {&value, false, false}};
  const std::vector<uint64_t> order = OrderRows(keys, value.size());
  for (size_t i = 1; i < order.size(); ++i) {
    const auto same = [&](const Column& c) {
      return Compare(c.GetValue(order[i]), c.GetValue(order[i - 1])) == 0;
    };
    if (same(partitions) && same(value)) taken[order[i] / kBlockRows].Reset(order[i] % kBlockRows);
  }
}

Column OverWholePartitions(const WindowCall& call, const WindowRows& rows, const Column* value) {
  const size_t groups = rows.partition_starts.size() - 1;
  Column numbers(Type::BigInt(), rows.size());
  auto* group_of = numbers.values<uint64_t>();
  for (size_t group = 0; group < groups; ++group) {
    std::fill(group_of + rows.partition_starts[group], group_of + rows.partition_starts[group + 1],
              group);
  }
  std::vector<Mask> taken = RowsWithValues(value, rows.size());
  if (call.aggregate.distinct) DropRepeats(numbers, *value, taken);
  FrameStates frames(call.aggregate);
  const Buffer states = frames.Accumulate(value, taken, rows.size(), groups,
                                          [=](size_t row) { return group_of[row]; });
  Column by_group(call.type);
  for (size_t first = 0; first < groups; first += kBlockRows) {
    frames.AppendResults(states.As<uint64_t>() + first * frames.words(),
                         std::min(kBlockRows, groups - first), by_group);
  }
  Column result(call.type);
  result.AppendRows(by_group, {group_of, rows.size()});
  return result;
}

// A frame is split at `middle`. Each row's state before it is turned into the aggregate from that
// row up to `middle`, and one running state covers the rows from there on. When the frame's start
// passes `middle`, that moves to the frame's end, so each row is merged a fixed number of times.
class MovingFrame {
 public:
  MovingFrame(const AggregateCall& call, const Column* value, size_t rows)
      : frames_(call),
        row_states_(
            frames_.Accumulate(value, RowsWithValues(value, rows), rows, rows, std::identity())),
        running_(frames_.words()) {}

  // Merges the rows from `begin` up to `end`, at least one, into `state`. Neither may move back.
  void MergeInto(size_t begin, size_t end, uint64_t* state) {
    if (begin >= middle_) {
      for (size_t row = end - 1; row > begin; --row) frames_.Merge(StateOf(row), StateOf(row - 1));
      middle_ = reached_ = end;
      std::ranges::fill(running_, 0);
    }
    for (; reached_ < end; ++reached_) frames_.Merge(StateOf(reached_), running_.data());
    frames_.Merge(StateOf(begin), state);
    frames_.Merge(running_.data(), state);
  }

 private:
  uint64_t* StateOf(size_t row) { return row_states_.As<uint64_t>() + row * frames_.words(); }

  FrameStates frames_;
  Buffer row_states_;
  std::vector<uint64_t> running_;
  size_t middle_ = 0;
  size_t reached_ = 0;
};

// Turns one state for each row into results, a block at a time.
class FrameResults {
 public:
  explicit FrameResults(const WindowCall& call)
      : frames_(call.aggregate), states_(kBlockRows * frames_.words()), result_(call.type) {}

  FrameStates& frames() { return frames_; }

  // The next row's, which is empty.
  uint64_t* NextState() {
    if (count_ == kBlockRows) Flush();
    uint64_t* state = &states_[count_++ * frames_.words()];
    std::fill_n(state, frames_.words(), 0);
    return state;
  }
  // Must come before the end of any strings that the states so far point at.
  void Flush() {
    if (count_ > 0) frames_.AppendResults(states_.data(), std::exchange(count_, 0), result_);
  }
  Column Finish() {
    Flush();
    return std::move(result_);
  }

 private:
  FrameStates frames_;
  std::vector<uint64_t> states_;
  size_t count_ = 0;
  Column result_;
};

Column OverMovingFrames(const WindowCall& call, const WindowRows& rows, const Column* value) {
  MovingFrame moving(call.aggregate, value, rows.size());
  FrameResults results(call);
  ForEachPlace(rows, [&](const WindowPlace& place) {
    const auto [begin, end] = place.Frame(call.frame);
    uint64_t* state = results.NextState();
    if (begin < end) moving.MergeInto(begin, end, state);
  });
  return results.Finish();
}

// A frame over slices is the end of one, then whole ones, whose totals are known, and the start of
// another. Only those two are read.
class SlicedFrame {
 public:
  SlicedFrame(const WindowCall& call, const SlicedValues& whole)
      : call_(call), whole_(whole), results_(call), between_(results_.frames().words()) {}

  void Add(size_t begin, size_t end) {
    if (begin == end) {
      results_.NextState();
      return;
    }
    MoveTo(head_, begin);
    MoveTo(tail_, end);
    uint64_t* state = results_.NextState();
    if (head_.slice == tail_.slice) {
      Merge(head_, begin, end, state);
      return;
    }
    const bool is_whole = begin == whole_.start(head_.slice);
    if (!is_whole) Merge(head_, begin, whole_.start(head_.slice + 1), state);
    results_.frames().Merge(Between(head_.slice + (is_whole ? 0 : 1), tail_.slice), state);
    if (end > whole_.start(tail_.slice)) Merge(tail_, whole_.start(tail_.slice), end, state);
  }

  Column Finish() { return results_.Finish(); }

 private:
  struct Side {
    size_t slice = 0;
    std::unique_ptr<MovingFrame> rows;  // Null until they are needed.
  };

  void MoveTo(Side& side, size_t row) {
    if (side.slice == whole_.slices() || row < whole_.start(side.slice + 1)) return;
    results_.Flush();
    side = {whole_.SliceOf(row)};
  }

  void Merge(Side& side, size_t begin, size_t end, uint64_t* state) {
    const size_t start = whole_.start(side.slice);
    if (side.rows == nullptr) {
      const std::optional<Column> value =
          call_.arguments.empty() ? std::nullopt : std::optional(whole_.Load(side.slice));
      side.rows = std::make_unique<MovingFrame>(call_.aggregate, value ? &*value : nullptr,
                                                whole_.start(side.slice + 1) - start);
    }
    side.rows->MergeInto(begin - start, end - start, state);
  }

  const uint64_t* Between(size_t first, size_t end) {
    if (first != first_between_) {
      first_between_ = end_between_ = first;
      std::ranges::fill(between_, 0);
    }
    for (; end_between_ < end; ++end_between_) {
      results_.frames().Merge(whole_.total(end_between_), between_.data());
    }
    return between_.data();
  }

  const WindowCall& call_;
  const SlicedValues& whole_;
  FrameResults results_;
  Side head_;
  Side tail_;
  std::vector<uint64_t> between_;
  size_t first_between_ = 0;
  size_t end_between_ = 0;
};

}  // namespace

std::pair<size_t, size_t> WindowPlace::Frame(const WindowFrame& frame) const {
  const auto moved = [this](Int128 offset) {
    return static_cast<size_t>(
        std::clamp<Int128>(Int128{row} + offset, partition_begin, partition_end));
  };
  size_t begin = partition_begin;
  size_t end = partition_end;
  if (frame.start) begin = frame.by_rows ? moved(*frame.start) : peers_begin;
  if (frame.end) end = frame.by_rows ? moved(Int128{*frame.end} + 1) : peers_end;
  return {begin, std::max(begin, end)};
}

bool CoversPartition(const WindowFrame& frame) { return !frame.start && !frame.end; }

Column AggregateOverFrames(const WindowCall& call, const WindowRows& rows, const Column* value) {
  return CoversPartition(call.frame) ? OverWholePartitions(call, rows, value)
                                     : OverMovingFrames(call, rows, value);
}

Column AggregateOverSlices(const WindowCall& call, const WindowRows& rows,
                           const SlicedValues& whole) {
  SlicedFrame frame(call, whole);
  ForEachPlace(rows, [&](const WindowPlace& place) {
    const auto [begin, end] = place.Frame(call.frame);
    frame.Add(begin, end);
  });
  return frame.Finish();
}

}  // namespace drumlin
