#include "cli/script_input.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "cli/interrupts.h"
#include "drumlin/error.h"

namespace drumlin::cli {
namespace {

constexpr size_t kReadBytes = size_t{64} << 10;

}  // namespace

ScriptInput::ScriptInput(const std::string& path)
    : name_(path == "-" ? "standard input" : "\"" + path + "\""),
      buffer_(kReadBytes, '\0'),
      descriptor_(path == "-" ? STDIN_FILENO : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) Fail();
}

ScriptInput::~ScriptInput() {
  if (descriptor_ != STDIN_FILENO) close(descriptor_);
}

std::string_view ScriptInput::Read() {
  while (true) {
    ThrowIfInterrupted();
    const ssize_t bytes = read(descriptor_, buffer_.data(), buffer_.size());
    if (bytes >= 0) return {buffer_.data(), static_cast<size_t>(bytes)};
    if (errno != EINTR && errno != EAGAIN) Fail();
    pollfd input{.fd = descriptor_, .events = POLLIN};
    if (errno == EAGAIN) poll(&input, 1, -1);
  }
}

void ScriptInput::Fail() const {
  throw Error(ErrorKind::kIo, "cannot read " + name_ + ": " + std::strerror(errno));
}

std::string ReadWholeInput(const std::string& path) {
  ScriptInput input(path);
  std::string text;
  for (std::string_view part = input.Read(); !part.empty(); part = input.Read()) text += part;
  return text;
}

}  // namespace drumlin::cli
