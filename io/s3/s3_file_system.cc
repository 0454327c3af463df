#include "io/s3/s3_file_system.h"

#include <arrow/filesystem/s3fs.h>
#include <arrow/util/thread_pool.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <mutex>
#include <random>

#include "core/error.h"
#include "io/s3/s3_shutdown.h"
#include "storage/catalog/fork_guard.h"

namespace drumlin {
namespace {

constexpr int kConnections = 64;
constexpr double kConnectSeconds = 3;
// A request fails once no byte has moved for this long, however long it has run.
constexpr double kSilenceSeconds = 5;
// With these, a request to a store that is down fails after 1.6 to 3.2 s of waiting.
constexpr int64_t kDefaultAttempts = 7;
constexpr int64_t kFirstDelayMillis = 50;
constexpr int64_t kLongestDelayMillis = 5000;
// A timeout takes seconds by itself, so it uses up this many attempts.
constexpr int64_t kAttemptsPerTimeout = 3;

// Empty if none is set.
std::string Variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return value;
  }
  return {};
}

std::string Endpoint() { return Variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}); }
std::string Region() { return Variable({"AWS_REGION", "AWS_DEFAULT_REGION"}); }

// The libcurl in pyarrow's wheels looks only where Red Hat keeps them. Empty if none is found.
std::string TrustedCertificates() {
  if (std::string named = Variable({"AWS_CA_BUNDLE", "SSL_CERT_FILE"}); !named.empty())
    return named;
  for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (access(file, R_OK) == 0) return file;
  }
  return {};
}

bool Mentions(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(
      words, [text](std::string_view word) { return text.find(word) != std::string_view::npos; });
}

class Backoff final : public arrow::fs::S3RetryStrategy {
 public:
  explicit Backoff(int64_t attempts) : attempts_(attempts) {}

  bool ShouldRetry(const AWSErrorDetail& error, int64_t retries) override {
    // All attempts of a request run on one thread.
    thread_local int64_t used = 0;
    if (retries == 0) used = 0;
    used += Mentions(error.message, {"curlCode: 28"}) ? kAttemptsPerTimeout : 1;
    // The AWS library does not know the names that other stores give to passing faults.
    const bool is_passing =
        error.should_retry || Mentions(error.exception_name, {"SlowDown", "InternalError",
                                                              "Unavailable", "NotInitialized"});
    // A refusal's text did not fit in the buffer of a small read, so its cause is unknown.
    const bool is_unknown = Mentions(error.message, {"Failed to flush response stream"});
    return (is_passing || is_unknown) && used < attempts_;
  }

  // From half to all of a doubling delay, so that threads that failed together come back apart.
  int64_t CalculateDelayBeforeNextRetry(const AWSErrorDetail& /*error*/, int64_t retries) override {
    thread_local std::minstd_rand random(std::random_device{}());
    const int64_t delay =
        std::min(kLongestDelayMillis, kFirstDelayMillis << std::min<int64_t>(retries, 16));
    return std::uniform_int_distribution<int64_t>(delay / 2, delay)(random);
  }

 private:
  const int64_t attempts_;
};

int64_t Attempts() {
  const std::string text = Variable({"AWS_MAX_ATTEMPTS"});
  if (text.empty()) return kDefaultAttempts;
  int64_t attempts = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, attempts).ptr != end || attempts < 1) {
    Fail(ErrorKind::kUsage, "AWS_MAX_ATTEMPTS is \"{}\": expected a number from 1 up", text);
  }
  return attempts;
}

void SetEndpoint(std::string_view endpoint, arrow::fs::S3Options& options) {
  while (endpoint.ends_with('/')) endpoint.remove_suffix(1);
  if (!endpoint.starts_with("http://") && !endpoint.starts_with("https://")) {
    Fail(ErrorKind::kUsage,
         "the endpoint in AWS_ENDPOINT_URL_S3 or AWS_ENDPOINT_URL is \"{}\": expected "
         "https://HOST[:PORT] or http://HOST[:PORT]",
         endpoint);
  }
  options.scheme = endpoint.substr(0, endpoint.find(':'));
  options.endpoint_override = endpoint.substr(options.scheme.size() + 3);
}

// Keys in the environment spare the search through profiles and the instance's role.
arrow::fs::S3Options WithCredentials() {
  const std::string key = Variable({"AWS_ACCESS_KEY_ID"});
  const std::string secret = Variable({"AWS_SECRET_ACCESS_KEY"});
  if (key.empty() != secret.empty()) {
    Fail(ErrorKind::kUsage, "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither");
  }
  return key.empty()
             ? arrow::fs::S3Options::Defaults()
             : arrow::fs::S3Options::FromAccessKey(key, secret, Variable({"AWS_SESSION_TOKEN"}));
}

void StartLibrary(const S3Url& url) {
  // The AWS library's threads outlive every database, and a child of fork() lacks them.
  static const OwningProcess kFirstUser;
  if (!kFirstUser.IsThisOne()) {
    Fail(ErrorKind::kUsage,
         "S3 cannot be used after fork(), as the parent process had used it: start this process "
         "with spawn or exec");
  }
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const arrow::Status status = arrow::fs::EnsureS3Initialized();
  if (!status.ok()) FailS3(status, "open", url);
}

