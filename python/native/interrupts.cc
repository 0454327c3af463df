#include "python/native/interrupts.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <future>
#include <mutex>
#include <system_error>
#include <thread>
#include <tuple>
#include <utility>

#include "drumlin/error.h"
#include "python/native/interpreter.h"

namespace drumlin::python {
namespace {

// How often a cancellation is repeated: one that comes before its statement has begun is lost.
constexpr int kRepeatMs = 10;

// Of Python's _signal module, which unlike `signal` makes no enum of each answer. Never freed.
nb::handle get_handler, default_handler, set_wakeup_fd;

// Python writes each signal's number to its wakeup file, also for _thread.interrupt_main(). While
// the main thread works, that file is a pipe to this thread.
class Listener {
 public:
  Listener() {
    if (pipe2(pipe_.data(), O_NONBLOCK | O_CLOEXEC) != 0) {
      throw Error(ErrorKind::kIo,
                  "cannot listen for Ctrl-C: " + std::generic_category().message(errno));
    }
    thread_ = std::thread([this] { Listen(); });
  }

  ~Listener() {
    close(pipe_[1]);
    thread_.join();
    close(pipe_[0]);
  }

  bool armed() const { return cancel_ != nullptr; }

  // False if Python takes another thread for its main one, as it can when it is embedded.
  bool Arm(const std::function<void()>& cancel) {
    const std::scoped_lock lock(mutex_);
    cancel_ = &cancel;  // First, since the next call lets other threads run, and one may fork.
    try {
      previous_fd_ = nb::cast<int>(set_wakeup_fd(pipe_[1]));
    } catch (const nb::python_error&) {
      cancel_ = nullptr;
    }
    return armed();
  }

  // Gives whether there was a Ctrl-C.
  bool Disarm() {
    try {
      set_wakeup_fd(previous_fd_);
    } catch (const nb::python_error&) {
      set_wakeup_fd(-1);  // Its owner had closed it.
    }
    const std::scoped_lock lock(mutex_);
    Drain();
    cancel_ = nullptr;
    previous_fd_ = -1;
    return std::exchange(interrupted_, false);
  }

 private:
  void Listen() {
    pollfd input{.fd = pipe_[0], .events = POLLIN};
    int timeout_ms = -1;
    while ((input.revents & (POLLHUP | POLLNVAL)) == 0) {
      poll(&input, 1, timeout_ms);
      const std::scoped_lock lock(mutex_);
      Drain();
      if (interrupted_) (*cancel_)();
      timeout_ms = interrupted_ ? kRepeatMs : -1;
    }
  }

  // An event loop learns of signals by its own wakeup file, so each is passed on.
  void Drain() {
    uint8_t number = 0;
    while (read(pipe_[0], &number, 1) == 1) {
      interrupted_ |= number == SIGINT && armed();
      if (previous_fd_ >= 0) std::ignore = write(previous_fd_, &number, 1);
    }
  }

  std::array<int, 2> pipe_{};
  std::mutex mutex_;
  const std::function<void()>* cancel_ = nullptr;
  int previous_fd_ = -1;
  bool interrupted_ = false;
  std::thread thread_;
};

// Guarded by the GIL. A forked child has no such thread to join, and only forgets it.
Listener* listener = nullptr;

// Python's own handler always raises, so work can stop before it has run.
void RunListening(const std::function<void()>& work, const std::function<void()>& cancel) {
  if (listener == nullptr) listener = new Listener;
  Listener& own = *listener;
  if (own.armed() || !own.Arm(cancel)) return Unlocked(work);
  try {
    CheckSignals();
    Unlocked(work);
  } catch (const nb::python_error&) {
    own.Disarm();
    throw;
  } catch (...) {
    if (!own.Disarm()) throw;
    CheckSignals();
    // The handler has run already, in a callback or a source whose exception became this error.
    PyErr_SetNone(PyExc_KeyboardInterrupt);
    throw nb::python_error();
  }
  own.Disarm();
}

// Work on a thread of its own, which can ask the thread that started it to run errands.
class Aside {
 public:
  explicit Aside(const std::function<void()>& work)
      : work_(std::cref(work)), thread_([this] {
          current = this;
          work_();
          Post([this] { ended_ = true; });
        }) {}
  ~Aside() {
    Unlocked([this] { thread_.join(); });
  }

  void Ask(const std::function<void()>& errand) {
    std::packaged_task<void()> task(std::cref(errand));
    std::future<void> done = task.get_future();
    Post([&] { errand_ = std::move(task); });
    done.get();
  }

  // Waits a little, or runs one errand. Gives whether the work has ended.
  bool Serve() {
    const WithoutGil unlocked;
    std::unique_lock lock(mutex_);
    posted_.wait_for(lock, std::chrono::milliseconds(kRepeatMs),
                     [this] { return ended_ || errand_.valid(); });
    if (!errand_.valid()) return ended_;
    std::packaged_task<void()> errand = std::move(errand_);
    lock.unlock();
    errand();
    return false;
  }

  void ThrowIfFailed() { outcome_.get(); }

  static inline thread_local Aside* current = nullptr;

 private:
  void Post(const std::function<void()>& change) {
    const std::scoped_lock lock(mutex_);
    change();
    posted_.notify_one();
  }

  std::packaged_task<void()> work_;
  std::future<void> outcome_ = work_.get_future();
  std::mutex mutex_;
  std::condition_variable posted_;
  std::packaged_task<void()> errand_;
  bool ended_ = false;
  std::thread thread_;
};

// Only by running the program's handler can one know whether it wants the work to stop, and it runs
// on no thread but this.
void RunAside(const std::function<void()>& work, const std::function<void()>& cancel) {
  Aside aside(work);
  try {
    while (!aside.Serve()) CheckSignals();
  } catch (const nb::python_error&) {
    do {
      cancel();
    } while (!aside.Serve());
    throw;
  }
  aside.ThrowIfFailed();
}

}  // namespace

void PrepareInterrupts() {
  const nb::module_ signal = nb::module_::import_("_signal");
  const auto keep = [&](const char* name) { return nb::getattr(signal, name).release(); };
  get_handler = keep("getsignal");
  default_handler = keep("default_int_handler");
  set_wakeup_fd = keep("set_wakeup_fd");
  pthread_atfork(nullptr, nullptr, [] { listener = nullptr; });
}

void RunInterruptibly(const std::function<void()>& work, const std::function<void()>& cancel) {
  if (!OnMainThread() || Exiting() || InCallback::Now()) return Unlocked(work);
  const nb::object handler = get_handler(SIGINT);
  if (handler.is(default_handler)) return RunListening(work, cancel);
  if (PyCallable_Check(handler.ptr()) != 0) return RunAside(work, cancel);
  Unlocked(work);
}

void OnCallingThread(const std::function<void()>& errand) {
  if (Aside::current == nullptr) return errand();
  Aside::current->Ask(errand);
}

void StopListening() {
  if (listener != nullptr && !listener->armed()) delete std::exchange(listener, nullptr);
}

}  // namespace drumlin::python
