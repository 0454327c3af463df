#include "exec/sort/top_k.h"

#include <algorithm>
#include <mutex>

#include "exec/running_bound.h"
#include "exec/sort/batch_order.h"
#include "exec/spill/holding.h"

namespace drumlin {
namespace {

// Past this, one thread at a time cutting the candidates loses to all threads sorting everything.
constexpr uint64_t kMaxTopRows = uint64_t{1} << 20;
// Candidates gather until they are twice the limit and this many more, and are then sorted and cut.
constexpr size_t kSpareRows = 32;

// One thread's copy of the bound, as filters.
class BoundTest {
 public:
  // Drops the rows that cannot be among the first.
  void Apply(const RunningBound& bound, const Schema& schema, Block& block) {
    if (auto row = bound.row(); row != row_) {
      row_ = std::move(row);
      const size_t first = bound.keys()[0].column;
      const ExpressionPtr filters[] = {
          bound.FirstKeyFilter(MakeColumn(first, schema[first].type), *row_),
          bound.Filter(schema, *row_)};
      evaluator_.emplace(filters);
    }
    if (!evaluator_) return;
    // The first key leaves few rows, so the other keys are read for those alone.
    const size_t steps = bound.keys().size() > 1 ? 2 : 1;
    for (size_t step = 0; step < steps && block.count() > 0; ++step) {
      block.CompactIfSparse();
      evaluator_->Reset(block);
      block.Restrict(evaluator_->Select(step));
    }
  }

 private:
  std::shared_ptr<const RunningBound::Row> row_;
  std::optional<Evaluator> evaluator_;
};

// The candidates of all threads. Safe from any thread.
class Candidates {
 public:
  Candidates(const Operator& input, RunningBound& bound, size_t limit, Reservation& memory,
             RowSorter& overflow)
      : options_(input.options()),
        bound_(bound),
        limit_(limit),
        rows_(Batch::Empty(input.schema())),
        memory_(memory),
        overflow_(overflow) {}

  void Add(Batch more) {
    const std::scoped_lock lock(mutex_);
    if (overflowed_) {
      overflow_.Add(std::move(more));
      return;
    }
    for (size_t i = 0; i < more.columns.size(); ++i) {
      rows_.columns[i].AppendRange(more.columns[i], 0, more.rows);
    }
    rows_.rows += more.rows;
    in_order_ = false;
    if (rows_.rows >= 2 * limit_ + kSpareRows) Cut();
    if (TryHold(memory_, BytesToCut(), options_)) return;
    // A last bound still keeps most of the later rows from the disk.
    CutIfFull();
    overflowed_ = true;
    memory_.Resize(0);
    overflow_.Add(std::exchange(rows_, {}));
  }

  // The rest only while no thread adds.
  void CutIfFull() {
    if (rows_.rows >= limit_) Cut();
  }
  std::optional<Batch> Finish() {
    if (overflowed_) return std::nullopt;
    Cut();
    memory_.Resize(std::min(memory_.bytes(), rows_.allocated_bytes()));
    return std::move(rows_);
  }

 private:
  // A cut orders the rows, and copies about half of them.
  size_t BytesToCut() const {
    return rows_.allocated_bytes() * 3 / 2 + rows_.rows * kOrderBytesPerRow;
  }

  void Cut() {
    if (std::exchange(in_order_, true)) return;
    std::vector<uint64_t> order = OrderRows(OrderKeysOf(bound_.keys(), rows_), rows_.rows);
    order.resize(std::min(order.size(), limit_));
    rows_ = TakeRows(rows_, order);
    if (rows_.rows < limit_) return;
    RunningBound::Row last;
    for (const SortKey& key : bound_.keys())
      last.push_back(rows_.columns[key.column].GetValue(limit_ - 1));
    bound_.Move(std::move(last));
  }

  const ExecutionOptions& options_;
  RunningBound& bound_;
  size_t limit_;
  std::mutex mutex_;
  Batch rows_;
  bool in_order_ = true;
  bool overflowed_ = false;
  Reservation& memory_;
  RowSorter& overflow_;
};

}  // namespace

bool IsTopK(const SortPlan& step) {
  return !step.keys.empty() && step.limit.value_or(UINT64_MAX) <= kMaxTopRows;
}

std::optional<Batch> FindTopRows(Operator& input, const std::vector<SortKey>& keys, size_t limit,
                                 Reservation& memory, RowSorter& overflow) {
  if (limit == 0) return Batch::Empty(input.schema());
  const auto bound = std::make_shared<RunningBound>(keys);
  input.OfferBound(keys[0].column, bound);
  Candidates candidates(input, *bound, limit, memory, overflow);
  PerWorker<BoundTest> tests(input.options().threads);
  const Consumer consume = [&](Block& block) {
    tests.Get().Apply(*bound, input.schema(), block);
    if (block.count() == 0) return;
    Batch rows = Batch::Empty(input.schema());
    AppendBlock(block, rows);
    candidates.Add(std::move(rows));
  };
  input.ReadAll([&](size_t morsel) { input.Read(morsel, consume); },
                [&] { candidates.CutIfFull(); });
  return candidates.Finish();
}

}  // namespace drumlin
