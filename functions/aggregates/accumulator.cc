#include "functions/aggregates/accumulator.h"

namespace drumlin {

void Accumulator::AddAll(const AccumulatorInput& input, uint64_t* state) const {
  static constexpr std::array<uint32_t, kBlockRows> kOneState{};
  AddEach(input, kOneState.data(), state);
}

void Accumulator::AppendPartials(StateRun states, std::span<Column> partials) const {
  for (size_t word = 0; word < partials.size(); ++word) {
    const size_t start = partials[word].size();
    partials[word].Resize(start + states.rows);
    uint64_t* out = partials[word].values<uint64_t>() + start;
    for (size_t i = 0; i < states.rows; ++i) out[i] = states.first[i * states.stride + word];
  }
}

void Accumulator::MergePartials(std::span<const Column> partials, const uint32_t* offsets,
                                uint64_t* states, Arena& arena) const {
  const size_t rows = partials[0].size();
  const size_t stride = partials.size();
  Buffer room(rows * stride * sizeof(uint64_t));
  auto* loaded = room.As<uint64_t>();
  for (size_t word = 0; word < stride; ++word) {
    const auto* values = partials[word].values<uint64_t>();
    for (size_t i = 0; i < rows; ++i) loaded[i * stride + word] = values[i];
  }
  Merge({loaded, stride, rows}, offsets, states, arena);
}

}  // namespace drumlin
