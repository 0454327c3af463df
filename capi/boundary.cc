#include "capi/boundary.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>
#include <string_view>

#include "drumlin/database.h"
#include "drumlin/fork.h"

namespace drumlin::capi {
namespace {

// It has no destructor and no heap memory, so a call can fail while memory is short, or from the
// destructor of another thread-local object.
struct LastError {
  std::array<char, 4096> message{};
  int64_t position = -1;
};

constinit thread_local LastError last_error;
constinit thread_local int running_callbacks = 0;

drumlin_status Record(ErrorKind kind, std::string_view message,
                      std::optional<size_t> position = std::nullopt) {
  constexpr std::string_view kCut = "...";
  char* out = last_error.message.data();
  if (message.size() < last_error.message.size()) {
    out = std::ranges::copy(message, out).out;
  } else {
    size_t kept = last_error.message.size() - kCut.size() - 1;
    while (kept > 0 && (static_cast<uint8_t>(message[kept]) & 0xc0) == 0x80) --kept;
    out = std::ranges::copy(kCut, std::copy_n(message.data(), kept, out)).out;
  }
  *out = '\0';
  last_error.position = position ? static_cast<int64_t>(*position) : -1;
  return static_cast<drumlin_status>(kind);
}

}  // namespace

void ThrowMisuse(fmt::string_view format, fmt::format_args arguments) {
  throw Error(ErrorKind::kUsage, fmt::vformat(format, arguments));
}

InCallback::InCallback() { ++running_callbacks; }

InCallback::~InCallback() { --running_callbacks; }

void InCallback::Refuse() {
  if (running_callbacks > 0) Misuse("a callback may cancel, but make no other call on a handle");
}

drumlin_status RecordCurrentError() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return Record(error.kind(), error.what(), error.position());
  } catch (const std::bad_alloc&) {
    return Record(ErrorKind::kOutOfMemory, "the system has no more memory to give");
  } catch (const std::exception& error) {
    return Record(ErrorKind::kInternal, error.what());
  } catch (...) {
    return Record(ErrorKind::kInternal, "a callback threw an exception of an unknown type");
  }
}

}  // namespace drumlin::capi

namespace capi = drumlin::capi;

const char* drumlin_version() { return drumlin::LibraryVersion().data(); }

int32_t drumlin_c_api_version() { return DRUMLIN_C_API_VERSION; }

const char* drumlin_status_name(drumlin_status status) {
  static constexpr std::array kNames = {"DRUMLIN_OK",
                                        "DRUMLIN_ERROR_INTERNAL",
                                        "DRUMLIN_ERROR_USAGE",
                                        "DRUMLIN_ERROR_SYNTAX",
                                        "DRUMLIN_ERROR_BINDING",
                                        "DRUMLIN_ERROR_DATA",
                                        "DRUMLIN_ERROR_IO",
                                        "DRUMLIN_ERROR_CORRUPTION",
                                        "DRUMLIN_ERROR_UNSUPPORTED",
                                        "DRUMLIN_ERROR_CONFLICT",
                                        "DRUMLIN_ERROR_OUT_OF_MEMORY",
                                        "DRUMLIN_ERROR_CANCELLED"};
  return status >= 0 && status < std::ssize(kNames) ? kNames[status] : "unknown status";
}

const char* drumlin_last_error_message() { return capi::last_error.message.data(); }

int64_t drumlin_last_error_position() { return capi::last_error.position; }

void drumlin_free(char* text) { std::free(text); }

drumlin_status drumlin_prepare_for_fork() {
  return capi::Call([] {
    drumlin::ThrowIfForkedChild();
    if (drumlin::PrepareForFork()) return;
    capi::Misuse(
        "the library's threads cannot end: a handle or stream is still open, another thread lives "
        "that has used one, or the program uses oneTBB");
  });
}
