// An object of the engine as Python holds it: threads take turns with it, it can be closed while
// they wait, and it is destroyed without the GIL. Safe from any thread.
// In a forked child no lock is touched, since a thread of the parent may have held it.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "drumlin/error.h"
#include "python/native/interpreter.h"

namespace drumlin::python {

// An error, and the text that its position refers to.
struct ErrorInSql : Error {
  ErrorInSql(const Error& error, std::string_view its_sql) : Error(error), sql(its_sql) {}
  std::string sql;
};

class Handle {
 public:
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  bool closed() const { return closed_; }
  // Waits for its turn. Closing again does nothing.
  void Close();
  // Does not wait, and does nothing once it is closed.
  void Cancel();

  // For the interpreter's exit.
  static void CancelAllInUse();
  static void CloseAllIdle();

 protected:
  // `noun` names it in errors.
  Handle(const char* noun, std::shared_ptr<void> object, void (*cancel)(void*));
  ~Handle();

 private:
  template <typename>
  friend class Turn;

  void Lock();
  void Unlock();
  // Locks it, and gives the object. Throws if it is closed.
  void* Open();
  void Run(const std::function<void()>& work, std::string_view sql);
  static void Pause();
  std::shared_ptr<void> TakeObject();

  const char* noun_;
  void (*cancel_)(void*);
  std::timed_mutex turn_;
  std::atomic<std::thread::id> owner_;
  std::mutex object_mutex_;  // For Cancel, which comes out of turn.
  std::shared_ptr<void> object_;
  std::atomic<bool> closed_ = false;
};

template <typename Object>
class HandleOf : public Handle {
 public:
  HandleOf(const char* noun, std::shared_ptr<Object> object)
      : Handle(noun, std::move(object), [](void* open) {
          if constexpr (requires(Object& some) { some.Cancel(); }) {
            static_cast<Object*>(open)->Cancel();
          }
        }) {}
};

// Sole use of a handle's object. Waiting for it lets go of the GIL, and Ctrl-C ends the wait.
template <typename Object>
class Turn {
 public:
  explicit Turn(HandleOf<Object>& handle)
      : handle_(handle), object_(static_cast<Object*>(handle_.Open())) {}
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { handle_.Unlock(); }

  Object& operator*() const { return *object_; }
  Object* operator->() const { return object_; }

  // Needs the GIL. Runs `work` without it, and cancels the object on Ctrl-C.
  void Run(const std::function<void()>& work, std::string_view sql = {}) const {
    handle_.Run(work, sql);
  }

  // Within long work that holds the GIL: lets other threads run, and then signal handlers.
  void Pause() const { Handle::Pause(); }

 private:
  Busy busy_;
  Handle& handle_;
  Object* object_;
};

}  // namespace drumlin::python
