// Living beside the Python interpreter: its lock, its main thread and its end.
// Safe from any thread, with or without the GIL, unless a comment says otherwise.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>
#include <memory>

namespace drumlin::python {

namespace nb = nanobind;

// Once, with the GIL. At exit, after every atexit function, `cancel_all` is called until no thread
// is Busy.
void WatchInterpreter(void (*cancel_all)());

bool OnMainThread();
bool HoldsGil();
// From then on, only the main thread may start work or run Python for this module.
bool Exiting();

// The interpreter's exit waits for it. Python ends a daemon thread by unwinding its stack, which
// aborts the process if that stack has C++ frames.
class Busy {
 public:
  Busy();
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  ~Busy();
};

// Lets go of the GIL, if this thread holds it.
class WithoutGil {
 public:
  WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  Busy busy_;
  PyThreadState* state_ = nullptr;
};

// Gives what `work` returns, which runs without the GIL.
template <typename Work>
auto Unlocked(const Work& work) {
  const WithoutGil unlocked;
  return work();
}

// Marks this thread as running the program's code for the engine: a callback, or a source of rows.
class InCallback {
 public:
  InCallback();
  InCallback(const InCallback&) = delete;
  InCallback& operator=(const InCallback&) = delete;
  ~InCallback();

  static bool Now();

 private:
  Busy busy_;
};

// A reference that can be copied and dropped without the GIL. Share needs it.
using SharedObject = std::shared_ptr<PyObject>;
SharedObject Share(nb::handle object);

// A Python exception on its way through the engine, which copies and drops it on any thread.
class Raised : public std::exception {
 public:
  // These two need the GIL.
  explicit Raised(const nb::python_error& error);
  void Restore() const;

  const char* what() const noexcept override { return "the progress callback raised an exception"; }

 private:
  SharedObject value_;
};

// Needs the GIL. Runs the handlers of pending signals, and throws what they raise.
void CheckSignals();

// Needs the GIL. A function or class of this package, such as ("errors", "warn").
nb::object FromPackage(const char* module, const char* name);

}  // namespace drumlin::python
