#include "cli/dask_child.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include "cli/interrupts.h"
#include "cli/python_handover.h"
#include "drumlin/cluster_link.h"

namespace drumlin::cli {
namespace {

constexpr std::chrono::milliseconds kPollInterval{5};
// Workers close within a second, unless one hangs.
constexpr std::chrono::seconds kClosePatience{10};

PythonCall CallFor(const ClusterChoice& choice, const DatabaseOptions& options) {
  PythonCall call{.command = "--cluster", .module = "drumlin.dask.command", .extra = "dask"};
  call.arguments = {
      fmt::format("--threads={}", options.threads),
      fmt::format("--memory-limit={}", options.memory_limit_bytes),
      "--key-file=" + options.key_file, "--",
      choice.local_workers == 0 ? choice.address : fmt::format("local:{}", choice.local_workers)};
  return call;
}

// It stays a zombie, so that its number is still that of its group.
bool HasEnded(pid_t process) {
  siginfo_t info{};
  return waitid(P_PID, process, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

}  // namespace

DaskChild::DaskChild(const ClusterChoice& choice, const DatabaseOptions& options) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error(ErrorKind::kIo, "cannot start Python: " + std::generic_category().message(errno));
  }
  socket_ = ends[0];
  try {
    process_ = StartBeside(CallFor(choice, options), ends[1]);
  } catch (...) {
    for (const int end : ends) close(end);
    throw;
  }
  close(ends[1]);
}

DaskChild::~DaskChild() {
  shutdown(socket_, SHUT_RDWR);
  close(socket_);
  if (process_ == 0) return;
  kill(process_, SIGTERM);  // It may not be listening yet.
  const auto deadline = std::chrono::steady_clock::now() + kClosePatience;
  while (!HasEnded(process_) && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(kPollInterval);
  }
  kill(-process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

bool DaskChild::Attach(Connection& connection) {
  pollfd input{.fd = socket_, .events = POLLIN};
  while (poll(&input, 1, kPollInterval.count()) <= 0) ThrowIfInterrupted();
  if (char first = 0; recv(socket_, &first, 1, MSG_PEEK) > 0) {
    connection.UseCluster(LinkToCluster(socket_));
    return true;
  }
  if (AwaitPython(std::exchange(process_, 0)) != ExitStatus::kSuccess) return false;
  throw Error(ErrorKind::kIo, "Python ended without having started a Dask client");
}

}  // namespace drumlin::cli
