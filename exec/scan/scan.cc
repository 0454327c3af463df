#include "exec/scan/scan.h"

#include <algorithm>

#include "exec/progress_meter.h"
#include "exec/running_bound.h"
#include "exec/scan/read_ahead.h"
#include "exec/scan/term_pruning.h"
#include "planner/optimizer/estimates.h"
#include "storage/table_rows.h"

namespace drumlin {
namespace {

// The chunks that a scan's threads are reading should take at most this part of the memory.
constexpr uint64_t kMemoryOverChunks = 4;
// High for an encoded value, as it stands in until a partition has been read.
constexpr uint64_t kGuessedValueBytes = 16;

// Orders two rows of a column of bounds.
int CompareBounds(const Column& a, size_t a_row, const Column& b, size_t b_row) {
  return VisitLane(a.type().lane(), [&]<typename T>(T) {
    return Compare(a.values<T>()[a_row], b.values<T>()[b_row]);
  });
}

std::string DescribeJoinKeys(const FilterTerm& term, const Schema& schema) {
  std::string text = "join keys";
  for (const size_t column : term.columns)
    text += (column == term.columns[0] ? " on " : ", ") + schema[column].name;
  return text;
}

}  // namespace

Scan::Scan(const ScanPlan& step, const Plan& plan, const ExecutionOptions& options)
    : Operator(plan, options),
      slice_(options.slice != nullptr ? *options.slice : TableSlice()),
      meter_(*step.table, options.tally),
      terms_(SplitFilter(step.filter)),
      partitions_(PruneByTerms(terms_, step.table->zones(), options.pruning, slice_)),
      scanners_(options.threads),
      bound_filters_(options.threads) {
  if (options.progress != nullptr) options.progress->Expect(RowsOf(partitions_));
}

Scan::~Scan() = default;

void Scan::Foresee(const Plan& query) {
  if (!table().IsRemote()) return;
  ahead_ = std::make_unique<ReadAhead>(
      table(), OutlookOf(plan(), query),
      [this](size_t partition) { return SureColumns(partition); }, options().threads);
}

std::vector<size_t> Scan::SureColumns(size_t partition) const {
  std::vector<size_t> columns;
  if (bound_ != nullptr) columns.push_back(bound_column_);
  for (const FilterTerm& term : terms_) {
    if (term.verdicts[partition] == Match::kEveryRow) continue;
    columns.insert(columns.end(), term.columns.begin(), term.columns.end());
  }
  return columns;
}

std::pair<size_t, size_t> Scan::BlocksOf(size_t partition) const {
  return {partition == slice_.begin.partition ? slice_.begin.block : 0,
          partition == slice_.end.partition ? slice_.end.block
                                            : BlockCount(table().zones().row_counts[partition])};
}

size_t Scan::MorselsOf(size_t partition) const {
  const auto [first, end] = BlocksOf(partition);
  return MorselCount((end - first) * kBlockRows);
}

uint64_t Scan::RowsIn(size_t partition, size_t first_block, size_t end_block) const {
  const uint64_t rows = table().zones().row_counts[partition];
  return std::min<uint64_t>(rows, end_block * kBlockRows) - first_block * kBlockRows;
}

uint64_t Scan::RowsOf(std::span<const size_t> partitions) const {
  uint64_t rows = 0;
  for (const size_t partition : partitions) {
    const auto [first, end] = BlocksOf(partition);
    rows += RowsIn(partition, first, end);
  }
  return rows;
}

size_t Scan::DropPartitions(const std::function<bool(size_t partition)>& is_dropped) {
  const auto end =
      std::remove_if(partitions_.begin() + next_partition_, partitions_.end(), [&](size_t i) {
        if (!is_dropped(i)) return false;
        if (options().progress != nullptr) options().progress->Skip(RowsOf({&i, 1}));
        return true;
      });
  const size_t dropped = partitions_.end() - end;
  partitions_.erase(end, partitions_.end());
  return dropped;
}

void Scan::OfferFilter(const ExpressionPtr& predicate) {
  FilterTerm& term = terms_.emplace_back();
  term.predicate = term.runs_as = predicate;
  term.columns = ColumnsOf(*predicate);
  term.from_join = true;
  JudgeTerm(term, table().zones(), options().pruning);
  DropPartitions([&](size_t i) { return term.verdicts[i] == Match::kNoRow; });
}

ValueRange Scan::RangeOf(const ExpressionPtr& expression) {
  return RangeOver(expression, table().zones(), partitions_);
}

RowBound Scan::MaxRows() {
  return {.rows = RowsOf(partitions_), .is_sure = true, .is_filtered = !terms_.empty()};
}

double Scan::GuessRows() const {
  auto rows = static_cast<double>(RowCount(table()));
  Estimates estimates;
  for (const FilterTerm& term : terms_) rows *= estimates.Selectivity(table(), term.predicate);
  return rows;
}

std::optional<ValueLists> Scan::ListsOf(size_t column) {
  const auto estimate = [this, column](size_t partition) {
    return table().Statistics(partition, column).distinct_estimate;
  };
  std::shared_ptr<ReadAhead> ahead;
  if (ahead_ != nullptr) {
    ahead = std::make_shared<ReadAhead>(
        table(), ReadOutlook(), [column](size_t) { return ColumnList{column}; }, options().threads);
    ahead->Begin(partitions_);
  }
  const auto read = [this, column, ahead](size_t partition,
                                          const std::function<bool(size_t)>& admit) {
    if (ahead != nullptr) ahead->Enter(partition);
    const std::shared_ptr<const Chunk> chunk = meter_.Read(partition, column);
    if (ahead != nullptr) ahead->Leave(partition, 1);
    std::optional<Column> entries;
    if (!admit(std::min(chunk->DomainSize(), chunk->rows()))) return entries;
    entries = ListsRows(*chunk) ? chunk->DecodeAll() : chunk->Domain();
    entries->arena().KeepAlive(chunk);
    return entries;
  };
  return ValueLists{table().zones().size(), partitions_, estimate, read,
                    [this] { return GuessRows(); }};
}

void Scan::AnswerFromStatistics(const std::function<bool(size_t partition)>& answer) {
  partitions_from_statistics_ += DropPartitions([&](size_t partition) {
    const auto passes = [&](const FilterTerm& t) {
      return t.verdicts[partition] == Match::kEveryRow;
    };
    if (!slice_.Covers(partition) || !std::ranges::all_of(terms_, passes) || !answer(partition)) {
      return false;
    }
    if (ScanTally* tally = options().tally)
      tally->NotePartition(partition, /*from_statistics=*/true);
    return true;
  });
}

bool Scan::IsSortedBy(size_t column) const {
  const ColumnZones* zones = table().zones().columns[column].get();
  const auto ascends = [&](size_t partition) {
    return table().Statistics(partition, column).ascending && !zones->max.IsNull(partition);
  };
  if (zones == nullptr || !std::ranges::all_of(partitions_, ascends)) return false;
  std::vector<size_t> by_range = partitions_;
  std::ranges::sort(by_range, [&](size_t a, size_t b) {
    const int order = CompareBounds(zones->min, a, zones->min, b);
    return order != 0 ? order < 0 : CompareBounds(zones->max, a, zones->max, b) < 0;
  });
  return std::ranges::adjacent_find(by_range, [&](size_t a, size_t b) {
           return CompareBounds(zones->max, a, zones->min, b) > 0;
         }) == by_range.end();
}

// The most promising partitions come first, so that the bound is tight early.
void Scan::OfferBound(size_t column, const std::shared_ptr<const RunningBound>& bound) {
  const ColumnZones* zones = table().zones().columns[column].get();
  if (!options().pruning || zones == nullptr) return;
  bound_ = bound;
  bound_column_ = column;
  const SortKey& key = bound->keys()[0];
  const Column& best = key.descending ? zones->max : zones->min;
  const auto tier = [&](size_t partition) {
    const uint64_t nulls = zones->null_counts[partition];
    if (key.nulls_first && nulls > 0) return 0;
    if (nulls == table().zones().row_counts[partition]) return 2;
    return best.IsNull(partition) ? 0 : 1;
  };
  std::ranges::stable_sort(partitions_, [&](size_t a, size_t b) {
    if (tier(a) != 1 || tier(b) != 1) return tier(a) < tier(b);
    return CompareBounds(best, a, best, b) == (key.descending ? 1 : -1);
  });
}

const ExpressionPtr& Scan::Refresh(BoundFilter& filter) const {
  if (auto row = bound_->row(); row != filter.row) {
    filter.row = std::move(row);
    const Field& field = schema()[bound_column_];
    filter.predicate =
        bound_->FirstKeyFilter(MakeColumn(bound_column_, field.type, field.name), *filter.row);
  }
  return filter.predicate;
}

void Scan::DropPartitionsPastBound() {
  BoundFilter filter;
  if (Refresh(filter) == nullptr) return;
  const std::vector<Match> verdicts = Prune(filter.predicate, table().zones());
  partitions_past_bound_ += DropPartitions([&](size_t i) { return verdicts[i] == Match::kNoRow; });
}

std::span<const size_t> Scan::PartitionsLeft() {
  if (bound_ != nullptr) DropPartitionsPastBound();
  return std::span(partitions_).subspan(next_partition_);
}

// Rows often arrive in ascending order, and then the last are the most promising.
bool Scan::Backwards() const { return bound_ != nullptr && bound_->keys()[0].descending; }

// Each thread holds the chunks of the partition that it is in.
bool Scan::ThreadsMustSharePartitions(size_t partition) const {
  if (options().threads == 1) return false;
  const uint64_t rows = table().zones().row_counts[partition];
  ScanProfile so_far;
  meter_.AddTo(so_far);
  const uint64_t read = partitions_read_ + (placer_ != nullptr ? placer_->partitions_taken() : 0);
  const uint64_t partition_bytes =
      read > 0 ? so_far.bytes_scanned / read : rows * schema().size() * kGuessedValueBytes;
  return partition_bytes * options().threads > options().memory->limit_bytes() / kMemoryOverChunks;
}

void Scan::FetchAhead(std::span<const size_t> partitions) {
  if (ahead_ != nullptr) ahead_->Begin(partitions);
}

void Scan::Visit(size_t partition, std::span<const size_t> columns,
                 const std::function<void()>& read) {
  if (ahead_ == nullptr) return read();
  ahead_->Enter(partition);
  for (const size_t column : columns) ahead_->Use(partition, column);
  read();
  ahead_->Leave(partition, 1);
}

Scan::Morsel Scan::MorselAt(size_t partition, size_t index, std::span<const uint32_t> rows) const {
  if (Backwards()) index = MorselsOf(partition) - 1 - index;
  const auto [first, end] = BlocksOf(partition);
  const size_t block = first + index * kMorselBlocks;
  return {partition, block, std::min(kMorselBlocks, end - block), rows};
}

// All that are left; or under a bound, runs of doubling size, with pruning between them; or where
// memory is short, one. A placer minds the memory itself.
std::span<const size_t> Scan::NextPartitions() {
  if (bound_ != nullptr) DropPartitionsPastBound();
  const bool has_ended = next_partition_ == partitions_.size();
  const bool one_partition = !has_ended && (placer_ == nullptr || bound_ != nullptr) &&
                             ThreadsMustSharePartitions(partitions_[next_partition_]);
  // That lets go of their chunks.
  if (has_ended || one_partition) scanners_ = PerWorker<MorselScanner>(options().threads);
  size_t end = std::min(partitions_.size(), bound_ ? 2 * next_partition_ + 1 : SIZE_MAX);
  if (one_partition) end = next_partition_ + 1;
  return std::span(partitions_).first(end).subspan(next_partition_);
}

std::optional<size_t> Scan::NextStage() {
  if (placer_ != nullptr) return NextPlacedStage();
  const std::span<const size_t> partitions = NextPartitions();
  if (partitions.empty()) return std::nullopt;
  next_partition_ += partitions.size();
  FetchAhead(partitions);
  morsels_.clear();
  for (const size_t partition : partitions) {
    const size_t count = MorselsOf(partition);
    for (size_t i = 0; i < count; ++i) morsels_.push_back(MorselAt(partition, i));
  }
  return morsels_.size();
}

// A placer's stage is its turns, if it has any, and then what it leaves to the CPU.
std::optional<size_t> Scan::NextPlacedStage() {
  if (!std::exchange(is_taking_turns_, false)) {
    if (next_share_ < shares_.size()) return StageOfShares();
    if (!std::exchange(shares_, {}).empty()) placer_->Settle();
    next_share_ = 0;
    FinishPlaced(std::exchange(placed_, {}));
    const std::span<const size_t> partitions = NextPartitions();
    if (partitions.empty()) return std::nullopt;
    const bool is_whole = partitions.size() == partitions_.size();
    const ScanPlacer::Stage stage = placer_->Begin(partitions, is_whole);
    next_partition_ += stage.partitions;
    placed_.assign(partitions.begin(), partitions.begin() + stage.partitions);
    is_taking_turns_ = stage.turns > 0;
    if (is_taking_turns_) return stage.turns;
  }
  shares_ = placer_->End();
  return StageOfShares();
}

// Only the end of a placer's stage tells that a partition is done, wherever it ran.
void Scan::FinishPlaced(std::span<const size_t> partitions) {
  if (ScanTally* tally = options().tally) {
    for (const size_t partition : partitions)
      tally->NotePartition(partition, /*from_statistics=*/false);
  }
  if (options().progress != nullptr && !partitions.empty())
    options().progress->Advance(RowsOf(partitions));
}

size_t Scan::StageOfShares() {
  std::span<const CpuShare> shares = std::span(shares_).subspan(next_share_);
  if (!shares.empty() && ThreadsMustSharePartitions(shares[0].partition)) {
    shares = shares.first(1);
    scanners_ = PerWorker<MorselScanner>(options().threads);
  }
  next_share_ += shares.size();
  morsels_.clear();
  std::vector<size_t> partitions;
  for (const auto& [partition, rows] : shares) {
    partitions.push_back(partition);
    const size_t count = MorselsOf(partition);
    for (size_t i = 0; i < count; ++i) morsels_.push_back(MorselAt(partition, i, rows));
  }
  FetchAhead(partitions);
  return morsels_.size();
}

void Scan::Produce(size_t morsel, const Consumer& consume) {
  Filter(morsel, [&](MorselScanner& scanner) { scanner.HandOn(Backwards(), consume); });
}

uint64_t Scan::ProduceCount(size_t morsel) {
  uint64_t rows = 0;
  Filter(morsel, [&](const MorselScanner& scanner) { rows = scanner.CountLeft(); });
  return rows;
}

void Scan::Filter(size_t morsel, const std::function<void(MorselScanner&)>& take) {
  std::optional<ScanPlacer::Piece> piece;
  if (is_taking_turns_) {
    piece = placer_->TakeTurn();
    if (!piece) return;
  }
  const auto [partition, first_block, blocks, rows] =
      piece ? MorselAt(piece->partition, piece->morsel) : morsels_[morsel];
  MorselScanner& scanner = scanners_.Get(meter_, ahead_.get(), terms_, options().pruning);
  if (bound_ != nullptr) {
    if (const ExpressionPtr& predicate = Refresh(bound_filters_.Get())) {
      scanner.SetBound(predicate, bound_counters_);
    }
  }
  if (ahead_ != nullptr) ahead_->Enter(partition);
  if (rows.empty()) {
    if (first_block == BlocksOf(partition).first) {
      ++partitions_read_;
      if (ScanTally* tally = options().tally)
        tally->NotePartition(partition, /*from_statistics=*/false);
    }
    scanner.Scan(partition, first_block, blocks);
  } else {
    scanner.Pick(partition, first_block, rows);
  }
  take(scanner);
  if (ahead_ != nullptr) ahead_->Leave(partition, MorselsOf(partition));
  if (options().progress != nullptr && placer_ == nullptr) {
    options().progress->Advance(RowsIn(partition, first_block, first_block + blocks));
  }
}

void Scan::AddPlacements(ScanProfile& profile) const {
  const std::string cpu(kCpuLabel);
  if (partitions_from_statistics_ > 0) {
    profile.batches.push_back({cpu, "answered from statistics", partitions_from_statistics_});
  }
  if (placer_ != nullptr) {
    profile.partitions_scanned += placer_->partitions_taken();
    placer_->AddTo(profile);
  } else if (partitions_read_ > 0) {
    profile.batches.push_back(
        {cpu, cpu_reason_.empty() ? "not directly under an aggregation or a top-k" : cpu_reason_,
         partitions_read_, profile.bytes_scanned});
  }
  if (profile.batches.empty()) profile.batches.push_back({cpu, "no partition was read"});
}

void Scan::AddTo(QueryProfile& profile) const {
  Operator::AddTo(profile);
  ScanProfile& scan = profile.scans.emplace_back();
  scan.plan = &plan();
  scan.table = table().name();
  scan.partitions_total = table().zones().size();
  scan.partitions_scanned = partitions_read_ + partitions_from_statistics_;
  scan.partitions_from_statistics = partitions_from_statistics_;
  meter_.AddTo(scan);
  for (const FilterTerm& term : terms_) {
    scan.filters.push_back(
        {term.from_join ? DescribeJoinKeys(term, schema()) : ToString(*term.predicate),
         static_cast<uint64_t>(std::ranges::count(term.verdicts, Match::kNoRow))});
    term.counters.AddTo(scan.filters.back());
  }
  if (bound_ != nullptr) {
    scan.filters.push_back(
        {"top-k bound on " + schema()[bound_column_].name, partitions_past_bound_});
    bound_counters_.AddTo(scan.filters.back());
  }
  if (options().offload != nullptr) AddPlacements(scan);
}

OperatorPtr NewOperator(const ScanPlan& step, const Plan& plan, const ExecutionOptions& options,
                        Inputs&& /*inputs*/) {
  return std::make_unique<Scan>(step, plan, options);
}

}  // namespace drumlin
