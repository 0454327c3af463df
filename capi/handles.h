// The objects behind the C API's ids. Safe from any thread. Finding one takes no lock, so a signal
// handler may.
//
// An id is a kind, a slot of one process-wide table, and that slot's generation, which rises with
// each close. An object is destroyed when it has been closed and no call is using it.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "capi/boundary.h"
#include "drumlin/fork.h"

namespace drumlin::capi {

enum class Kind : uint8_t { kDatabase = 1, kConnection, kResult, kPlan, kTable, kScan };

struct Slot;

// The object's last user runs its deleter.
uint64_t Register(Kind kind, std::shared_ptr<void> object);

// Keeps an object from being destroyed.
class Use {
 public:
  // Throws kUsage unless `id` is open and of this kind.
  Use(Kind kind, uint64_t id);
  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;
  ~Use();

  void* object() const;
  // Ends the id. Throws kUsage if another thread has just done so.
  void Close();

 private:
  Kind kind_;
  Slot& slot_;
};

// Specialized for each C handle type, with its `Object` and its `kKind`.
template <typename Handle>
struct HandleTraits;

// Acts as a pointer to the handle's object, for the length of one call.
template <typename Handle>
class Held {
 public:
  using Object = typename HandleTraits<Handle>::Object;

  explicit Held(Handle handle) : use_(HandleTraits<Handle>::kKind, handle.id) {
    ThrowIfForkedChild();
    InCallback::Refuse();
  }

  Object* operator->() const { return static_cast<Object*>(use_.object()); }
  Object& operator*() const { return *operator->(); }

 private:
  Use use_;
};

template <typename Handle, typename... Arguments>
Handle NewHandle(Arguments&&... arguments) {
  using Traits = HandleTraits<Handle>;
  return {Register(Traits::kKind, std::make_shared<typename Traits::Object>(
                                      std::forward<Arguments>(arguments)...))};
}

template <typename Handle>
void CancelHandle(Handle handle) {
  using Traits = HandleTraits<Handle>;
  const Use use(Traits::kKind, handle.id);
  ThrowIfForkedChild();
  static_cast<typename Traits::Object*>(use.object())->Cancel();
}

template <typename Handle>
void CloseHandle(Handle handle) {
  InCallback::Refuse();
  Use(HandleTraits<Handle>::kKind, handle.id).Close();
}

}  // namespace drumlin::capi
