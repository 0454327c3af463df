#include "engine/cluster_link/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <system_error>
#include <utility>

#include "core/error.h"
#include "drumlin/fork.h"

namespace drumlin::cluster_link {
namespace {

constexpr std::string_view kMagic = "DCL";
constexpr char kVersion = 1;
constexpr size_t kCountOffset = kMagic.size() + 1;
constexpr size_t kHeadBytes = kCountOffset + sizeof(uint32_t);
// Memory grows with what has come, not with what a message says will come.
constexpr size_t kReceiveStepBytes = size_t{64} << 10;
// Smaller pieces are joined, since each costs a system call and may wake the other end.
constexpr size_t kJoinedBytes = size_t{64} << 10;

template <typename Number>
void Append(Number number, std::string& out) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

template <typename Number>
Number NumberAt(const std::string& bytes, size_t offset) {
  Number number = 0;
  std::memcpy(&number, bytes.data() + offset, sizeof number);
  return number;
}

[[noreturn]] void FailLost(std::string_view cause) {
  Fail(ErrorKind::kIo, "the link to the cluster is lost: {}", cause);
}

}  // namespace

Channel::Channel(int socket) {
  int type = 0;
  socklen_t size = sizeof type;
  if (getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &size) != 0 || type != SOCK_STREAM) {
    Fail(ErrorKind::kUsage, "a link to a cluster needs a stream socket, and {} is none", socket);
  }
  socket_ = fcntl(socket, F_DUPFD_CLOEXEC, 0);
  if (socket_ < 0) {
    Fail(ErrorKind::kIo, "cannot link to the cluster: {}", std::generic_category().message(errno));
  }
}

Channel::~Channel() {
  // Closing is not enough where a forked child has a copy, and the child must not end the link.
  if (!IsForkedChild()) shutdown(socket_, SHUT_RDWR);
  close(socket_);
}

void Channel::Send(Message message) {
  std::string head = std::string(kMagic) + kVersion;
  Append(static_cast<uint32_t>(message.size()), head);
  for (const std::string& piece : message) Append(uint64_t{piece.size()}, head);
  unsent_.push_back(std::move(head));
  for (std::string& piece : message) {
    if (unsent_.back().size() + piece.size() <= kJoinedBytes) {
      unsent_.back() += piece;
    } else if (!piece.empty()) {
      unsent_.push_back(std::move(piece));
    }
  }
  Flush();
}

void Channel::Flush() {
  while (!unsent_.empty()) {
    const std::string_view rest = std::string_view(unsent_.front()).substr(sent_of_first_);
    const ssize_t sent = send(socket_, rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (sent < 0) FailLost(std::generic_category().message(errno));
    sent_of_first_ += sent;
    if (std::cmp_less(sent, rest.size())) continue;
    unsent_.pop_front();
    sent_of_first_ = 0;
  }
}

bool Channel::ReceiveUpTo(size_t bytes) {
  std::array<char, kReceiveStepBytes> step;
  while (received_.size() < bytes) {
    const size_t most = std::min(step.size(), bytes - received_.size());
    const ssize_t count = recv(socket_, step.data(), most, MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return false;
    if (count < 0) FailLost(std::generic_category().message(errno));
    if (count == 0) FailLost("its Dask client has ended");
    received_.append(step.data(), count);
  }
  return true;
}

std::optional<Message> Channel::Receive() {
  if (!ReceiveUpTo(kHeadBytes)) return std::nullopt;
  if (!received_.starts_with(kMagic)) FailLost("the other end is not drumlin.dask");
  if (const char version = received_[kMagic.size()]; version != kVersion) {
    Fail(ErrorKind::kUnsupported,
         "drumlin.dask speaks version {} of the link to a cluster, and this library version {}; "
         "install the Python package of the same release",
         int{version}, int{kVersion});
  }
  const size_t pieces = NumberAt<uint32_t>(received_, kCountOffset);
  const auto size_of = [&](size_t piece) {
    return NumberAt<uint64_t>(received_, kHeadBytes + piece * sizeof(uint64_t));
  };
  size_t start = kHeadBytes + pieces * sizeof(uint64_t);
  if (!ReceiveUpTo(start)) return std::nullopt;
  size_t end = start;
  for (size_t piece = 0; piece < pieces; ++piece) {
    if (__builtin_add_overflow(end, size_of(piece), &end)) FailLost("a message is malformed");
  }
  if (!ReceiveUpTo(end)) return std::nullopt;

  Message message;
  message.reserve(pieces);
  for (size_t piece = 0; piece < pieces; ++piece) {
    message.push_back(received_.substr(start, size_of(piece)));
    start += size_of(piece);
  }
  std::string().swap(received_);
  return message;
}

void Channel::Wait(bool to_send, std::chrono::milliseconds most) const {
  pollfd wanted{.fd = socket_, .events = static_cast<int16_t>(to_send ? POLLIN | POLLOUT : POLLIN)};
  poll(&wanted, 1, static_cast<int>(most.count()));
}

}  // namespace drumlin::cluster_link
