#include "exec/aggregate/grouping.h"

namespace drumlin {
namespace {

// Calls `add(input)` with those of the rows `chosen` that are not NULL, if any is.
template <typename Add>
void WithValidRows(const Vector& values, size_t rows, const Mask& chosen, size_t count,
                   Arena& arena, Add add) {
  if (values.validity == nullptr) {
    add(AccumulatorInput{values, rows, chosen, count, arena});
    return;
  }
  const Mask valid = chosen & *values.validity;
  const size_t valid_count = CountRows(valid);
  if (valid_count > 0) add(AccumulatorInput{values, rows, valid, valid_count, arena});
}

}  // namespace

void KeyedRows::AddAll(const Mask& chosen, size_t chosen_count, uint64_t* state,
                       Arena& arena) const {
  for (const Update& update : updates) {
    WithValidRows(update.values, rows, chosen, chosen_count, arena, [&](const auto& input) {
      update.part.accumulator->AddAll(input, state + update.part.offset);
    });
  }
}

void KeyedRows::AddEach(const uint32_t* offsets, uint64_t* states, Arena& arena) const {
  if (are_partials) {
    for (const Update& update : updates) {
      update.part.accumulator->MergePartials(update.partials, offsets, states + update.part.offset,
                                             arena);
    }
    return;
  }
  std::span<const Update> rest = updates;
  // Nearly every aggregation starts with a count of rows and a sum. One pass for both finds each
  // state once.
  if (rest.size() >= 2 && rest[0].part.accumulator == &CountAccumulator() &&
      rest[0].values.validity == nullptr && rest[1].values.validity == nullptr &&
      rest[1].part.accumulator->AddEachAndCount({rest[1].values, rows, *active, count, arena},
                                                offsets, states + rest[1].part.offset,
                                                states + rest[0].part.offset)) {
    rest = rest.subspan(2);
  }
  for (const Update& update : rest) {
    WithValidRows(update.values, rows, *active, count, arena, [&](const auto& input) {
      update.part.accumulator->AddEach(input, offsets, states + update.part.offset);
    });
  }
}

}  // namespace drumlin
