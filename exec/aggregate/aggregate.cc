// GROUP BY, DISTINCT and aggregates: chooses how to group from statistics, and runs the steps.
#include "exec/aggregate/aggregate.h"

#include <algorithm>

#include "exec/aggregate/feeders.h"
#include "exec/aggregate/partial_groups.h"
#include "exec/offload/offloaded_steps.h"
#include "exec/scan/scan.h"

namespace drumlin {
namespace {

// A sorted key with no more values than this is still quickest in an array.
constexpr UInt128 kMaxSortedDenseKeys = 4096;
// Groups that cannot take more than this for each thread are not watched for a need to spill.
constexpr size_t kMaxUnwatchedBytes = size_t{32} << 10;

bool StaysSmall(const GroupingSetup& setup) {
  const size_t group_bytes = std::max<size_t>(setup.states.words, 1) * sizeof(uint64_t);
  return setup.keys.domain_size() * group_bytes <= kMaxUnwatchedBytes && !setup.states.UsesArena();
}

class Aggregate final : public Operator {
 public:
  Aggregate(const AggregatePlan& step, const Plan& plan, const ExecutionOptions& options,
            Inputs inputs, PartialSource partial_source = {})
      : Operator(plan, options, std::move(inputs)),
        step_(step),
        partial_source_(std::move(partial_source)),
        feeders_(options.threads),
        blocks_(options.threads) {}

  // Over a sorted key, most groups flow out during the input's own stages.
  std::optional<size_t> NextStage() override {
    if (finished_) return NextStageOfGroups();
    if (!layout_) Prepare();
    if (sorted_) {
      if (const std::optional<size_t> morsels = input().NextStage()) return morsels;
    } else if (partial_source_) {
      AddPartials();
    } else {
      input().ReadAll([this](size_t morsel) { AddMorsel(morsel, {}); });
    }
    for (size_t i = 0; i < distinct_groups_.size(); ++i) EndDistinctGroups(i);
    finished_ = true;
    return groups_->Finish();
  }

  void WantOnly(const WantedRows& wanted) { wanted_ = wanted; }

  void GivePartials(const PartialTaker& take) {
    Prepare();
    const CommonPartials& common = common_.emplace(step_, *layout_, options(), take);
    const GroupConsumer write = [&](const GroupRows& groups) { common.Write(0, groups); };
    ReadAll([&](size_t morsel) {
      CheckNotCancelled(options());
      ReadGroups(morsel, write);
    });
  }

  void GiveStatistics(const PartialTaker& take) {
    Prepare();
    const CommonPartials common(step_, *layout_, options(), take);
    for (size_t morsel = 0, count = groups_->Finish(); morsel < count; ++morsel) {
      groups_->Read(morsel, [&](const GroupRows& groups) { common.Write(0, groups); });
    }
  }

  // The rows that a device grouped passed through the steps below, which are projections and a
  // scan.
  void AddTo(QueryProfile& profile) const override {
    const size_t own = profile.steps.size();
    Operator::AddTo(profile);
    if (placer_ == nullptr) return;
    for (StepProfile& below : std::span(profile.steps).subspan(own + 1)) {
      below.rows += placer_->rows_kept();
    }
  }

 private:
  // After the last, their memory is free for the steps above.
  std::optional<size_t> NextStageOfGroups() {
    if (groups_ == nullptr) return std::nullopt;
    const std::optional<size_t> morsels = groups_->NextStage();
    if (!morsels) method_ = std::exchange(groups_, nullptr)->Describe();
    return morsels;
  }

