// Sorts rows into groups by key, and keeps each group's accumulator states.
#pragma once

#include <algorithm>
#include <functional>

#include "exec/aggregate/key_layout.h"
#include "exec/query.h"
#include "functions/aggregates/accumulator.h"

namespace drumlin {

// The accumulators of a group, side by side. If there is any, word 0 is positive for each group
// that has a row.
struct StateLayout {
  struct Part {
    const Accumulator* accumulator;
    size_t offset;
  };

  // Gives its offset.
  size_t Add(const Accumulator& accumulator) {
    parts.push_back({&accumulator, words});
    return std::exchange(words, words + accumulator.words());
  }

  // Merges states, which must not be used again, into those at states + offsets[i].
  void Merge(StateRun from, const uint32_t* offsets, uint64_t* states, Arena& arena) const {
    for (const Part& part : parts) {
      part.accumulator->Merge({from.first + part.offset, from.stride, from.rows}, offsets,
                              states + part.offset, arena);
    }
  }

  bool UsesArena() const {
    return std::ranges::any_of(parts,
                               [](const Part& part) { return part.accumulator->uses_arena(); });
  }

  std::vector<Part> parts;
  size_t words = 0;
};

// A block of rows to add.
struct KeyedRows {
  struct Update {
    StateLayout::Part part;
    Vector values;
    std::span<const Column> partials;  // Instead of values, where the rows are partial groups.
  };

  // Adds the rows `chosen`, `chosen_count` of the active ones, to one group.
  void AddAll(const Mask& chosen, size_t chosen_count, uint64_t* state, Arena& arena) const;
  // Adds each active row i to the group at states + offsets[i].
  void AddEach(const uint32_t* offsets, uint64_t* states, Arena& arena) const;

  EncodedKeys keys;
  std::vector<Update> updates;
  size_t rows = 0;
  const Mask* active = nullptr;
  size_t count = 0;
  // Then all rows are active, and only AddEach may be called.
  bool are_partials = false;
};

// Up to a block of finished groups.
struct GroupRows {
  KeyRun keys;
  StateRun states;
  Mask present;
};
using GroupConsumer = std::function<void(const GroupRows&)>;

class Grouping {
 public:
  virtual ~Grouping() = default;

  // Whether a block with `count` active rows of `rows` must, or had better, be compacted first.
  virtual bool WantsCompact(size_t count, size_t rows) const = 0;

  // From any thread.
  virtual void Add(const KeyedRows& rows) = 0;

  // The same, where keys ascend and no other block has a key strictly between this one's first and
  // last. It may give such groups to `consume` at once, and then never again.
  virtual void AddSorted(const KeyedRows& rows, const GroupConsumer& /*consume*/) { Add(rows); }

  // With no key field: states of the one group, for the calling thread to add to.
  virtual uint64_t* OnlyGroup() { return nullptr; }

  // After the last Add. Gives the number of morsels of groups.
  virtual size_t Finish() = 0;
  // From any thread, once for each morsel.
  virtual void Read(size_t morsel, const GroupConsumer& consume) = 0;
  // Once every morsel has been read: the number of further ones, if there are any.
  virtual std::optional<size_t> NextStage() { return std::nullopt; }

  virtual std::string Describe() const = 0;
};

// The layouts and options must outlive the grouping.
struct GroupingSetup {
  const KeyLayout& keys;
  const StateLayout& states;
  const ExecutionOptions& options;
};

// An array with a slot for each possible key. Null if that would be too large, for the caches, for
// the free memory or beside `max_rows`. With no key field, there is one group even if there is no
// row.
std::unique_ptr<Grouping> NewDenseGrouping(const GroupingSetup& setup, uint64_t max_rows);

std::unique_ptr<Grouping> NewHashedGrouping(const GroupingSetup& setup);

// Groups as `make`'s grouping does while that fits the memory, and then through the options' spill
// space, which they must have.
using GroupingMaker = std::function<std::unique_ptr<Grouping>(const GroupingSetup&)>;
std::unique_ptr<Grouping> NewSpillingGrouping(const GroupingSetup& setup,
                                              const GroupingMaker& make);

inline constexpr std::string_view kGroupingPurpose = "GROUP BY or DISTINCT";

}  // namespace drumlin
