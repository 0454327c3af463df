// A program running over batches: describes each to the device, and starts its kernels.
#include "cuda/compiler/description.h"
#include "cuda/pass/group_table.h"
#include "cuda/pass/top_rows.h"

namespace drumlin::gpu::DRUMLIN_SYSTEM {
namespace {

class FusedPass final : public Pass {
 public:
  FusedPass(const Program& program, std::unique_ptr<Workspace> workspace)
      : workspace_(std::move(workspace)),
        program_(Compile(program, workspace_->memory_limit_bytes())) {}

  Traffic Add(const Batch& batch) override {
    const StagedBatch staged = workspace_->Stage(batch);
    const Description description = Describe(program_, batch, staged.chunks);
    if (description.rows > program_.max_rows - rows_) {
      throw Failure(Failure::Kind::kUnsupported, "it has more rows than its program promised");
    }
    if (description.rows != 0) Launch(description);
    workspace_->FinishBatch();
    rows_ += description.rows;
    return staged.traffic;
  }

  Result Collect(const std::optional<TopGroups>& only) override {
    Result result;
    result.groups.aggregates.resize(program_.outputs.size());
    if (rows_ != 0) {
      Status status{};
      workspace_->Download(&status, status_.data(), sizeof status);
      if (status.misfit != 0) {
        throw Failure(Failure::Kind::kDevice, "Thrust's thread blocks are too large for the pass");
      }
      if (status.faulted != 0) {
        throw Failure(Failure::Kind::kFault, "a value overflowed or was divided by zero");
      }
      result.rows_kept = status.rows_kept;
      if (best_rows_) result.top_rows = best_rows_->Collect(status);
      if (groups_) result.groups = groups_->Collect(only, status_.data<Status>());
    }
    rows_ = 0;
    best_rows_.reset();
    groups_.reset();
    return result;
  }

  std::string Method() const override { return program_.Method(); }

 private:
  template <typename T>
  Buffer Upload(const std::vector<T>& items) {
    if (items.empty()) return {};
    Buffer buffer = workspace_->Allocate(items.size() * sizeof(T));
    workspace_->Upload(buffer.data(), items.data(), items.size() * sizeof(T));
    return buffer;
  }

  // Memory is taken here and not at the start, since only Add may run out of it.
  void Begin() {
    if (status_.bytes() == 0) {
      instructions_ = Upload(program_.instructions);
      states_ = Upload(program_.states);
      status_ = workspace_->Allocate(sizeof(Status));
    }
    workspace_->Fill(status_.data(), 0, sizeof(Status));
    if (program_.top_rows) {
      best_rows_.emplace(*program_.top_rows, *workspace_);
    } else {
      groups_.emplace(program_, *workspace_);
    }
  }

  void Launch(const Description& description) {
    if (rows_ == 0) Begin();
    const Buffer views = Upload(description.bytes);
    Job job;
    job.batch = {views.data(), description.partitions, description.blocks};
    job.instructions = instructions_.data<Instruction>();
    job.body = program_.body.value_or(0);
    job.has_body = program_.body.has_value();
    job.has_keys = program_.has_keys;
    job.status = status_.data<Status>();
    if (best_rows_) return best_rows_->Add(job, program_.is_general, description.rows);
    job.table = groups_->Reserve(description.rows);
    job.accumulators = {.states = states_.data<StateCell>(),
                        .state_count = static_cast<uint32_t>(program_.states.size()),
                        .at = program_.accumulators_at,
                        .copies = program_.copies,
                        .slot_bytes = program_.cells * 8 * program_.copies};
    LaunchScan(*workspace_, job, program_.is_general);
  }

  std::unique_ptr<Workspace> workspace_;  // Outlives every buffer.
  CompiledProgram program_;
  Buffer instructions_;
  Buffer states_;
  Buffer status_;
  uint64_t rows_ = 0;  // Since the last Collect.
  std::optional<GroupTable> groups_;
  std::optional<BestRows> best_rows_;
};

}  // namespace

std::unique_ptr<Pass> StartPass(const Program& program, std::unique_ptr<Workspace> workspace) {
  return std::make_unique<FusedPass>(program, std::move(workspace));
}

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
