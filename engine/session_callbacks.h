// What a connection has asked to be told. Safe from any thread, since its results may be read on
// others: there is one call at a time, and a callback is not replaced while it runs.
#pragma once

#include <functional>
#include <mutex>
#include <string_view>
#include <utility>

#include "drumlin/result.h"

namespace drumlin {

class SessionCallbacks {
 public:
  void OnProgress(std::function<void(const Progress&)> callback) { Swap(on_progress_, callback); }
  void OnNotice(std::function<void(std::string_view)> callback) { Swap(on_notice_, callback); }

  void Report(const Progress& progress) { Call(on_progress_, progress); }
  void Report(std::string_view notice) { Call(on_notice_, notice); }

 private:
  template <typename Callback>
  void Swap(Callback& held, Callback& given) {
    const std::scoped_lock lock(mutex_);
    held.swap(given);
  }

  template <typename Callback, typename Argument>
  void Call(const Callback& callback, const Argument& argument) {
    const std::scoped_lock lock(mutex_);
    if (callback) callback(argument);
  }

  // A callback may read another of the connection's results, which then reports too.
  std::recursive_mutex mutex_;
  std::function<void(const Progress&)> on_progress_;
  std::function<void(std::string_view)> on_notice_;
};

}  // namespace drumlin
