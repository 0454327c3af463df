#include "engine/cluster/remote_rows.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "engine/cluster/fragment_job.h"
#include "engine/cluster/row_parts.h"

namespace drumlin {
namespace {

// The client holds the rows of one task of each worker, in this share of its memory.
constexpr uint64_t kLimitPerHeldByte = 4;
constexpr uint64_t kMaxHeldBytes = uint64_t{1} << 30;
// A task aims well below its share, since its size is a guess; and no higher than keeps rows
// flowing.
constexpr uint64_t kSharePerAimedByte = 4;
constexpr uint64_t kMaxAimedBytes = uint64_t{8} << 20;
constexpr uint64_t kWaveTasksPerWorker = 4;
// A wave costs a round trip, and what it reads beyond a LIMIT or a bound is wasted.
constexpr uint64_t kWaveGrowth = 4;

// How large the waves of one branch may be.
struct Pace {
  uint64_t last_wave_rows = 0;
  // Of the tasks taken since the last wave was cut.
  uint64_t rows = 0;
  uint64_t bytes = 0;
  double bytes_per_row = 0;  // That is scanned. 0 until it is first guessed.
};

struct Wave {
  struct Task {
    AddedTask added;
    bool is_taken = false;
    std::optional<std::vector<SharedBatches>> rows;  // By place, unless it handed them back.
  };
  struct Piece {
    size_t task;
    size_t place;
  };

  size_t branch;
  Job job;
  std::vector<Task> tasks;
  std::deque<Piece> pieces;  // Yet to be given, in order.
};

class RemoteRows final : public Operator {
 public:
  explicit RemoteRows(FragmentRun& run)
      : Operator(run.top(), run.options()),
        run_(run),
        columns_(run.outputs()[0]->work().columns),
        stage_(schema(), columns_),
        paces_(run.outputs().size()) {
    for (const size_t column : columns_) sent_.push_back(schema()[column]);
  }

  std::optional<size_t> NextStage() override {
    stage_.Begin({});
    while (true) {
      if (own_rows_ != nullptr) {
        if (const std::optional<size_t> morsels = own_rows_->NextStage()) return morsels;
        own_rows_ = nullptr;
      }
      if ((!wave_ || wave_->pieces.empty()) && !BeginWave()) return std::nullopt;
      if (SharedBatches batches = NextRows(); !batches.empty()) {
        return stage_.Begin(std::move(batches));
      }
    }
  }

 private:
  void Produce(size_t morsel, const Consumer& consume) override {
    own_rows_ != nullptr ? own_rows_->Read(morsel, consume) : stage_.Read(morsel, consume);
  }

  static bool IsTopK(const Branch& branch) { return Is<SortPlan>(*branch.work().chain.back()); }
  static bool MayStopEarly(const Branch& branch) {
    return branch.has_bound() || branch.work().max_rows != UINT64_MAX;
  }

  // The workers have the next wave while the client reads this one, unless this one may be the
  // last.
  bool BeginWave() {
    wave_.reset();
    wave_ = ahead_ ? std::exchange(ahead_, std::nullopt) : SubmitWave();
    if (wave_ && !MayStopEarly(*run_.outputs()[wave_->branch])) ahead_ = SubmitWave();
    return wave_.has_value();
  }

  // Those that have come, after waiting for the first. None if the client has begun on a partition.
  SharedBatches NextRows() {
    SharedBatches batches;
    while (!wave_->pieces.empty()) {
      const auto [index, place] = wave_->pieces.front();
      Wave::Task& task = wave_->tasks[index];
      if (!task.rows && !batches.empty()) break;
      if (!std::exchange(task.is_taken, true)) Take(task);
      wave_->pieces.pop_front();
      if (!task.rows) {
        own_rows_ = &run_.outputs()[wave_->branch]->ReadHere(task.added.partitions[place],
                                                             run_.setting().query);
        break;
      }
      std::ranges::move(std::exchange((*task.rows)[place], {}), std::back_inserter(batches));
    }
    return batches;
  }

  void Take(Wave::Task& task) {
    Buffer part = run_.Take(wave_->job, task.added.number, task.added.rows);
    const uint64_t bytes = part.size();
    const size_t partitions = task.added.partitions.size();
    task.rows = ReadRowPart(std::move(part), sent_, std::max<size_t>(partitions, 1));
    RequireWellFormed(task.rows || partitions > 0, "it handed back what it was not given");
    Pace& pace = paces_[wave_->branch];
    pace.rows += task.added.rows;
    pace.bytes += task.rows ? bytes : HeldBytes();
  }