  void Prepare() {
    Operator* source = options().pruning && !partial_source_ ? &input() : nullptr;
    Scan* scan = source != nullptr ? source->AsScan() : nullptr;
    layout_.emplace(step_, source);
    const uint64_t max_rows = source != nullptr ? source->MaxRows().rows : RowBound::kGuess;
    const GroupingMaker in_memory = [&](const GroupingSetup& setup) {
      // An array knows its groups by their counts, and a partial group may have only values.
      const bool hashes = sorted_ || (partial_source_ && !setup.keys.fields().empty());
      std::unique_ptr<Grouping> dense = hashes ? nullptr : NewDenseGrouping(setup, max_rows);
      return dense != nullptr ? std::move(dense) : NewHashedGrouping(setup);
    };
    const auto choose = [&](const KeyLayout& keys, const StateLayout& states) {
      const GroupingSetup setup{keys, states, options()};
      return options().spill == nullptr || StaysSmall(setup)
                 ? in_memory(setup)
                 : NewSpillingGrouping(setup, in_memory);
    };
    const bool one_pass = scan != nullptr && layout_->distincts.empty();
    sorted_ = one_pass && step_.keys.size() == 1 &&
              step_.keys[0]->kind == ExpressionKind::kColumn &&
              layout_->keys.domain_size() > kMaxSortedDenseKeys &&
              scan->IsSortedBy(step_.keys[0]->column);
    groups_ = choose(layout_->keys, layout_->states);
    for (const DistinctFeed& distinct : layout_->distincts) {
      distinct_groups_.push_back(choose(distinct.keys, no_states_));
    }
    only_counts_rows_ =
        step_.keys.empty() && layout_->distincts.empty() && layout_->states.words == 1;
    if (one_pass && step_.keys.empty()) AddStatistics(*scan);
    if (options().offload != nullptr && !partial_source_) OfferToDevice();
  }

  void OfferToDevice() {
    const PartialForm form({layout_->keys, layout_->states, options()});
    placer_ =
        OffloadGroups(plan(), input(), *layout_, wanted_,
                      [this, form](const Batch& partials) { form.AddTo(*groups_, partials); });
  }

  void AddStatistics(Scan& scan) {
    const std::vector<Feed::Input>& inputs = layout_->direct.inputs;
    for (const Feed::Input& input : inputs) {
      if (input.value != nullptr && input.value->kind != ExpressionKind::kColumn) return;
    }
    uint64_t* states = groups_->OnlyGroup();
    std::vector<ColumnStatistics> statistics(inputs.size());
    scan.AnswerFromStatistics([&](size_t partition) {
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (inputs[i].value)
          statistics[i] = scan.table().Statistics(partition, inputs[i].value->column);
        if (!inputs[i].part.accumulator->CanUse(statistics[i])) return false;
      }
      const uint64_t rows = scan.table().zones().row_counts[partition];
      for (size_t i = 0; i < inputs.size(); ++i) {
        const StateLayout::Part& part = inputs[i].part;
        part.accumulator->AddStatistics(statistics[i], rows, states + part.offset,
                                        statistics_arena_);
      }
      return true;
    });
  }

  void AddMorsel(size_t morsel, const GroupConsumer& consume_sorted) {
    if (only_counts_rows_) {
      const uint64_t rows = input().ReadCount(morsel);
      *groups_->OnlyGroup() += rows;
      return;
    }
    RowFeeder& feeder = feeders_.Get(step_, *layout_);
    const bool direct = distinct_groups_.empty() || !layout_->direct.inputs.empty();
    input().Read(morsel, [&](Block& block) {
      if (!distinct_groups_.empty() || groups_->WantsCompact(block.count(), block.rows())) {
        block.Compact();
      }
      feeder.Reset(block);
      if (sorted_) {
        groups_->AddSorted(feeder.Direct(), consume_sorted);
      } else if (direct) {
        groups_->Add(feeder.Direct());
      }
      for (size_t i = 0; i < distinct_groups_.size(); ++i)
        distinct_groups_[i]->Add(feeder.Distinct(i));
    });
  }

  void AddPartials() {
    std::vector<PartialForm> forms{PartialForm({layout_->keys, layout_->states, options()})};
    for (const DistinctFeed& distinct : layout_->distincts) {
      forms.emplace_back(GroupingSetup{distinct.keys, no_states_, options()});
    }
    partial_source_([&](size_t list, const Batch& partials) {
      CheckNotCancelled(options());
      forms[list].AddTo(list == 0 ? *groups_ : *distinct_groups_[list - 1], partials);
    });
  }

