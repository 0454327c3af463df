// The operators that evaluate expressions on passing blocks: filter and projection.
#include "exec/projection.h"

#include <algorithm>

namespace drumlin {
namespace {

class Filter final : public Operator {
 public:
  Filter(const FilterPlan& step, const Plan& plan, const ExecutionOptions& options, Inputs inputs)
      : Operator(plan, options, std::move(inputs)), step_(step), evaluators_(options.threads) {}

  std::optional<size_t> NextStage() override { return input().NextStage(); }

  void OfferBound(size_t column, const std::shared_ptr<const RunningBound>& bound) override {
    input().OfferBound(column, bound);
  }
  void OfferFilter(const ExpressionPtr& predicate) override { input().OfferFilter(predicate); }

  ValueRange RangeOf(const ExpressionPtr& expression) override {
    return input().RangeOf(expression);
  }
  RowBound MaxRows() override {
    RowBound bound = input().MaxRows();
    bound.is_filtered = true;
    return bound;
  }
  std::optional<ValueLists> ListsOf(size_t column) override { return input().ListsOf(column); }

 private:
  void Produce(size_t morsel, const Consumer& consume) override {
    Evaluator& evaluator = evaluators_.Get(std::span(&step_.condition, 1));
    input().Read(morsel, [&](Block& block) {
      block.CompactIfSparse();
      evaluator.Reset(block);
      block.Restrict(evaluator.Select(0));
      if (block.count() > 0) consume(block);
    });
  }

  const FilterPlan& step_;
  PerWorker<Evaluator> evaluators_;
};

// Computes each column when it is read, for the rows that are still active then.
class ProjectedBlock final : public Block {
 public:
  explicit ProjectedBlock(std::span<const ExpressionPtr> columns)
      : columns_(columns), evaluator_(columns) {}

  void Wrap(Block& source) {
    source_ = &source;
    evaluator_.Reset(source);
  }

  size_t rows() const override { return source_->rows(); }
  const Mask& active() const override { return source_->active(); }
  size_t count() const override { return source_->count(); }
  Vector Read(size_t column) override { return evaluator_.Evaluate(column); }

  const std::shared_ptr<const Chunk>* ChunkOf(size_t column) override {
    const Expression& source = *columns_[column];
    return source.kind == ExpressionKind::kColumn ? source_->ChunkOf(source.column) : nullptr;
  }
  Vector ReadPlaces(size_t column) override {
    return source_->ReadPlaces(columns_[column]->column);
  }

  Entries ReadEntries(size_t column, VectorBuffer& out) override {
    return source_->ReadEntries(columns_[column]->column, out);
  }

  void Restrict(const Mask& kept) override {
    source_->Restrict(kept);
    evaluator_.Reset(*source_);
  }
  void Compact() override {
    if (count() == rows()) return;
    source_->Compact();
    evaluator_.Reset(*source_);
  }

 private:
  std::span<const ExpressionPtr> columns_;
  Evaluator evaluator_;
  Block* source_ = nullptr;
};

class Project final : public Operator {
 public:
  Project(const ProjectPlan& step, const Plan& plan, const ExecutionOptions& options, Inputs inputs)
      : Operator(plan, options, std::move(inputs)),
        step_(step),
        is_volatile_(
            std::ranges::any_of(step.columns, [](const auto& c) { return IsVolatile(*c); })),
        blocks_(options.threads) {}

  std::optional<size_t> NextStage() override { return input().NextStage(); }

  void OfferBound(size_t column, const std::shared_ptr<const RunningBound>& bound) override {
    const Expression& source = *step_.columns[column];
    if (source.kind == ExpressionKind::kColumn) input().OfferBound(source.column, bound);
  }

  void OfferFilter(const ExpressionPtr& predicate) override {
    const ExpressionPtr below = OverInput(predicate);
    if (!CanFail(*below) && !IsVolatile(*below)) input().OfferFilter(below);
  }

  ValueRange RangeOf(const ExpressionPtr& expression) override {
    return input().RangeOf(OverInput(expression));
  }
  RowBound MaxRows() override { return input().MaxRows(); }
  std::optional<ValueLists> ListsOf(size_t column) override {
    const Expression& source = *step_.columns[column];
    if (is_volatile_ || source.kind != ExpressionKind::kColumn) return std::nullopt;
    return input().ListsOf(source.column);
  }

  using Operator::input;
  const Expression& column(size_t index) const { return *step_.columns[index]; }

 private:
  ExpressionPtr OverInput(const ExpressionPtr& expression) const {
    return ReplaceColumns(
        expression, [this](const Expression& column) { return step_.columns[column.column]; });
  }

  void Produce(size_t morsel, const Consumer& consume) override {
    ProjectedBlock& projected = blocks_.Get(step_.columns);
    input().Read(morsel, [&](Block& block) {
      projected.Wrap(block);
      if (!is_volatile_) {
        consume(projected);
        return;
      }
      // A column may be computed again after rows are dropped, and RANDOM() would then change.
      Batch fixed = Batch::Empty(schema());
      AppendBlock(projected, fixed);
      ProduceBatch(fixed, 0, consume);
    });
  }

  const ProjectPlan& step_;
  bool is_volatile_;
  PerWorker<ProjectedBlock> blocks_;
};

}  // namespace

Operator& BelowProjections(Operator& top) {
  const auto* project = dynamic_cast<const Project*>(&top);
  return project != nullptr ? BelowProjections(project->input()) : top;
}

std::optional<size_t> ColumnBelowProjections(Operator& top, size_t column) {
  const auto* project = dynamic_cast<const Project*>(&top);
  if (project == nullptr) return column;
  const Expression& source = project->column(column);
  if (source.kind != ExpressionKind::kColumn) return std::nullopt;
  return ColumnBelowProjections(project->input(), source.column);
}

OperatorPtr NewOperator(const FilterPlan& step, const Plan& plan, const ExecutionOptions& options,
                        Inputs&& inputs) {
  return std::make_unique<Filter>(step, plan, options, std::move(inputs));
}

OperatorPtr NewOperator(const ProjectPlan& step, const Plan& plan, const ExecutionOptions& options,
                        Inputs&& inputs) {
  return std::make_unique<Project>(step, plan, options, std::move(inputs));
}

}  // namespace drumlin
