#include "cuda/pass/group_table.h"

#include <thrust/copy.h>
#include <thrust/count.h>

#include "cuda/pass/threshold.h"

namespace drumlin::gpu::DRUMLIN_SYSTEM {
namespace {

// A table this small is fetched whole, which saves two waits.
constexpr uint32_t kFewSlots = 256;
// Thrust counts them with a signed 32-bit integer.
constexpr uint64_t kMaxSlots = INT32_MAX;

// Linear probing slows sharply above three quarters.
uint64_t SlotsFor(uint64_t groups) { return groups + groups / 3 + 1; }

// Of any state but a double's sum. A double's minimum or maximum is given as it orders.
DRUMLIN_INLINE Int128 IntegerOf(const Output& output, const uint64_t* slot) {
  const uint64_t* state = slot + output.state.cell;
  if (CellsOf(output.state.op) > 1) return Join<UInt128>(state[0], state[1]) ^ output.flip;
  return static_cast<int64_t>(state[0] ^ static_cast<uint64_t>(output.flip));
}

// A better group never has a lower rank. Those beyond 64 bits are rounded, which only adds ties.
struct Ranking {
  Output output;
  bool may_be_null = false;
  uint32_t count_cell = 0;
  Top top;

  DRUMLIN_INLINE uint64_t operator()(const uint64_t* slot) const {
    if (may_be_null && slot[count_cell] == 0) return top.nulls_first ? UINT64_MAX : 0;
    const Int128 value = IntegerOf(output, slot);
    auto order = static_cast<int64_t>(value);
    if (output.state.op == Opcode::kSumDouble) order = OrderOf(AsDouble(value));
    if (CellsOf(output.state.op) > 1) order = OrderOf(static_cast<double>(value));
    return order ^ (top.descending ? INT64_MIN : INT64_MAX);
  }
};

Ranking RankingFor(const CompiledProgram& program, const TopGroups& only) {
  const Output output = only.aggregate ? program.outputs.at(*only.aggregate) : Output{};
  return {output, output.count_cell && !output.is_count, output.count_cell.value_or(0), only.top};
}

struct IsWanted {
  TableView table;
  const Status* status = nullptr;  // Null: every group is.
  Ranking ranking = {};

  DRUMLIN_INLINE bool operator()(uint32_t slot) const {
    const uint64_t* cells = table.Slot(slot);
    return cells[0] != 0 && (status == nullptr || ranking(cells) >= ~status->inverted_threshold);
  }
};

struct OfferGroup {
  TableView table;
  Ranking ranking;
  BucketsView buckets;

  DRUMLIN_INLINE void operator()(uint32_t slot) const {
    if (table.Slot(slot)[0] != 0) buckets.Offer(slot, ranking(table.Slot(slot)));
  }
};

struct MoveGroup {
  TableView from;
  TableView to;

  DRUMLIN_INLINE void operator()(uint32_t slot) const {
    const uint64_t* source = from.Slot(slot);
    if (source[0] == 0) return;
    uint64_t* target = to.Slot(to.FindOrInsert(from.KeyOf(slot)));
    for (uint32_t cell = 0; cell + 1 < from.cells_per_slot; ++cell) target[cell] = source[cell];
  }
};

// Writes a record for each slot: its `cells` cells, and then its key.
struct GatherGroup {
  TableView table;
  const uint32_t* slots;  // Null: all of them.
  uint32_t cells;
  uint64_t* records;

