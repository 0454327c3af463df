// A message's first piece is a JSON object, and the others are the engine's bytes.
// python/drumlin/dask/link.py is the other end.
#include "drumlin/cluster_link.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <new>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "core/error.h"
#include "drumlin/fork.h"
#include "engine/cluster_link/channel.h"

namespace drumlin {
namespace {

using cluster_link::Channel;
using cluster_link::Message;
using Json = nlohmann::json;
using std::chrono::milliseconds;

// Starting workers on a busy machine takes seconds.
constexpr milliseconds kStartPatience{120'000};
// For the calls that cannot be cancelled. After it, they go on with what they have.
constexpr milliseconds kCallPatience{2000};
// Another thread may have received what this one waits for.
constexpr milliseconds kWaitStep{10};
// Wanted tasks whose parts are asked for before they are taken, to hide the round trips.
constexpr size_t kFetchedAhead = 16;

// What the other end has sent for one task.
struct Outcome {
  std::vector<std::string> parts;
  std::exception_ptr error;
};

Error ToError(const Json& head, const Message& rest) {
  const int kind = head.at("kind");
  const bool is_known = kind >= static_cast<int>(ErrorKind::kInternal) && kind <= UINT8_MAX;
  std::optional<size_t> position;
  if (!head.at("position").is_null()) position = head.at("position").get<size_t>();
  return {is_known ? static_cast<ErrorKind>(kind) : ErrorKind::kInternal, rest.at(0), position};
}

Json Describe(const ClusterTask& task) {
  Json inputs = Json::array();
  for (const ClusterTask::Input& input : task.inputs) {
    inputs.push_back(Json::array({input.task, input.part}));
  }
  return {{"label", task.label},
          {"inputs", std::move(inputs)},
          {"parts", task.parts},
          {"worker", task.preferred_worker},
          {"wanted", task.wanted}};
}

// Whichever thread waits moves the messages of all.
class Link final : public Cluster, public std::enable_shared_from_this<Link> {
 public:
  explicit Link(int socket) : channel_(socket) {
    std::unique_lock lock(mutex_);
    if (!Await(lock, kStartPatience, [&] { return lists_received_ > 0; })) {
      Fail(ErrorKind::kIo, "the cluster was not ready within {} s", kStartPatience.count() / 1000);
    }
  }

  std::vector<ClusterWorker> Workers() override {
    std::unique_lock lock = Lock();
    Send({{"op", "workers"}});
    const uint64_t request = ++lists_requested_;
    Await(lock, kCallPatience, [&] { return lists_received_ >= request; });
    return workers_;
  }

  std::unique_ptr<ClusterJob> Submit(std::vector<ClusterTask> tasks) override;

  std::optional<std::vector<std::string>> Take(uint64_t job, size_t task, int timeout_ms) {
    std::unique_lock lock = Lock();
    JobState& state = jobs_.at(job);
    Fetch(job, state, task);
    const auto has_come = [&] { return state.outcomes.contains(task); };
    if (!Await(lock, milliseconds(timeout_ms), has_come)) return std::nullopt;
    if (const auto error = state.outcomes[task].error) std::rethrow_exception(error);
    state.untaken.erase(task);
    return std::move(state.outcomes.extract(task).mapped().parts);
  }

  void Drop(uint64_t job) noexcept {
    try {
      const std::unique_lock lock = Lock();
      jobs_.erase(job);
      Send({{"op", "drop"}, {"job", job}});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a lost link has no jobs.
    }
  }

 private:
  struct JobState {
    std::set<size_t> untaken;  // Of the wanted tasks.
    std::set<size_t> fetched;
    std::map<size_t, Outcome> outcomes;
  };

  std::unique_lock<std::mutex> Lock() {
    ThrowIfForkedChild();
    return std::unique_lock(mutex_);
  }

  void Send(const Json& head, Message rest = {}) {
    if (lost_) std::rethrow_exception(lost_);
    rest.insert(rest.begin(), head.dump(-1, ' ', false, Json::error_handler_t::replace));
    try {
      channel_.Send(std::move(rest));
    } catch (...) {
      Move();  // The other end may have said why it closed.
      if (!lost_) lost_ = std::current_exception();
      std::rethrow_exception(lost_);
    }
  }

  void Fetch(uint64_t job, JobState& state, size_t task) {
    auto next = state.untaken.find(task);
    Invariant(next != state.untaken.end(), "a task that is taken is wanted, and taken once");
    std::vector<size_t> tasks;
    for (size_t ahead = 0; ahead <= kFetchedAhead && next != state.untaken.end(); ++ahead, ++next) {
      if (state.fetched.insert(*next).second) tasks.push_back(*next);
    }
    if (!tasks.empty()) Send({{"op", "fetch"}, {"job", job}, {"tasks", tasks}});
  }

  // Whether `is_done` came to hold within the time.
  bool Await(std::unique_lock<std::mutex>& lock, milliseconds patience,
             const std::function<bool()>& is_done) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (true) {
      Move();
      if (is_done()) return true;
      if (lost_) std::rethrow_exception(lost_);
      const auto left =
          std::chrono::ceil<milliseconds>(deadline - std::chrono::steady_clock::now());
      if (left <= milliseconds::zero()) return false;
      const bool to_send = channel_.has_unsent();
      lock.unlock();
      channel_.Wait(to_send, std::min(left, kWaitStep));
      lock.lock();
    }
  }

  void Move() {
    if (lost_) return;
    try {
      while (std::optional<Message> message = channel_.Receive()) Accept(std::move(*message));
      channel_.Flush();
    } catch (const Error&) {
      lost_ = std::current_exception();
    } catch (const std::bad_alloc&) {
      lost_ = std::current_exception();
    } catch (const std::exception& error) {
      lost_ = std::make_exception_ptr(Error(
          ErrorKind::kIo, std::string("the cluster sent a malformed message: ") + error.what()));
    }
  }

  void Accept(Message message) {
    const Json head = Json::parse(message.at(0));
    message.erase(message.begin());
    const std::string op = head.at("op");
    if (op == "lost") throw ToError(head, message);
    if (op == "workers") {
      workers_.clear();
      for (const Json& worker : head.at("workers")) {
        workers_.push_back({worker.at("address"), worker.at("name"), worker.at("threads")});
      }
      ++lists_received_;
      return;
    }
    const auto job = jobs_.find(head.at("job"));
    if (job == jobs_.end()) return;  // It has been dropped meanwhile.
    Outcome& outcome = job->second.outcomes[head.at("task")];
    if (op == "parts") {
      outcome.parts = std::move(message);
    } else {
      outcome.error = std::make_exception_ptr(ToError(head, message));
    }
  }

  std::mutex mutex_;
  Channel channel_;
  std::exception_ptr lost_;
  std::vector<ClusterWorker> workers_;
  uint64_t lists_requested_ = 1;  // The first comes unasked, and says that the cluster is ready.
  uint64_t lists_received_ = 0;
  std::map<uint64_t, JobState> jobs_;
  uint64_t last_job_ = 0;
};

class LinkedJob final : public ClusterJob {
 public:
  LinkedJob(std::shared_ptr<Link> link, uint64_t id) : link_(std::move(link)), id_(id) {}
  ~LinkedJob() override { link_->Drop(id_); }

  std::optional<std::vector<std::string>> Take(size_t task, int timeout_ms) override {
    return link_->Take(id_, task, timeout_ms);
  }

 private:
  std::shared_ptr<Link> link_;
  uint64_t id_;
};

std::unique_ptr<ClusterJob> Link::Submit(std::vector<ClusterTask> tasks) {
  JobState state;
  Json described = Json::array();
  Message works;
  for (ClusterTask& task : tasks) {
    if (task.wanted) state.untaken.insert(works.size());
    described.push_back(Describe(task));
    works.push_back(std::move(task.work));
  }
  std::unique_ptr<ClusterJob> job;  // Before the lock, which its destructor takes.
  std::unique_lock lock = Lock();
  const uint64_t id = ++last_job_;
  job = std::make_unique<LinkedJob>(shared_from_this(), id);
  jobs_[id] = std::move(state);
  Send({{"op", "submit"}, {"job", id}, {"tasks", std::move(described)}}, std::move(works));
  Await(lock, kCallPatience, [&] { return !channel_.has_unsent(); });
  return job;
}

}  // namespace

std::shared_ptr<Cluster> LinkToCluster(int socket) {
  ThrowIfForkedChild();
  return std::make_shared<Link>(socket);
}

}  // namespace drumlin
