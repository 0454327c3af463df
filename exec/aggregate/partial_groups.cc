#include "exec/aggregate/partial_groups.h"

#include "core/error.h"

namespace drumlin {
namespace {

// A batch ends once its strings and lists pass this, since a writer holds it twice unreserved.
constexpr size_t kBatchBytes = size_t{64} << 10;

}  // namespace

PartialForm::PartialForm(const GroupingSetup& setup) : setup_(setup) {
  for (const KeyFieldPtr& field : setup.keys.fields()) schema_.push_back({"key", field->type()});
  for (const StateLayout::Part& part : setup.states.parts) {
    first_columns_.push_back(schema_.size());
    for (const Type type : part.accumulator->partial_types()) schema_.push_back({"state", type});
  }
  first_columns_.push_back(schema_.size());
}

Batch PartialForm::ToBatch(const GroupRows& groups) const {
  Batch batch = Batch::Empty(schema_);
  batch.rows = groups.keys.rows;
  VectorBuffer room;
  for (size_t field = 0; field < setup_.keys.fields().size(); ++field) {
    batch.columns[field].AppendVector(setup_.keys.DecodeField(field, groups.keys, room),
                                      batch.rows);
  }
  for (size_t i = 0; i < setup_.states.parts.size(); ++i) {
    const auto [accumulator, offset] = setup_.states.parts[i];
    accumulator->AppendPartials(
        {groups.states.first + offset, groups.states.stride, batch.rows},
        {&batch.columns[first_columns_[i]], first_columns_[i + 1] - first_columns_[i]});
  }
  return batch;
}

size_t PartialForm::OutsideBytes(const uint64_t* record) const {
  const size_t key_words = setup_.keys.words();
  size_t bytes = 0;
  for (size_t word = setup_.keys.digit_words(); word < key_words; word += kWordsPerText) {
    bytes += LoadText(record + word).size();
  }
  for (const auto [accumulator, offset] : setup_.states.parts) {
    bytes += accumulator->ArenaBytes(record + key_words + offset);
  }
  return bytes;
}

void PartialForm::Write(std::span<uint64_t* const> records,
                        const std::function<void(const Batch&)>& take) const {
  const size_t key_words = setup_.keys.words();
  const size_t words = key_words + setup_.states.words;
  const bool points_outside = setup_.keys.text_count() > 0 || setup_.states.UsesArena();
  Buffer staged(kBlockRows * words * sizeof(uint64_t));
  size_t count = 0;
  size_t bytes = 0;
  const auto flush = [&] {
    if (count > 0) take(ToBatch(ViewRecords(setup_, staged.As<uint64_t>(), 0, count)));
    count = bytes = 0;
  };
  const auto stage = [&](const uint64_t* record) {
    std::copy_n(record, words, staged.As<uint64_t>() + count++ * words);
    if (points_outside) bytes += OutsideBytes(record);
    if (count == kBlockRows || bytes >= kBatchBytes) flush();
  };
  std::vector<StateLayout::Part> splittable = setup_.states.parts;
  std::erase_if(splittable, [](const auto& part) { return !part.accumulator->keeps_values(); });
  std::vector<uint64_t> split(words);
  for (uint64_t* record : records) {
    for (const auto [accumulator, offset] : splittable) {
      uint64_t* part = split.data() + key_words + offset;
      while (accumulator->SplitOff(record + key_words + offset, kBatchBytes, part)) {
        std::copy_n(record, key_words, split.data());
        stage(split.data());
        std::ranges::fill(split, 0);
      }
    }
    stage(record);
  }
  flush();
}

EncodedKeys PartialForm::EncodeKeys(const Batch& partials, std::vector<FieldBuffers>& room) const {
  Invariant(partials.rows <= kBlockRows, "partial groups come a block at a time");
  const Mask all = Mask::FirstRows(partials.rows);
  EncodedKeys encoded;
  for (size_t i = 0; i < room.size(); ++i) {
    setup_.keys.fields()[i]->EncodeValues(partials.columns[i].View(), all, partials.rows, room[i],
                                          encoded);
  }
  return encoded;
}

std::span<const Column> PartialForm::ColumnsOf(const Batch& partials, size_t part) const {
  return {&partials.columns[first_columns_[part]], first_columns_[part + 1] - first_columns_[part]};
}

void PartialForm::Merge(const Batch& partials, GroupTable& table, Arena& state_arena,
                        Values values) const {
  const KeyLayout& keys = setup_.keys;
  std::vector<FieldBuffers> room(keys.fields().size());
  Buffer packed(kBlockRows * keys.words() * sizeof(uint64_t));
  keys.Pack(EncodeKeys(partials, room), partials.rows, keys.words(), packed.As<uint64_t>());
  uint32_t offsets[kBlockRows];
  table.FindOrAdd({packed.As<uint64_t>(), keys.words(), partials.rows}, offsets);
  for (size_t i = 0; i < setup_.states.parts.size(); ++i) {
    const auto [accumulator, offset] = setup_.states.parts[i];
    if (values == Values::kSkip && accumulator->keeps_values()) continue;
    accumulator->MergePartials(ColumnsOf(partials, i), offsets, table.states() + offset,
                               state_arena);
  }
}

void PartialForm::AddTo(Grouping& grouping, const Batch& partials) const {
  std::vector<FieldBuffers> room(setup_.keys.fields().size());
  const Mask all = Mask::FirstRows(partials.rows);
  KeyedRows rows{.keys = EncodeKeys(partials, room),
                 .rows = partials.rows,
                 .active = &all,
                 .count = partials.rows,
                 .are_partials = true};
  for (size_t i = 0; i < setup_.states.parts.size(); ++i) {
    rows.updates.push_back({.part = setup_.states.parts[i], .partials = ColumnsOf(partials, i)});
  }
  grouping.Add(rows);
}

}  // namespace drumlin
