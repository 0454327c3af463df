// Grouping by hash. Each thread starts with a table of its own, and turns to shared partitions if
// that outgrows its cache.
#include <algorithm>
#include <atomic>

#include "exec/aggregate/key_runs.h"
#include "exec/aggregate/partitioned_groups.h"

namespace drumlin {
namespace {

// About the size of an L2 cache.
constexpr size_t kOwnTableBytes = size_t{1} << 20;
// A thread's own table pays only if it merges this many rows into each group.
constexpr size_t kLeastRowsPerGroup = 2;
// Where it did not, it is passed by for this many times as many rows, and then tried again.
constexpr size_t kBypassFactor = 64;

class HashedGrouping final : public Grouping {
 public:
  explicit HashedGrouping(const GroupingSetup& setup)
      : setup_(setup),
        key_words_(setup.keys.words()),
        record_words_(key_words_ + setup.states.words),
        workers_(setup.options.threads) {}

  bool WantsCompact(size_t /*count*/, size_t /*rows*/) const override { return true; }

  void Add(const KeyedRows& rows) override {
    Worker& worker = workers_.Get(setup_);
    uint32_t offsets[kBlockRows];
    if (worker.rows_to_bypass > 0) {
      worker.rows_to_bypass -= std::min(worker.rows_to_bypass, rows.rows);
      if (rows.are_partials || !Partitions().TryAddRows(rows)) {
        uint64_t* records = EmptyRecords(worker, rows.rows);
        setup_.keys.Pack(rows.keys, rows.rows, record_words_, records);
        for (size_t i = 0; i < rows.rows; ++i) offsets[i] = i * record_words_;
        rows.AddEach(offsets, records + key_words_, worker.state_arena);
        Partitions().AddGroups(records, rows.rows);
      }
    } else {
      worker.table.FindOrAdd(PackKeys(rows, worker), offsets);
      rows.AddEach(offsets, worker.table.states(), worker.state_arena);
      worker.rows_in_table += rows.rows;
    }
    Settle(worker);
  }

  // Each run of equal keys becomes a record. Only the first and last can meet another block's.
  void AddSorted(const KeyedRows& rows, const GroupConsumer& consume) override {
    Worker& worker = workers_.Get(setup_);
    worker.records.Resize(kBlockRows * record_words_ * sizeof(uint64_t));
    auto* records = worker.records.As<uint64_t>();
    const size_t runs =
        GroupRuns(setup_, rows, PackKeys(rows, worker), records, worker.state_arena);
    worker.table.Merge(records, 1, worker.state_arena);
    if (runs > 1) worker.table.Merge(records + (runs - 1) * record_words_, 1, worker.state_arena);
    if (runs > 2) consume(ViewRecords(setup_, records, 1, runs - 2));
    sorted_.store(true, std::memory_order_relaxed);
    Settle(worker);
  }

  size_t Finish() override {
    const std::vector<Worker*> workers = workers_.All();
    if (partitions_ != nullptr) {
      ParallelFor(workers.size(), [&](size_t i) { Flush(*workers[i]); });
      return PartitionedGroups::kPartitions;
    }
    for (size_t i = 1; i < workers.size(); ++i) {
      const GroupTable& other = workers[i]->table;
      workers[0]->table.Merge(other.records(), other.size(), workers[0]->state_arena);
    }
    return workers.empty() ? 0 : 1;
  }

  void Read(size_t morsel, const GroupConsumer& consume) override {
    if (partitions_ != nullptr) {
      partitions_->Read(morsel, consume);
    } else {
      workers_.All()[0]->table.Read(consume);
    }
  }

  std::string Describe() const override {
    if (sorted_) return "runs of a sorted key";
    return partitions_ != nullptr ? "partitioned hash tables" : "hash table";
  }

 private:
  struct Worker {
    explicit Worker(const GroupingSetup& setup)
        : table(setup), memory(*setup.options.memory, kGroupingPurpose) {}

    GroupTable table;
    size_t rows_in_table = 0;
    size_t rows_to_bypass = 0;
    Buffer keys;
    Buffer records;
    Arena state_arena;
    Reservation memory;
  };

  KeyRun PackKeys(const KeyedRows& rows, Worker& worker) const {
    worker.keys.Resize(kBlockRows * key_words_ * sizeof(uint64_t));
    setup_.keys.Pack(rows.keys, rows.rows, key_words_, worker.keys.As<uint64_t>());
    return {worker.keys.As<uint64_t>(), key_words_, rows.rows};
  }

  uint64_t* EmptyRecords(Worker& worker, size_t count) const {
    worker.records.Resize(kBlockRows * record_words_ * sizeof(uint64_t));
    std::fill_n(worker.records.As<uint64_t>(), count * record_words_, 0);
    return worker.records.As<uint64_t>();
  }

  PartitionedGroups& Partitions() {
    std::call_once(partitions_made_,
                   [this] { partitions_ = std::make_unique<PartitionedGroups>(setup_); });
    return *partitions_;
  }

  void Flush(Worker& worker) {
    Partitions().AddGroups(worker.table.records(), worker.table.size());
    worker.table.Clear();
  }

  void Settle(Worker& worker) {
    worker.memory.Resize(worker.state_arena.allocated_bytes());
    if (worker.table.size() < kBlockRows || worker.table.used_bytes() <= kOwnTableBytes) return;
    const size_t rows = std::exchange(worker.rows_in_table, 0);
    if (rows < kLeastRowsPerGroup * worker.table.size())
      worker.rows_to_bypass = kBypassFactor * rows;
    Flush(worker);
  }

  GroupingSetup setup_;
  size_t key_words_;
  size_t record_words_;
  PerWorker<Worker> workers_;
  std::once_flag partitions_made_;
  std::unique_ptr<PartitionedGroups> partitions_;
  std::atomic<bool> sorted_ = false;
};

}  // namespace

std::unique_ptr<Grouping> NewHashedGrouping(const GroupingSetup& setup) {
  return std::make_unique<HashedGrouping>(setup);
}

}  // namespace drumlin