  // Whoever has seen only some of the rows cannot yet count their distinct values.
  void EndDistinctGroups(size_t index) {
    const bool passes_on = common_ && !partial_source_;
    Grouping& distinct = *distinct_groups_[index];
    PerWorker<DistinctFeeder> feeders(options().threads);
    for (std::optional<size_t> morsels = distinct.Finish(); morsels;
         morsels = distinct.NextStage()) {
      ParallelFor(*morsels, [&](size_t morsel) {
        CheckNotCancelled(options());
        DistinctFeeder& feeder = feeders.Get(*layout_, layout_->distincts[index]);
        distinct.Read(morsel, [&](const GroupRows& groups) {
          passes_on ? common_->Write(1 + index, groups) : feeder.Feed(groups, *groups_);
        });
      });
    }
    distinct_methods_.push_back(std::exchange(distinct_groups_[index], nullptr)->Describe());
  }

  void Produce(size_t morsel, const Consumer& consume) override {
    GroupBlock& block = blocks_.Get(step_, *layout_);
    ReadGroups(morsel, [&](const GroupRows& groups) {
      block.MoveTo(groups);
      consume(block);
    });
  }

  void ReadGroups(size_t morsel, const GroupConsumer& hand_on) {
    if (finished_) {
      groups_->Read(morsel, hand_on);
    } else {
      AddMorsel(morsel, hand_on);
    }
  }

  std::string Method() const override {
    std::string method = groups_ != nullptr ? groups_->Describe() : method_;
    for (size_t i = 0; i < distinct_groups_.size(); ++i) {
      method += method.empty() ? "DISTINCT by " : "; DISTINCT by ";
      method += distinct_groups_[i] ? distinct_groups_[i]->Describe() : distinct_methods_[i];
    }
    const std::string on_device = placer_ != nullptr ? placer_->Method() : "";
    return on_device + (on_device.empty() || method.empty() ? "" : "; ") + method;
  }

  const AggregatePlan& step_;
  const PartialSource partial_source_;  // If there is one, it takes the place of the input.
  std::optional<AggregateLayout> layout_;
  std::optional<CommonPartials> common_;  // Where the groups leave unfinished.
  StateLayout no_states_;
  bool sorted_ = false;
  bool only_counts_rows_ = false;
  bool finished_ = false;
  Arena statistics_arena_;
  std::unique_ptr<Grouping> groups_;
  std::vector<std::unique_ptr<Grouping>> distinct_groups_;
  // Of those groupings that have been read and dropped.
  std::string method_;
  std::vector<std::string> distinct_methods_;
  PerWorker<RowFeeder> feeders_;
  PerWorker<GroupBlock> blocks_;
  std::optional<WantedRows> wanted_;
  std::unique_ptr<DevicePlacer> placer_;
};

}  // namespace

void OfferTopGroups(Operator& step, const SortKey& key, uint64_t count) {
  if (auto* aggregate = dynamic_cast<Aggregate*>(&step)) aggregate->WantOnly({key, count});
}

void TakePartials(Operator& aggregation, const PartialTaker& take) {
  dynamic_cast<Aggregate&>(aggregation).GivePartials(take);
}

void TakeStatistics(Operator& aggregation, const PartialTaker& take) {
  dynamic_cast<Aggregate&>(aggregation).GiveStatistics(take);
}

OperatorPtr NewMergingAggregation(const Plan& plan, const ExecutionOptions& options,
                                  PartialSource source) {
  return std::make_unique<Aggregate>(std::get<AggregatePlan>(plan.step), plan, options, Inputs(),
                                     std::move(source));
}

OperatorPtr NewOperator(const AggregatePlan& step, const Plan& plan,
                        const ExecutionOptions& options, Inputs&& inputs) {
  return std::make_unique<Aggregate>(step, plan, options, std::move(inputs));
}

}  // namespace drumlin