// Arrow's client for this question reads only the process's options, which pyarrow sets likewise.
std::string RegionOf(const S3Url& url) {
  static const arrow::Status trusted = arrow::fs::Initialize({TrustedCertificates(), ""});
  if (!trusted.ok()) FailS3(trusted, "open", url);
  arrow::Result<std::string> region = arrow::fs::ResolveS3BucketRegion(url.bucket);
  if (!region.ok()) FailS3(region.status(), "find the region (AWS_REGION) of", url);
  return std::move(region).ValueUnsafe();
}

// Arrow allows a client as many connections as its context's pool has threads, which start on
// demand.
arrow::io::IOContext Context(const S3Url& url) {
  static const auto pool = arrow::internal::ThreadPool::MakeEternal(kConnections);
  if (!pool.ok()) FailS3(pool.status(), "open", url);
  return arrow::io::IOContext(pool->get());
}

// What the store or the network said, without Arrow's account of the request.
std::string_view Detail(const arrow::Status& status) {
  std::string_view text = status.message();
  constexpr std::string_view kLead = " operation: ";
  if (const size_t lead = text.find(kLead); lead != std::string_view::npos) {
    const std::string_view rest = text.substr(lead + kLead.size());
    const size_t code = text.find("AWS Error ");
    text =
        rest.starts_with("No response body") && code < lead ? text.substr(code, lead - code) : rest;
  }
  return text.substr(0, std::min(text.find(" (Request ID"), text.find("; Details: ")));
}

}  // namespace

std::shared_ptr<arrow::fs::FileSystem> OpenS3FileSystem(const S3Url& url) {
  StartLibrary(url);
  arrow::fs::S3Options options = WithCredentials();
  options.retry_strategy = std::make_shared<Backoff>(Attempts());
  options.connect_timeout = kConnectSeconds;
  options.request_timeout = kSilenceSeconds;
  options.background_writes = false;
  options.allow_delayed_open = true;  // A small object then takes one request, not three.
  options.tls_ca_file_path = TrustedCertificates();
  options.region = Region();
  if (const std::string endpoint = Endpoint(); !endpoint.empty()) {
    SetEndpoint(endpoint, options);
    if (options.region.empty()) options.region = "us-east-1";
  } else if (options.region.empty()) {
    options.region = RegionOf(url);
  }
  auto file_system = arrow::fs::S3FileSystem::Make(options, Context(url));
  if (!file_system.ok()) FailS3(file_system.status(), "open", url);
  return std::move(file_system).ValueUnsafe();
}

S3Fault FaultOf(const arrow::Status& status) {
  const std::string_view text = status.message();
  if (Mentions(text, {"Error NO_SUCH_BUCKET"})) return S3Fault::kNoBucket;
  if (Mentions(text, {"Error NO_SUCH_KEY", "Error RESOURCE_NOT_FOUND", "Path does not exist"})) {
    return S3Fault::kNoObject;
  }
  if (Mentions(text, {"Error ACCESS_DENIED", "Error INVALID_ACCESS_KEY_ID", "Error SIGNATURE_DOES",
                      "HTTP status 401", "HTTP status 403", "ExpiredToken", "InvalidToken"})) {
    return S3Fault::kDenied;
  }
  if (Mentions(text, {"Error NETWORK_CONNECTION", "Error SLOW_DOWN", "Error SERVICE_UNAVAILABLE",
                      "Error INTERNAL_FAILURE", "Error REQUEST_TIMEOUT", "Error THROTTLING",
                      "HTTP status 5", "HTTP status 429"})) {
    return S3Fault::kUnreachable;
  }
  return S3Fault::kOther;
}

void FailS3(const arrow::Status& status, std::string_view action, const S3Url& url) {
  const std::string endpoint = Endpoint();
  const std::string store =
      endpoint.empty() ? "Amazon S3 (AWS_ENDPOINT_URL is not set)" : "the store at " + endpoint;
  std::string cause(Detail(status));
  switch (FaultOf(status)) {
    case S3Fault::kUnreachable:
      cause =
          fmt::format("{} is unreachable or failing, and retries did not help ({})", store, cause);
      break;
    case S3Fault::kDenied:
      cause = fmt::format(
          "{} denied access ({}); check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
          "AWS_PROFILE, and their rights to the bucket",
          store, cause);
      break;
    case S3Fault::kNoBucket:
      cause = fmt::format("{} has no bucket \"{}\"", store, url.bucket);
      break;
    case S3Fault::kNoObject:
      cause = fmt::format("{} has no such object", store);
      break;
    case S3Fault::kOther:
      break;
  }
  Fail(ErrorKind::kIo, "cannot {} {}: {}", action, url.ToString(), cause);
}

void ShutDownS3() noexcept {
  if (arrow::fs::IsS3Initialized()) std::ignore = arrow::fs::FinalizeS3();
}

}  // namespace drumlin