  uint64_t HeldBytes() const {
    return std::min(kMaxHeldBytes, options().memory->limit_bytes() / kLimitPerHeldByte);
  }

  std::optional<Wave> SubmitWave() {
    while (next_branch_ < run_.outputs().size()) {
      const size_t index = next_branch_;
      Branch& branch = *run_.outputs()[index];
      if (branch.table() != nullptr && !branch.PartitionsLeft().empty()) return SubmitScans(index);
      ++next_branch_;
      if (branch.table() != nullptr) continue;
      FragmentJob builder(run_.setting());
      const uint64_t groups = IsTopK(branch) ? UINT64_MAX : HeldBytes() / GuessRowBytes(sent_);
      const AddedTasks tasks = builder.AddExchange(branch, 1, groups);
      if (tasks.empty()) continue;
      Wave wave{index, builder.Submit(tasks)};
      for (const AddedTask& task : tasks) {
        wave.pieces.push_back({wave.tasks.size(), 0});
        wave.tasks.push_back({task});
      }
      return wave;
    }
    return std::nullopt;
  }

  // Of a table, for a task whose part is to have about `bytes`.
  uint64_t TaskRowsFor(uint64_t bytes, Pace& pace) const {
    if (pace.rows > 0) {
      pace.bytes_per_row = static_cast<double>(std::exchange(pace.bytes, 0)) /
                           static_cast<double>(std::exchange(pace.rows, 0));
    } else if (pace.bytes_per_row == 0) {
      pace.bytes_per_row = static_cast<double>(GuessRowBytes(sent_));
    }
    return static_cast<uint64_t>(std::min(static_cast<double>(bytes) / pace.bytes_per_row, 0x1p40));
  }

  Wave SubmitScans(size_t index) {
    Branch& branch = *run_.outputs()[index];
    Pace& pace = paces_[index];
    const size_t workers = run_.setting().cluster.workers().size();
    const uint64_t share_bytes = HeldBytes() / workers;
    const bool is_top_k = IsTopK(branch);
    const uint64_t task_rows =
        is_top_k ? UINT64_MAX
                 : TaskRowsFor(std::min(kMaxAimedBytes, share_bytes / kSharePerAimedByte), pace);
    uint64_t wave_rows = is_top_k ? UINT64_MAX : task_rows * kWaveTasksPerWorker * workers;
    if (MayStopEarly(branch) || pace.last_wave_rows > 0) {
      wave_rows = std::min(wave_rows, kWaveGrowth * pace.last_wave_rows);
    }
    // Partitions that each fill a task must still keep all workers busy.
    const size_t fewest = MayStopEarly(branch) ? 1 : kWaveTasksPerWorker * workers;
    std::span<const size_t> partitions = branch.PartitionsLeft();
    size_t count = 0;
    for (pace.last_wave_rows = 0;
         count < partitions.size() && (count < fewest || pace.last_wave_rows < wave_rows);
         ++count) {
      pace.last_wave_rows += branch.RowsOf(partitions.subspan(count, 1));
    }
    partitions = partitions.first(count);

    FragmentJob builder(run_.setting());
    AddedTasks tasks;
    FragmentWork work = branch.work();
    for (TaskShare& share : builder.Cut(branch, partitions, task_rows)) {
      // No other task's rows are held while those of a single partition are given.
      if (!is_top_k) work.max_bytes = share.partitions.size() == 1 ? HeldBytes() : share_bytes;
      tasks.push_back(builder.AddScan(branch, work, std::move(share), 1));
    }
    Wave wave{index, builder.Submit(tasks)};
    std::unordered_map<size_t, Wave::Piece> piece_of;
    for (AddedTask& task : tasks) {
      for (size_t place = 0; place < task.partitions.size(); ++place) {
        piece_of[task.partitions[place]] = {wave.tasks.size(), place};
      }
      wave.tasks.push_back({std::move(task)});
    }
    for (const size_t partition : partitions) wave.pieces.push_back(piece_of.at(partition));
    branch.PassOver(count);
    return wave;
  }

  FragmentRun& run_;
  const ColumnList columns_;
  Schema sent_;  // Of those columns.
  BatchStage stage_;
  Operator* own_rows_ = nullptr;  // Takes the place of `stage_`.

  std::vector<Pace> paces_;  // By branch.
  size_t next_branch_ = 0;
  std::optional<Wave> wave_;
  std::optional<Wave> ahead_;
};

}  // namespace

OperatorPtr NewRemoteRows(FragmentRun& run) { return std::make_unique<RemoteRows>(run); }

}  // namespace drumlin
