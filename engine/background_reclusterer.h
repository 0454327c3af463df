// Reclusters the keyed tables of an open database on a thread of its own, while any session wants
// that. It never fails: errors go to the recluster log. Safe from any thread. In a child of fork(),
// it does nothing.
#pragma once

#include <memory>

namespace drumlin {

class Engine;
class Warehouse;

class BackgroundReclusterer {
 public:
  // While one lives, no pass runs, so that the machine is quiet for a measurement. Making one stops
  // the running pass, and waits for that.
  class Pause {
   public:
    explicit Pause(BackgroundReclusterer& background);
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

   private:
    BackgroundReclusterer& background_;
  };

  // Starts no thread yet.
  explicit BackgroundReclusterer(Engine& engine);
  // Stops the running pass, whose commits so far stand.
  ~BackgroundReclusterer();

  // Call it after each statement of a session, which may have committed, and when the session ends.
  // `warehouse` is null unless the session wants reclustering. Passes run on the one that was given
  // last, unless it is suspended.
  void Update(const void* session, const std::shared_ptr<Warehouse>& warehouse) noexcept;

  // Returns once it has dealt with every Update so far, or is paused or unwanted.
  void AwaitIdle();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace drumlin
