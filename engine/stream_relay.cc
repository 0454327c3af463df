#include "engine/stream_relay.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <system_error>
#include <utility>

#include "core/error.h"

namespace drumlin {
namespace {

// Waking another thread costs more than a small batch does, so the producer is read ahead for this
// long. That bounds the memory too: it cannot fill much in the time.
constexpr std::chrono::microseconds kReadAhead{200};

// Work for one thread, from any other.
class Errands {
 public:
  using Errand = std::function<void()>;

  void Post(Errand errand) {
    std::list<Errand> one;
    one.push_back(std::move(errand));
    Post(one);
  }

  // Allocates nothing, and so suits a release callback.
  void Post(std::list<Errand>& errands) noexcept {
    const std::scoped_lock lock(mutex_);
    waiting_.splice(waiting_.end(), errands);
    changed_.notify_one();
  }

  // Waits for `call` to have run, and passes on what it throws.
  int Await(std::function<int()> call) {
    auto task = std::make_shared<std::packaged_task<int()>>(std::move(call));
    std::future<int> outcome = task->get_future();
    Post([task = std::move(task)] { (*task)(); });
    return outcome.get();
  }

  void Close() noexcept {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    changed_.notify_one();
  }

  void RunUntilClosed() {
    while (true) {
      std::list<Errand> taken;
      {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return closed_ || !waiting_.empty(); });
        if (waiting_.empty()) return;
        taken.swap(waiting_);
      }
      for (const Errand& errand : taken) errand();
    }
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Errand> waiting_;
  bool closed_ = false;
};

// A schema or an array of the producer's, which is released with this.
template <typename Struct>
struct Loan {
  explicit Loan(Errands& its_errands) : errands(its_errands) {
    ending.emplace_back([this] { delete this; });
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    if (lent.release != nullptr) lent.release(&lent);
  }

  // Makes `out` a copy whose release sends the loan home.
  static void Lend(std::unique_ptr<Loan> loan, Struct* out) {
    *out = loan->lent;
    if (out->release == nullptr) return;
    out->private_data = loan.release();
    out->release = [](Struct* copy) {
      copy->release = nullptr;
      auto* returned = static_cast<Loan*>(copy->private_data);
      returned->errands.Post(returned->ending);
    };
  }

  Errands& errands;
  Struct lent{};
  std::list<Errands::Errand> ending;
};

class Relay {
 public:
  explicit Relay(ArrowArrayStream& source) : source_(source) {}

  Errands& errands() { return errands_; }

  ArrowArrayStream MakeStream() {
    return {.get_schema = [](ArrowArrayStream* s, ArrowSchema* out) { return Of(s).Schema(out); },
            .get_next = [](ArrowArrayStream* s, ArrowArray* out) { return Of(s).Next(out); },
            .get_last_error = [](ArrowArrayStream* s) { return Of(s).error_.c_str(); },
            .release = [](ArrowArrayStream* s) { s->release = nullptr; },
            .private_data = this};
  }

 private:
  static Relay& Of(ArrowArrayStream* stream) { return *static_cast<Relay*>(stream->private_data); }

  int Schema(ArrowSchema* out) {
    return errands_.Await([&] {
      if (auto loan = Borrow(source_.get_schema)) Loan<ArrowSchema>::Lend(std::move(loan), out);
      return error_code_;
    });
  }

  int Next(ArrowArray* out) {
    if (ahead_.empty() && !ended_) errands_.Await([this] { return ReadAhead(); });
    *out = {};
    if (ahead_.empty()) return error_code_;
    Loan<ArrowArray>::Lend(std::move(ahead_.front()), out);
    ahead_.pop_front();
    return 0;
  }

  int ReadAhead() {
    const auto until = std::chrono::steady_clock::now() + kReadAhead;
    do {
      auto loan = Borrow(source_.get_next);
      ended_ = loan == nullptr || loan->lent.release == nullptr;
      if (!ended_) ahead_.push_back(std::move(loan));
    } while (!ended_ && std::chrono::steady_clock::now() < until);
    return error_code_;
  }

  // Null if the producer fails.
  template <typename Struct>
  std::unique_ptr<Loan<Struct>> Borrow(int (*get)(ArrowArrayStream*, Struct*)) {
    auto loan = std::make_unique<Loan<Struct>>(errands_);
    error_code_ = get(&source_, &loan->lent);
    if (error_code_ == 0) return loan;
    // A failed call hands nothing over, whatever it has written.
    loan->lent.release = nullptr;
    const char* message = source_.get_last_error ? source_.get_last_error(&source_) : nullptr;
    error_ = message != nullptr ? message : "";
    return nullptr;
  }

  ArrowArrayStream& source_;
  Errands errands_;
  // The producer's thread touches these only while the consumer waits for it, and at the end.
  std::deque<std::unique_ptr<Loan<ArrowArray>>> ahead_;
  bool ended_ = false;
  int error_code_ = 0;
  std::string error_;
};

}  // namespace

void RelayStream(ArrowArrayStream& source, const std::function<void(ArrowArrayStream*)>& consume) {
  if (source.get_schema == nullptr || source.get_next == nullptr) {
    Fail(ErrorKind::kUsage, "the Arrow stream lacks its get_schema or get_next callback");
  }
  Relay relay(source);
  const auto run = [&] {
    const auto close = [](Errands* errands) { errands->Close(); };
    const std::unique_ptr<Errands, decltype(close)> closing(&relay.errands(), close);
    ArrowArrayStream stream = relay.MakeStream();
    consume(&stream);
  };
  std::future<void> consumed;
  try {
    consumed = std::async(std::launch::async, run);
  } catch (const std::system_error& error) {
    Fail(ErrorKind::kIo, "cannot start a thread for the load: {}", error.what());
  }
  relay.errands().RunUntilClosed();
  consumed.get();
}

}  // namespace drumlin
