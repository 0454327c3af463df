#include "engine/cluster/fragment_task.h"

#include "engine/cluster/fragment_work.h"
#include "engine/cluster/row_parts.h"
#include "exec/scan/scan.h"
#include "exec/step_delegate.h"
#include "storage/batch_codec.h"

namespace drumlin {
namespace {

class FragmentTask {
 public:
  explicit FragmentTask(TaskContext& task)
      : task_(task),
        decoded_(DecodeFragment(task)),
        keeps_order_(work_.ending == Ending::kRows && Is<ScanPlan>(*work_.chain[0]) &&
                     !Is<SortPlan>(*decoded_.top)),
        // A join that spills loses the order.
        options_{.threads = task.threads,
                 .memory = &task.memory,
                 .spill = keeps_order_ ? nullptr : &task.spill,
                 .cancelled = task.cancelled,
                 .pruning = work_.pruning} {}

  std::vector<Buffer> Run() {
    Start();
    if (work_.ending == Ending::kPartials) return Partials();
    std::vector<Buffer> parts;
    std::optional<Buffer> rows = Rows();
    if (rows) Count();
    parts.push_back(rows ? *std::move(rows) : HandedBackPart());
    return parts;
  }

 private:
  OperatorPtr StartBottom() {
    const Plan& bottom = *work_.chain[0];
    if (const auto* merge = std::get_if<AggregatePlan>(&bottom.step)) {
      return NewMergingAggregation(bottom, options_, [this, merge](const auto& take) {
        ReadPartials(*merge, task_.inputs, take);
      });
    }
    OperatorPtr scan = StartStep(bottom, options_, {});
    scan_ = scan->AsScan();
    std::vector<ExpressionPtr> wanted;
    const Schema& schema = decoded_.top->schema;
    for (const size_t column : work_.columns) wanted.push_back(ColumnOf(schema, column));
    const bool is_whole = work_.ending == Ending::kPartials;
    PlanPtr query = is_whole ? decoded_.top : MakeProjection(decoded_.top, std::move(wanted));
    if (work_.max_rows != UINT64_MAX) query = MakeRowSelection(LimitPlan{0, work_.max_rows}, query);
    scan_->Foresee(*query);
    return scan;
  }

  void Start() {
    size_t next_input = 0;
    const RightInputOf right_input_of = [&](const Plan& join) {
      const Plan& right = *join.inputs[1];
      auto rows = ReadRowPart(Buffer::CopyOf(task_.inputs[next_input++].bytes()), right.schema, 1);
      if (!rows) FailMalformedTask("a join lacks its right side");
      return NewBatchRows(right, options_, std::move(rows->front()));
    };
    top_ = StartChain(StartBottom(), Chain(work_.chain).subspan(1), right_input_of, options_);
    for (const ExpressionPtr& filter : work_.offered) top_->OfferFilter(filter);
  }

  std::vector<Buffer> Partials() {
    PartialWriter writer(std::get<AggregatePlan>(decoded_.top->step), task_.parts, work_.hash_on,
                         task_.threads);
    TakePartials(*top_, [&](size_t list, std::span<const Column* const> columns, size_t rows) {
      writer.Take(list, columns, rows);
    });
    Count();
    return writer.Finish();
  }

  // Only the client knows whether a LIMIT is met before a bad value, and only it can spill in
  // order.
  std::optional<Buffer> Rows() {
    try {
      return WriteRowPart(*top_, keeps_order_ ? scan_ : nullptr, work_);
    } catch (const Error& error) {
      const bool client_may_succeed =
          error.kind() == ErrorKind::kData || error.kind() == ErrorKind::kOutOfMemory;
      if (scan_ == nullptr || !client_may_succeed) throw;
      return std::nullopt;
    }
  }

  void Count() {
    const ChainCounts counts = ChainCounts::Of(work_.chain, *top_);
    Buffer details;
    PutVarint(work_.tag, details);
    counts.Put(details);
    task_.counts = {counts.scan.bytes_scanned, counts.scan.bytes_from_cache,
                    std::string(AsText(details.bytes()))};
  }

  TaskContext& task_;
  const DecodedFragment decoded_;
  const FragmentWork& work_ = decoded_.work;
  const bool keeps_order_;
  const ExecutionOptions options_;
  OperatorPtr top_;
  Scan* scan_ = nullptr;
};

}  // namespace

std::vector<Buffer> RunFragment(TaskContext& task) { return FragmentTask(task).Run(); }

}  // namespace drumlin