  DRUMLIN_INLINE void operator()(uint32_t i) const {
    const uint32_t slot = slots == nullptr ? i : slots[i];
    uint64_t* record = records + uint64_t{i} * (cells + 1);
    for (uint32_t cell = 0; cell < cells; ++cell) record[cell] = table.Slot(slot)[cell];
    record[cells] = table.KeyOf(slot);
  }
};

uint32_t CountGroups(Workspace& workspace, const IsWanted& wanted) {
  const thrust::counting_iterator<uint32_t> first(0);
  uint32_t count = 0;
  workspace.Run([&](NativeStream stream) {
    count = thrust::count_if(On(stream, workspace), first, first + wanted.table.slots, wanted);
  });
  return count;
}

// The records of the wanted groups, and perhaps of others and of empty slots.
std::vector<uint64_t> FetchRecords(Workspace& workspace, const IsWanted& wanted, uint32_t cells) {
  uint32_t count = wanted.table.slots;
  Buffer slots;
  if (count > kFewSlots) {
    count = CountGroups(workspace, wanted);
    if (count == 0) return {};
    slots = workspace.Allocate(count * sizeof(uint32_t));
    const thrust::counting_iterator<uint32_t> first(0);
    workspace.Run([&](NativeStream stream) {
      thrust::copy_if(On(stream, workspace), first, first + wanted.table.slots,
                      slots.data<uint32_t>(), wanted);
    });
  }
  std::vector<uint64_t> records(uint64_t{count} * (cells + 1));
  const Buffer gathered = workspace.Allocate(records.size() * sizeof(uint64_t));
  ForEach(workspace, count,
          GatherGroup{wanted.table, slots.data<uint32_t>(), cells, gathered.data<uint64_t>()});
  workspace.Download(records.data(), gathered.data(), records.size() * sizeof(uint64_t));
  return records;
}

Groups ToGroups(const CompiledProgram& program, const std::vector<const uint64_t*>& records) {
  Groups groups;
  for (const uint64_t* record : records) {
    groups.keys.push_back(record[program.cells]);
    groups.rows.push_back(record[0]);
  }
  for (const Output& output : program.outputs) {
    States& states = groups.aggregates.emplace_back();
    for (const uint64_t* record : records) {
      if (output.count_cell) states.counts.push_back(record[*output.count_cell]);
      if (output.is_count) continue;
      const Int128 value = IntegerOf(output, record);
      if (!output.is_double) {
        states.integers.push_back(value);
      } else if (output.state.op == Opcode::kSumDouble) {
        states.doubles.push_back(AsDouble(value));
      } else {
        states.doubles.push_back(FromOrderedBits(static_cast<int64_t>(value)));
      }
    }
  }
  return groups;
}

}  // namespace

GroupTable::GroupTable(const CompiledProgram& program, Workspace& workspace)
    : program_(program), workspace_(workspace) {
  view_.keys = program.keys;
  view_.cells_per_slot = program.cells + (program.is_hashed ? 1 : 0);
  view_.is_hashed = program.is_hashed;
}

void GroupTable::Resize(uint64_t slots) {
  if (slots > kMaxSlots) throw Failure(Failure::Kind::kOutOfMemory, "there are too many groups");
  Buffer cells = AllocateZeros(workspace_, slots * view_.cells_per_slot * sizeof(uint64_t));
  TableView view = view_;
  view.cells = cells.data<uint64_t>();
  view.slots = slots;
  if (view_.slots != 0) ForEach(workspace_, view_.slots, MoveGroup{view_, view});
  cells_ = std::move(cells);
  view_ = view;
}

TableView GroupTable::Reserve(uint64_t rows) {
  if (!view_.is_hashed) {
    if (view_.slots == 0) Resize(program_.keys);
    return view_;
  }
  const auto needed = [&] { return std::min(most_groups_ + rows, program_.keys); };
  if (SlotsFor(needed()) > view_.slots && view_.slots != 0) {
    most_groups_ = CountGroups(workspace_, {view_});
  }
  if (SlotsFor(needed()) > view_.slots) {
    try {
      Resize(2 * std::min(std::max(needed(), program_.expected_groups), kMaxSlots));
    } catch (const Failure& failure) {
      if (failure.kind() != Failure::Kind::kOutOfMemory) throw;
      Resize(SlotsFor(needed()));
    }
  }
  most_groups_ = needed();
  return view_;
}

Groups GroupTable::Collect(const std::optional<TopGroups>& only, Status* status) {
  IsWanted wanted{view_};
  const uint64_t count = only ? std::max<uint64_t>(only->top.count, 1) : 0;
  if (only) wanted.ranking = RankingFor(program_, *only);
  if (only && count <= kMaxTopCount && view_.slots > kFewSlots) {
    const Buffer best = AllocateZeros(workspace_, count * sizeof(uint64_t));
    const BucketsView buckets{best.data<uint64_t>(), static_cast<uint32_t>(count)};
    ForEach(workspace_, view_.slots, OfferGroup{view_, wanted.ranking, buckets});
    SetThreshold(workspace_, buckets, status);
    wanted.status = status;
  }
  const std::vector<uint64_t> cells = FetchRecords(workspace_, wanted, program_.cells);
  std::vector<const uint64_t*> records;
  for (size_t at = 0; at < cells.size(); at += program_.cells + 1) {
    if (cells[at] != 0) records.push_back(&cells[at]);
  }
  if (only) {
    std::vector<uint64_t> ranks(records.size());
    std::transform(records.begin(), records.end(), ranks.begin(), wanted.ranking);
    const uint64_t least = LeastOfBest(std::move(ranks), count);
    std::erase_if(records, [&](const uint64_t* record) { return wanted.ranking(record) < least; });
  }
  return ToGroups(program_, records);
}

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
