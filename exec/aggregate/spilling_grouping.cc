// Watches the memory of another grouping, and moves its groups to disk when it takes too much.
#include <atomic>

#include "core/heap.h"
#include "exec/aggregate/spilled_groups.h"
#include "exec/spill/holding.h"

namespace drumlin {
namespace {

class SpillingGrouping final : public Grouping {
 public:
  SpillingGrouping(const GroupingSetup& setup, const GroupingMaker& make)
      : setup_(setup),
        meter_(*setup.options.memory),
        metered_options_(setup.options),
        gates_(setup.options.threads) {
    metered_options_.memory = &meter_;
    in_memory_ = make({setup.keys, setup.states, metered_options_});
  }

  bool WantsCompact(size_t count, size_t rows) const override {
    bool wanted = true;
    TryInMemory([&] { wanted = in_memory_->WantsCompact(count, rows); });
    return wanted;
  }

  void Add(const KeyedRows& rows) override {
    AddBy(rows, [&] { in_memory_->Add(rows); });
  }
  void AddSorted(const KeyedRows& rows, const GroupConsumer& consume) override {
    AddBy(rows, [&] { in_memory_->AddSorted(rows, consume); });
  }

  uint64_t* OnlyGroup() override { return in_memory_->OnlyGroup(); }

  size_t Finish() override { return spilled_ ? spilled_->Finish() : in_memory_->Finish(); }
  void Read(size_t morsel, const GroupConsumer& consume) override {
    spilled_ ? spilled_->Read(morsel, consume) : in_memory_->Read(morsel, consume);
  }
  std::optional<size_t> NextStage() override {
    return spilled_ ? spilled_->NextStage() : std::nullopt;
  }

  std::string Describe() const override {
    if (!spilled_) return in_memory_->Describe();
    return first_method_ + (first_method_.empty() ? "" : ", then ") + spilled_->Describe();
  }

 private:
  // A thread holds its own while it uses `in_memory_`, so no cache line passes between threads.
  struct alignas(64) Gate {
    std::mutex mutex;
  };

  template <typename Use>
  bool TryInMemory(Use use) const {
    const std::scoped_lock lock(gates_.at(CurrentWorker()).mutex);
    if (spilling_) return false;
    use();
    return true;
  }

  template <typename Use>
  void AddBy(const KeyedRows& rows, Use add_in_memory) {
    if (!TryInMemory(add_in_memory)) {
      spilled_->Add(rows);
    } else if (HoldsTooMuch()) {
      StartSpilling();
    }
  }

  // What it leaves free is for the steps around it and for other statements.
  bool HoldsTooMuch() const {
    const size_t held = meter_.held_bytes();
    return held > GuaranteedBytes(setup_.options) && held > setup_.options.memory->free_bytes();
  }

  // The first thread to come moves the groups, while the others go on with new rows.
  void StartSpilling() {
    if (claimed_.exchange(true)) return;
    spilled_ = std::make_unique<SpilledGroups>(setup_);
    spilling_ = true;
    for (Gate& gate : gates_) const std::scoped_lock passed(gate.mutex);
    first_method_ = in_memory_->Describe();
    spilled_->Drain(*in_memory_);
    in_memory_.reset();
    ReturnFreedMemory();
  }

  GroupingSetup setup_;
  MemoryMeter meter_;
  ExecutionOptions metered_options_;
  mutable std::vector<Gate> gates_;
  std::unique_ptr<Grouping> in_memory_;
  std::atomic<bool> claimed_ = false;
  std::atomic<bool> spilling_ = false;
  std::unique_ptr<SpilledGroups> spilled_;
  std::string first_method_;
};

}  // namespace

std::unique_ptr<Grouping> NewSpillingGrouping(const GroupingSetup& setup,
                                              const GroupingMaker& make) {
  return std::make_unique<SpillingGrouping>(setup, make);
}

}  // namespace drumlin
