// Keeps the public classes from touching state that was moved away, or that belongs to the parent
// of this process; see drumlin/fork.h. Safe from any thread.
#pragma once

#include <memory>
#include <utility>

#include "drumlin/fork.h"  // IWYU pragma: export

namespace drumlin {

[[noreturn]] void FailMovedFrom(const char* class_name);

template <typename Pointer>
const Pointer& NotMovedFrom(const Pointer& state, const char* class_name) {
  if (state == nullptr) [[unlikely]] {
    FailMovedFrom(class_name);
  }
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is a member of the handle.
  return state;
}

class Cursor;
class Engine;
class ScanState;
class TablePin;
struct Session;

// The public class that has such a state.
constexpr const char* ClassOf(const Engine* /*state*/) { return "Database"; }
constexpr const char* ClassOf(const Session* /*state*/) { return "Connection"; }
constexpr const char* ClassOf(const Cursor* /*state*/) { return "Result"; }
constexpr const char* ClassOf(const TablePin* /*state*/) { return "Table"; }
constexpr const char* ClassOf(const ScanState* /*state*/) { return "TableScan"; }

// Every method that may throw reaches its state through this.
template <typename Pointer>
const Pointer& Usable(const Pointer& state) {
  ThrowIfForkedChild();
  return NotMovedFrom(state, ClassOf(state.get()));
}

// The same test, for a method that must not throw.
template <typename Pointer>
bool IsUsable(const Pointer& state) noexcept {
  return state != nullptr && !IsForkedChild();
}

// As make_shared, but a forked child never destroys the object: its destructor would wait for
// threads that are not there, and remove the parent's files.
template <typename State, typename... Arguments>
std::shared_ptr<State> MakeHandleState(Arguments&&... arguments) {
  const auto destroy = [](State* state) {
    if (!IsForkedChild()) delete state;
  };
  // The owner comes first: making the state may commit a change, after which nothing is to fail.
  const auto owner = std::make_shared<std::unique_ptr<State, decltype(destroy)>>();
  owner->reset(new State(std::forward<Arguments>(arguments)...));
  return {owner, owner->get()};
}

// Lives from before a database is opened until after it has closed. Throws in a forked child.
class OpenDatabaseMark {
 public:
  OpenDatabaseMark();
  OpenDatabaseMark(const OpenDatabaseMark&) = delete;
  OpenDatabaseMark& operator=(const OpenDatabaseMark&) = delete;
  ~OpenDatabaseMark();
};

}  // namespace drumlin
