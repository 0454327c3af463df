// The names and keys here are those of tools/s3_server.py.
#include "tests/environment/s3.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <vector>

namespace drumlin {
namespace {

constexpr std::string_view kLoopback = "http://127.0.0.1:";
constexpr auto kStartTimeout = std::chrono::minutes(6);

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

[[noreturn]] void Stop(const char* reason) {
  std::fprintf(stderr, "%s\n", reason);
  std::_Exit(1);
}

// A port that this process holds and never listens on.
std::string RefusingEndpoint() {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof(address);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const int held = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (held < 0 || bind(held, generic, size) != 0 || getsockname(held, generic, &size) != 0) {
    Stop("cannot reserve a loopback port");
  }
  return std::string(kLoopback) + std::to_string(ntohs(address.sin_port));
}

void DropUserSettings() {
  constexpr std::string_view kProxy = "_proxy";
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    names.emplace_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : names) {
    const bool proxy = name.size() > kProxy.size() &&
                       strcasecmp(&name[name.size() - kProxy.size()], "_proxy") == 0;
    if (proxy || name.starts_with("AWS_")) unsetenv(name.c_str());
  }
}

[[gnu::constructor]] void Isolate() {
  std::string endpoint = Variable("DRUMLIN_TEST_S3_ENDPOINT");
  if (endpoint.empty()) endpoint = RefusingEndpoint();
  if (!endpoint.starts_with(kLoopback) ||
      endpoint.find_first_not_of("0123456789", kLoopback.size()) != std::string::npos) {
    Stop("DRUMLIN_TEST_S3_ENDPOINT must be http://127.0.0.1:PORT");
  }
  DropUserSettings();
  setenv("AWS_ENDPOINT_URL", endpoint.c_str(), 1);
  setenv("AWS_REGION", "us-east-1", 1);
  setenv("AWS_DEFAULT_REGION", "us-east-1", 1);
  setenv("AWS_ACCESS_KEY_ID", "drumlin", 1);
  setenv("AWS_SECRET_ACCESS_KEY", "drumlin-secret", 1);
  setenv("AWS_EC2_METADATA_DISABLED", "true", 1);
  setenv("AWS_CONFIG_FILE", "/dev/null", 1);
  setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null", 1);
}

void WaitForStart(const std::string& started) {
  const auto deadline = std::chrono::steady_clock::now() + kStartTimeout;
  while (!std::filesystem::exists(started)) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error("the S3 server never wrote " + started);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  std::ifstream file(started);
  const std::string failure(std::istreambuf_iterator<char>(file), {});
  if (!failure.empty()) throw std::runtime_error(failure);
}

}  // namespace

std::optional<std::string> NewTestS3Prefix() {
  if (Variable("DRUMLIN_TEST_S3_ENDPOINT").empty()) return std::nullopt;
  const std::string started = Variable("DRUMLIN_TEST_S3_STARTED");
  if (!started.empty()) WaitForStart(started);
  std::random_device random;
  return "s3://drumlin-test/" + std::to_string(random()) + "-" + std::to_string(random());
}

}  // namespace drumlin
