#include "python/native/handle.h"

#include <chrono>
#include <unordered_set>
#include <vector>

#include "drumlin/fork.h"
#include "python/native/interrupts.h"

namespace drumlin::python {
namespace {

// How often a thread that waits for its turn looks for signals.
constexpr std::chrono::milliseconds kWaitStep{10};

struct Registry {
  std::mutex mutex;
  std::unordered_set<Handle*> handles;
};

// Never destroyed, since a host's thread may release a stream while the process exits.
Registry& AllHandles() {
  static auto* const registry = new Registry;
  return *registry;
}

// SystemExit ends a daemon thread without a traceback.
void ThrowIfExiting() {
  if (!Exiting() || OnMainThread()) return;
  if (!HoldsGil()) throw Error(ErrorKind::kCancelled, "the interpreter is exiting");
  PyErr_SetNone(PyExc_SystemExit);
  throw nb::python_error();
}

}  // namespace

Handle::Handle(const char* noun, std::shared_ptr<void> object, void (*cancel)(void*))
    : noun_(noun), cancel_(cancel), object_(std::move(object)) {
  const std::scoped_lock lock(AllHandles().mutex);
  AllHandles().handles.insert(this);
}

Handle::~Handle() {
  if (IsForkedChild()) return;
  {
    const std::scoped_lock lock(AllHandles().mutex);
    AllHandles().handles.erase(this);
  }
  if (object_ == nullptr) return;
  const WithoutGil unlocked;
  object_.reset();
}

void Handle::Lock() {
  ThrowIfForkedChild();
  ThrowIfExiting();
  const std::thread::id self = std::this_thread::get_id();
  bool locked = owner_ != self && turn_.try_lock();
  // The call that holds the turn may be the one that waits for this thread.
  if (!locked && (owner_ == self || InCallback::Now() || Exiting())) {
    throw Error(ErrorKind::kUsage,
                std::string("the ") + noun_ +
                    " is busy, and a callback, a signal handler or a load's source cannot wait for "
                    "it; Connection.connect() gives another session");
  }
  while (!locked) {
    if (HoldsGil()) CheckSignals();
    ThrowIfExiting();
    const WithoutGil unlocked;
    locked = turn_.try_lock_for(kWaitStep);
  }
  owner_ = self;
}

void Handle::Unlock() {
  owner_ = std::thread::id();
  turn_.unlock();
}

void* Handle::Open() {
  Lock();
  if (object_ != nullptr) return object_.get();
  Unlock();
  throw Error(ErrorKind::kUsage, std::string("the ") + noun_ + " is closed");
}

void Handle::Run(const std::function<void()>& work, std::string_view sql) {
  try {
    RunInterruptibly(work, [this] { Cancel(); });
  } catch (const Error& error) {
    ThrowIfExiting();
    if (sql.empty()) throw;
    throw ErrorInSql(error, sql);
  }
}

void Handle::Pause() {
  Unlocked([] {});
  ThrowIfExiting();
  CheckSignals();
}

std::shared_ptr<void> Handle::TakeObject() {
  const std::scoped_lock lock(object_mutex_);
  closed_ = true;
  return std::move(object_);
}

void Handle::Close() {
  if (IsForkedChild()) {
    closed_ = true;
    return;
  }
  const Busy busy;
  Lock();
  const WithoutGil unlocked;
  TakeObject();
  Unlock();
}

void Handle::Cancel() {
  if (IsForkedChild()) return;
  const std::scoped_lock lock(object_mutex_);
  if (object_ != nullptr) cancel_(object_.get());
}

void Handle::CancelAllInUse() {
  if (IsForkedChild()) return;
  const std::scoped_lock lock(AllHandles().mutex);
  for (Handle* handle : AllHandles().handles) {
    if (handle->owner_ != std::thread::id()) handle->Cancel();
  }
}

void Handle::CloseAllIdle() {
  if (IsForkedChild()) return;
  std::vector<std::shared_ptr<void>> objects;
  const std::scoped_lock lock(AllHandles().mutex);
  for (Handle* handle : AllHandles().handles) {
    const std::unique_lock turn(handle->turn_, std::try_to_lock);
    if (turn.owns_lock()) objects.push_back(handle->TakeObject());
  }
}

}  // namespace drumlin::python
