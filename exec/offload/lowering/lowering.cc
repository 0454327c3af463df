#include "exec/offload/lowering/lowering.h"

#include <algorithm>
#include <set>

#include "exec/offload/lowering/lowered_groups.h"
#include "exec/offload/lowering/partition_maker.h"
#include "exec/offload/lowering/refused.h"
#include "exec/scan/term_pruning.h"
#include "planner/optimizer/estimates.h"
#include "storage/table_rows.h"

namespace drumlin {
namespace lowering {
namespace {

template <typename T, typename Make>
Lowered<T> OrRefusal(Make make) {
  try {
    return Lowered<T>(std::in_place_index<0>, make());
  } catch (const Refused& refused) {
    return Refusal{refused.what()};
  }
}

class PlanLowering final : public Lowering {
 public:
  // `layout` is null for a top-k.
  PlanLowering(const Plan& plan, const AggregateLayout* layout, PrunedScan scan)
      : plan_(plan),
        layout_(layout),
        scan_(std::move(scan)),
        chain_(plan.inputs[0], scan_.options.pruning),
        terms_(OrderTerms(scan_)) {
    if (layout != nullptr) CheckAggregates(std::get<AggregatePlan>(plan.step));
    ExpressionLowering trial(scan_, Purpose::kTrial);
    const gpu::Program program = Build(trial);
    for (const uint32_t input : trial.nodes().InputsOf(OutputsOf(program))) {
      output_columns_.insert(trial.inputs()[input].column);
    }
  }

  std::vector<size_t> ColumnsOf(size_t partition) const override {
    std::set<size_t> columns = output_columns_;
    for (const Term& term : terms_) {
      if (!term.IsSettledIn(partition)) columns.insert(term.columns.begin(), term.columns.end());
    }
    return {columns.begin(), columns.end()};
  }

  uint64_t BytesOf(size_t partition) const override {
    uint64_t bytes = 0;
    for (const size_t column : ColumnsOf(partition)) {
      bytes += scan_.table.ChunkBytes(partition, column);
    }
    return bytes;
  }

  Lowered<gpu::Program> MakeProgram() override {
    return OrRefusal<gpu::Program>([this] {
      ExpressionLowering expressions(scan_, Purpose::kRun);
      gpu::Program program = Build(expressions);
      if (groups_) program.expected_groups = ExpectedGroups(program.max_rows);
      partitions_.emplace(scan_, terms_, program, expressions);
      return program;
    });
  }

  Lowered<gpu::Partition> MakePartition(size_t partition) const override {
    return OrRefusal<gpu::Partition>([&] { return partitions_->Make(partition); });
  }

  Batch Partials(const gpu::Groups& groups, size_t first) const override {
    return groups_->Partials(groups, first);
  }

  std::optional<gpu::TopGroups> TopGroupsBy(const SortKey& key, uint64_t count) const override {
    return groups_->TopGroupsBy(key, count);
  }

 private:
  gpu::Program Build(ExpressionLowering& expressions) {
    gpu::Program program;
    program.max_rows = RowCount(scan_.table, scan_.partitions);
    for (const Term& term : terms_) {
      program.terms.emplace_back();
      if (term.columns.size() != 1 || expressions.IsDirect(term.predicate)) {
        program.terms.back() = expressions.Lower(term.predicate);
      }
    }
    if (layout_ != nullptr) {
      groups_.emplace(plan_, *layout_, chain_, expressions, program);
    } else {
      program.top_rows = LowerTopRows(expressions);
    }
    program.nodes = expressions.nodes().all();
    return program;
  }

  gpu::TopRows LowerTopRows(ExpressionLowering& expressions) const {
    const auto& sort = std::get<SortPlan>(plan_.step);
    const SortKey& key = sort.keys[0];
    const Schema& schema = plan_.inputs[0]->schema;
    const auto column_at = [&](size_t i) {
      return chain_.OverTable(MakeColumn(i, schema[i].type));
    };
    for (size_t column = 0; column < schema.size(); ++column) {
      if (column != key.column && chain_.MayFail(column_at(column))) {
        throw Refused(*column_at(column), "could fail in a row that the device would skip");
      }
    }
    const ExpressionPtr value = column_at(key.column);
    return {IsIntegerLane(value->type.lane()) ? expressions.LowerWithin(value, kWordRange)
                                              : expressions.LowerInOrder(value).node,
            {*sort.limit, key.descending, key.nulls_first}};
  }

  uint64_t ExpectedGroups(uint64_t max_rows) const {
    const std::vector<ExpressionPtr>& keys = std::get<AggregatePlan>(plan_.step).keys;
    const std::vector<uint64_t> radices = groups_->Radices();
    Estimates estimates;
    double groups = 1;
    for (size_t i = 0; i < keys.size(); ++i) {
      const auto radix = static_cast<double>(radices[i]);
      groups *= scan_.options.pruning
                    ? std::min(radix, estimates.DomainOf(plan_.inputs[0], keys[i]))
                    : radix;
    }
    return static_cast<uint64_t>(std::max(1.0, std::min(groups, static_cast<double>(max_rows))));
  }

  const Plan& plan_;
  const AggregateLayout* layout_;
  PrunedScan scan_;
  ScanChain chain_;
  std::vector<Term> terms_;
  std::set<size_t> output_columns_;
  std::optional<LoweredGroups> groups_;
  std::optional<PartitionMaker> partitions_;
};

Lowered<std::unique_ptr<Lowering>> Lower(const Plan& plan, const AggregateLayout* layout,
                                         PrunedScan scan) {
  return OrRefusal<std::unique_ptr<Lowering>>(
      [&] { return std::make_unique<PlanLowering>(plan, layout, std::move(scan)); });
}

}  // namespace
}  // namespace lowering

Lowered<std::unique_ptr<Lowering>> Lowering::OfGroups(const Plan& plan,
                                                      const AggregateLayout& layout,
                                                      PrunedScan scan) {
  return lowering::Lower(plan, &layout, std::move(scan));
}

Lowered<std::unique_ptr<Lowering>> Lowering::OfTopRows(const Plan& plan, PrunedScan scan) {
  return lowering::Lower(plan, nullptr, std::move(scan));
}

const Plan* ScanBelow(const Plan& plan) {
  const auto* sort = std::get_if<SortPlan>(&plan.step);
  const bool is_top_k = sort != nullptr && sort->limit && !sort->keys.empty();
  if (!is_top_k && !std::holds_alternative<AggregatePlan>(plan.step)) return nullptr;
  const Plan* below = plan.inputs[0].get();
  while (std::holds_alternative<ProjectPlan>(below->step)) below = below->inputs[0].get();
  return std::holds_alternative<ScanPlan>(below->step) ? below : nullptr;
}

std::optional<Refusal> WhyNotLowered(const Plan& plan, bool pruning) {
  const auto& step = std::get<ScanPlan>(ScanBelow(plan)->step);
  std::deque<FilterTerm> terms = SplitFilter(step.filter);
  const ExecutionOptions options{.pruning = pruning};
  PrunedScan scan{.table = *step.table,
                  .terms = terms,
                  .partitions = PruneByTerms(terms, step.table->zones(), pruning),
                  .options = options};
  std::optional<AggregateLayout> layout;
  if (const auto* aggregate = std::get_if<AggregatePlan>(&plan.step)) {
    layout.emplace(*aggregate, nullptr);
  }
  const auto lowered = lowering::Lower(plan, layout ? &*layout : nullptr, std::move(scan));
  const auto* refusal = std::get_if<Refusal>(&lowered);
  return refusal != nullptr ? std::optional(*refusal) : std::nullopt;
}

}  // namespace drumlin
