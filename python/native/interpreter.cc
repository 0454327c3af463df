#include "python/native/interpreter.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <string>
#include <thread>

namespace drumlin::python {
namespace {

// Cancelled work ends in milliseconds. What takes longer is blocked in the program's own code.
constexpr std::chrono::seconds kExitPatience{2};

enum class Stage : uint8_t {
  kRunning,
  kExiting,
  kFinalizing,  // A thread other than the main one must never take the GIL again.
};

std::atomic<Stage> stage = Stage::kRunning;
std::atomic<unsigned long> main_thread = 0;
std::atomic<int> busy_scopes = 0;
thread_local int own_busy_scopes = 0;
thread_local int own_callbacks = 0;

void (*cancel_all_work)() = nullptr;
bool ran_at_exit = false;

void AwaitOtherThreads(void* /*unused*/) noexcept {
  if (!ran_at_exit) return;  // multiprocessing clears a child's atexit functions unrun.
  stage = Stage::kExiting;
  const auto deadline = std::chrono::steady_clock::now() + kExitPatience;
  while (busy_scopes > own_busy_scopes && std::chrono::steady_clock::now() < deadline) {
    const WithoutGil unlocked;
    cancel_all_work();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  stage = Stage::kFinalizing;
}

void AfterForkInChild() {
  main_thread = PyThread_get_thread_ident();
  busy_scopes = own_busy_scopes;
}

}  // namespace

void WatchInterpreter(void (*cancel_all)()) {
  cancel_all_work = cancel_all;
  main_thread = nb::cast<unsigned long>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  pthread_atfork(nullptr, nullptr, AfterForkInChild);
  // atexit drops its functions' arguments after it has called the last of them, any of which may
  // still need a database or a daemon thread.
  nb::module_::import_("atexit").attr("register")(
      nb::cpp_function([](nb::handle /*last*/) { ran_at_exit = true; }),
      nb::capsule(&stage, AwaitOtherThreads));
}

bool OnMainThread() { return PyThread_get_thread_ident() == main_thread; }
bool HoldsGil() { return stage != Stage::kFinalizing && PyGILState_Check() != 0; }
bool Exiting() { return stage != Stage::kRunning; }

Busy::Busy() {
  ++own_busy_scopes;
  ++busy_scopes;
}

Busy::~Busy() {
  --busy_scopes;
  --own_busy_scopes;
}

WithoutGil::WithoutGil() : state_(HoldsGil() ? PyEval_SaveThread() : nullptr) {}

WithoutGil::~WithoutGil() {
  if (state_ == nullptr) return;
  while (stage == Stage::kFinalizing) pause();
  PyEval_RestoreThread(state_);
}

InCallback::InCallback() { ++own_callbacks; }
InCallback::~InCallback() { --own_callbacks; }
bool InCallback::Now() { return own_callbacks > 0; }

SharedObject Share(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* last) {
            const Busy busy;
            if (Exiting()) return;
            const nb::gil_scoped_acquire gil;
            Py_DECREF(last);
          }};
}

Raised::Raised(const nb::python_error& error) : value_(Share(error.value())) {}

void Raised::Restore() const {
  PyErr_SetObject(PyExceptionInstance_Class(value_.get()), value_.get());
}

void CheckSignals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

nb::object FromPackage(const char* module, const char* name) {
  return nb::module_::import_((std::string("drumlin.") + module).c_str()).attr(name);
}

}  // namespace drumlin::python
