// Sends the terms above a join, and those of its condition, to the inputs that they read.
//
// A term that can fail never passes a join that drops rows, nor a term that stays behind: either
// may be what protects it.
#include <algorithm>

#include "planner/join_keys.h"
#include "planner/join_kind.h"
#include "planner/optimizer/failure_proof.h"
#include "planner/optimizer/filter_pushdown.h"
#include "planner/optimizer/inference.h"
#include "planner/optimizer/merging.h"
#include "planner/plan_builder.h"
#include "planner/substitution.h"

namespace drumlin {
namespace {

using enum JoinKind;

// Whether an outer join within `plan` can make up a NULL for `column`.
bool IsPadded(const Plan& plan, size_t column) {
  if (const auto* project = std::get_if<ProjectPlan>(&plan.step)) {
    const ExpressionPtr& source = project->columns[column];
    return IsColumn(source) && IsPadded(*plan.inputs[0], source->column);
  }
  const auto* join = std::get_if<JoinPlan>(&plan.step);
  if (join == nullptr || !GivesRightColumns(join->kind)) return false;
  const size_t left_width = plan.inputs[0]->schema.size();
  return column < left_width
             ? KeepsUnmatchedRight(join->kind) || IsPadded(*plan.inputs[0], column)
             : KeepsUnmatchedLeft(join->kind) || IsPadded(*plan.inputs[1], column - left_width);
}

class JoinFilters {
 public:
  explicit JoinFilters(const Plan& plan)
      : plan_(plan), step_(std::get<JoinPlan>(plan.step)), width_(plan.inputs[0]->schema.size()) {}

  PlanPtr Apply(Terms terms) {
    DropPadding(terms);
    Terms on = Conjuncts(step_.condition);
    if (step_.kind == kInner) {
      on = Preceded(step_.condition, std::exchange(terms, {}));
    }
    PlaceFilters(WithOneSidedTerms(terms, width_));
    PlaceCondition(WithOneSidedTerms(on, width_));
    Infer();
    step_.condition = AllOf(Preceded(nullptr, condition_));
    for (ExpressionPtr& term : right_) term = ShiftColumns(term, width_, 0);
    return Filtered(MakePlan(step_, {Push(plan_.inputs[0], left_), Push(plan_.inputs[1], right_)},
                             plan_.schema),
                    above_);
  }

 private:
  // Rows padded with NULLs need not be made if a term would drop them.
  void DropPadding(const Terms& terms) {
    if (!GivesRightColumns(step_.kind)) return;
    const auto survive = [&](size_t begin, size_t end) {
      return std::ranges::none_of(
          terms, [=](const ExpressionPtr& term) { return RejectsNulls(*term, begin, end); });
    };
    const bool pads_left = KeepsUnmatchedRight(step_.kind) && survive(0, width_);
    if (KeepsUnmatchedLeft(step_.kind) && survive(width_, plan_.schema.size())) {
      step_.kind = pads_left ? kFull : kLeft;
    } else {
      step_.kind = pads_left ? kRight : kInner;
    }
  }

  void PlaceFilters(const Terms& terms) {
    const bool keeps_every_left = step_.kind == kLeft || step_.kind == kMark;
    for (const ExpressionPtr& term : terms) {
      const Side side = SideOf(*term, width_);
      Terms* place = &above_;
      if (side <= Side::kLeft && !KeepsUnmatchedRight(step_.kind)) place = &left_;
      if (side == Side::kRight && step_.kind == kRight) place = &right_;
      const bool sees_same_rows = above_.empty() && (keeps_every_left || step_.kind == kRight);
      // Below a mark join, each row still comes once.
      const bool is_repeated = IsVolatile(*term) && step_.kind != kMark;
      if (place != &above_ && (is_repeated || (!sees_same_rows && CanFailOn(term, plan_.inputs)))) {
        place = &above_;
      }
      place->push_back(term);
    }
  }

