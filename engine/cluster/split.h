// Decides which steps of a plan run on a cluster's workers, from the plan and its statistics alone.
// One thread at a time.
//
// Rows *stream* on the workers from a stored table through filters, projections, unions and joins
// whose right side is broadcast, and on from an aggregation that is exchanged. A *fragment* is a
// step whose rows the client fetches, with all below it.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "planner/optimizer/estimates.h"
#include "planner/plan_builder.h"

namespace drumlin {

// The same plan, in which no step is the input of two. Gives `plan` itself if that is so already.
PlanPtr Unshare(const PlanPtr& plan);

// A guess at what one row takes in a part.
uint64_t GuessRowBytes(const Schema& schema);

// How the partial groups of an aggregation come together.
struct GroupRoute {
  enum class Kind : uint8_t {
    kMerged,           // Finished by the client.
    kValuesExchanged,  // The same, once each DISTINCT value has been sent to one worker.
    kGroupsExchanged,  // Each is sent to one worker, and finished there.
  };

  Kind kind = Kind::kMerged;
  double entries = 0;  // A guess at the groups, DISTINCT values and kept values of the whole input.
};

struct Fragment {
  ColumnList columns;  // Those that the client reads.
  // Whether it reads them for every row. If not, an error in computing one may never be raised.
  bool reads_every_row = true;
  // From the step above, which the client runs all the same.
  uint64_t max_rows = UINT64_MAX;
  const Plan* top_k = nullptr;
};

class Split {
 public:
  // `plan` is unshared. `memory_bytes` is the client's limit.
  Split(PlanPtr plan, uint64_t memory_bytes);

  uint64_t max_broadcast_bytes() const { return max_broadcast_bytes_; }

  // Null unless the step is the top of one.
  const Fragment* FragmentAt(const Plan& plan) const;
  // Of an aggregation within a fragment.
  const GroupRoute& RouteOf(const Plan& plan) const { return routes_.at(&plan); }

  // Decides anew for a fragment, in which the right side of `join` has proved too large.
  void KeepOnClient(const Plan& fragment, const Plan& join);

  // As StepDelegate's.
  std::string PlaceOf(const Plan& plan) const;

 private:
  // Why its rows cannot stream, or "" if they can.
  const std::string& Obstacle(const PlanPtr& plan);
  std::string FindObstacle(const PlanPtr& plan);
  std::string ObstacleOfJoin(const Plan& plan, const JoinPlan& join);
  GroupRoute ChooseRoute(const PlanPtr& plan, const AggregatePlan& aggregate);

  void Place(const PlanPtr& plan, const Fragment& use);
  void PlaceOnWorkers(const PlanPtr& plan);
  std::string PlaceOnWorkersOf(const Plan& plan) const;

  const PlanPtr plan_;
  const uint64_t max_broadcast_bytes_;
  Estimates estimates_;
  std::unordered_set<const Plan*> large_joins_;
  std::unordered_map<const Plan*, std::string> obstacles_;
  std::unordered_map<const Plan*, GroupRoute> routes_;
  std::unordered_map<const Plan*, std::pair<PlanPtr, Fragment>> fragments_;
  // Of each step that the client runs. The others run on the workers.
  std::unordered_map<const Plan*, std::string> reasons_;
};

}  // namespace drumlin
