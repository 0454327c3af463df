// A cluster within the test's process, which can misbehave in every way that a real one may. It
// runs a task when the client first needs it. Safe from any thread.
#pragma once

#include <algorithm>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <random>
#include <utility>

#include "drumlin/cluster.h"
#include "drumlin/error.h"

namespace drumlin {

struct TestClusterOptions {
  size_t workers = 3;
  WorkerOptions worker = {.threads = 1, .memory_limit_bytes = 256 << 20};
  bool twice = false;      // Runs each task on two workers, and takes each part from either run.
  bool shuffled = false;   // Runs all of a job's tasks at the first Take, in a random order.
  bool misplaced = false;  // Never runs a task on its preferred worker, if there is another.
  // Called before each run. It may change the task, or throw.
  std::function<void(ClusterTask&)> before_run;
};

class TestCluster final : public Cluster {
 public:
  explicit TestCluster(TestClusterOptions options = {}) : options_(std::move(options)) {
    Resize(options_.workers);
  }

  // Only between statements. Those that stay keep their caches.
  void Resize(size_t count) {
    while (workers_.size() < count) {
      WorkerOptions options = options_.worker;
      options.address = AddressOf(workers_.size());
      workers_.push_back(std::make_unique<Worker>(options));
    }
    workers_.resize(count);
  }

  // Every task that has been submitted since the last call.
  std::vector<ClusterTask> TakeSubmitted() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(submitted_, {});
  }

  std::vector<ClusterWorker> Workers() override {
    std::vector<ClusterWorker> listed;
    listed.reserve(workers_.size());
    for (size_t i = 0; i < workers_.size(); ++i) {
      listed.push_back({AddressOf(i), std::to_string(i), options_.worker.threads});
    }
    return listed;
  }

  std::unique_ptr<ClusterJob> Submit(std::vector<ClusterTask> tasks) override {
    const std::scoped_lock lock(mutex_);
    submitted_.insert(submitted_.end(), tasks.begin(), tasks.end());
    return std::make_unique<LazyJob>(*this, std::move(tasks));
  }

 private:
  using Parts = std::vector<std::string>;

  class LazyJob final : public ClusterJob {
   public:
    LazyJob(TestCluster& cluster, std::vector<ClusterTask> tasks)
        : cluster_(cluster), tasks_(std::move(tasks)) {}

    std::optional<Parts> Take(size_t task, int /*timeout_ms*/) override {
      if (!std::exchange(tasks_.at(task).wanted, false)) {
        throw Error(ErrorKind::kInternal, "took a task twice, or one that is not wanted");
      }
      if (cluster_.options_.shuffled && outcomes_.empty()) {
        std::vector<size_t> order(tasks_.size());
        for (size_t i = 0; i < order.size(); ++i) order[i] = i;
        std::ranges::shuffle(order, random_);
        for (const size_t next : order) OutcomeOf(next);
      }
      return OutcomeOf(task).get();
    }

   private:
    // On a thread of its own, as the caller is within the client's arena.
    const std::shared_future<Parts>& OutcomeOf(size_t task) {
      if (!outcomes_.contains(task)) {
        std::shared_future<Parts> outcome =
            std::async(std::launch::async, [&] { return Run(tasks_[task]); });
        outcome.wait();
        outcomes_[task] = std::move(outcome);
      }
      return outcomes_[task];
    }

    Parts Run(ClusterTask task) {
      std::vector<std::string_view> inputs;
      inputs.reserve(task.inputs.size());
      for (const ClusterTask::Input& input : task.inputs) {
        inputs.push_back(OutcomeOf(input.task).get().at(input.part));
      }
      const TestClusterOptions& options = cluster_.options_;
      if (options.before_run) options.before_run(task);
      const size_t count = cluster_.workers_.size();
      size_t worker = random_() % count;
      for (size_t i = 0; i < count; ++i) {
        if (AddressOf(i) == task.preferred_worker) worker = options.misplaced ? i + 1 : i;
      }
      Parts parts = cluster_.workers_[worker % count]->Run(task.work, inputs);
      if (options.twice) {
        Parts again = cluster_.workers_[(worker + 1) % count]->Run(task.work, inputs);
        for (size_t i = 0; i < parts.size(); ++i) {
          if (random_() % 2 == 0) parts[i] = std::move(again.at(i));
        }
      }
      return parts;
    }

    TestCluster& cluster_;
    std::vector<ClusterTask> tasks_;
    std::map<size_t, std::shared_future<Parts>> outcomes_;
    std::mt19937 random_{static_cast<uint32_t>(tasks_.size())};
  };

  static std::string AddressOf(size_t worker) { return "test://" + std::to_string(worker); }

  const TestClusterOptions options_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::mutex mutex_;
  std::vector<ClusterTask> submitted_;
};

}  // namespace drumlin