  void PlaceCondition(const Terms& terms) {
    for (const ExpressionPtr& term : terms) {
      const Side side = SideOf(*term, width_);
      Terms* place = &condition_;
      if (side != Side::kBoth && side != Side::kLeft && !KeepsUnmatchedRight(step_.kind))
        place = &right_;
      if (side <= Side::kLeft && DropsUnmatchedLeft(step_.kind)) place = &left_;
      const bool sees_same_rows = condition_.empty() && step_.keys.empty();
      const bool can_fail = CanFailOn(term, plan_.inputs);
      if (IsVolatile(*term) || (can_fail && !sees_same_rows)) place = &condition_;
      // Reordering would change the rows for which a volatile term is computed.
      if (step_.kind == kInner && (IsVolatile(*term) || (can_fail && !above_.empty()))) {
        place = &above_;
      }
      place->push_back(term);
    }
  }

  // Adds what holds for every pair that matches, to each side whose other rows do not count.
  void Infer() {
    if (step_.mark_as_in) return;
    Terms matching = condition_;
    for (const JoinKey& key : step_.keys) matching.push_back(KeyAsTerm(key, width_));
    Terms facts = left_;
    std::ranges::copy(right_, std::back_inserter(facts));
    Terms implied = CopiedToEqualColumns(facts, matching);
    for (const ExpressionPtr& term : matching) {
      for (const size_t column : ColumnsOf(*term)) {
        const Plan& input = *plan_.inputs[column < width_ ? 0 : 1];
        const size_t own = column < width_ ? column : column - width_;
        if (IsPadded(input, own) && RejectsNulls(*term, column, column + 1)) {
          implied.push_back(
              MakeNot(MakeIsNull(ShiftColumns(ColumnOf(input.schema, own), own, column))));
        }
      }
    }
    for (const ExpressionPtr& term : implied) {
      const Side side = SideOf(*term, width_);
      if (side == Side::kLeft && DropsUnmatchedLeft(step_.kind)) left_.push_back(term);
      if (side == Side::kRight && !KeepsUnmatchedRight(step_.kind)) right_.push_back(term);
    }
  }

  const Plan& plan_;
  JoinPlan step_;
  size_t width_;  // Of the left input.
  // Where the terms go. All number the columns as the condition does.
  Terms left_;
  Terms right_;
  Terms condition_;
  Terms above_;
};

// A term that demands one value of the mark makes it a semi or an anti join.
PlanPtr PushIntoMarkJoin(const PlanPtr& plan, const Terms& written) {
  JoinPlan step = std::get<JoinPlan>(plan->step);
  const size_t mark = plan->schema.size() - 1;
  const auto is_mark = [&](const ExpressionPtr& term) {
    return IsColumn(term) && term->column == mark;
  };
  Terms terms;
  for (const ExpressionPtr& term : written) {
    std::ranges::copy(Conjuncts(WithoutNullOutcomes(term)), std::back_inserter(terms));
  }
  const auto demand = std::ranges::find_if(terms, [&](const ExpressionPtr& term) {
    return is_mark(term) ||
           (!step.mark_as_in && term->kind == ExpressionKind::kNot && is_mark(term->arguments[0]));
  });
  if (demand == terms.end()) return JoinFilters(*plan).Apply(terms);

  std::vector<ExpressionPtr> columns = AllColumnsOf(plan->schema);
  columns[mark] = MakeConstant(Value::Boolean(is_mark(*demand)));
  step.kind = is_mark(*demand) ? kSemi : kAnti;
  step.mark_as_in = false;
  Terms earlier;
  Terms later;
  for (auto term = terms.begin(); term != terms.end(); ++term) {
    if (term == demand) continue;
    const bool is_earlier = term < demand && later.empty() && SideOf(**term, mark) <= Side::kLeft;
    (is_earlier ? earlier : later).push_back(Substitute(*term, columns));
  }
  const PlanPtr join = MakeJoin(Push(plan->inputs[0], earlier), plan->inputs[1], std::move(step));
  return MergeProjection(JoinFilters(*join).Apply(later), std::move(columns),
                         NamesOf(plan->schema));
}

}  // namespace

PlanPtr PushIntoJoin(const PlanPtr& plan, const Terms& terms) {
  if (std::get<JoinPlan>(plan->step).kind == kMark) return PushIntoMarkJoin(plan, terms);
  return JoinFilters(*plan).Apply(terms);
}

}  // namespace drumlin
