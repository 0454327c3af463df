// Turns exceptions into statuses, and keeps each thread's last error.
#pragma once

#include <fmt/base.h>

#include "drumlin/drumlin.h"  // IWYU pragma: export
#include "drumlin/error.h"    // IWYU pragma: export

namespace drumlin::capi {

[[noreturn]] void ThrowMisuse(fmt::string_view format, fmt::format_args arguments);

// Throws kUsage.
template <typename... Args>
[[noreturn]] void Misuse(fmt::format_string<Args...> format, const Args&... args) {
  ThrowMisuse(format.get(), fmt::make_format_args(args...));
}

// For a catch block. It allocates nothing that it cannot do without.
drumlin_status RecordCurrentError() noexcept;

// Marks this thread as running a callback of the host's, which holds locks that most calls need.
class InCallback {
 public:
  InCallback();
  InCallback(const InCallback&) = delete;
  InCallback& operator=(const InCallback&) = delete;
  ~InCallback();

  // Throws kUsage if this thread has such a mark.
  static void Refuse();
};

// Runs the body of a C function.
template <typename Body>
drumlin_status Call(Body body) noexcept {
  try {
    body();
    return DRUMLIN_OK;
  } catch (...) {
    return RecordCurrentError();
  }
}

}  // namespace drumlin::capi
