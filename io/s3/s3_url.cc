#include "io/s3/s3_url.h"

#include <algorithm>

#include "core/error.h"

namespace drumlin {
namespace {

constexpr std::string_view kScheme = "s3://";
// Wider than what AWS allows today, as old buckets and other stores have capitals and underscores.
constexpr std::string_view kBucketCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_";

}  // namespace

bool S3Url::Matches(std::string_view text) {
  return text.starts_with(kScheme) || text.starts_with("S3://");
}

S3Url S3Url::Parse(std::string_view text) {
  if (!Matches(text)) {
    Fail(ErrorKind::kUsage, "\"{}\" is not an S3 URL: expected s3://BUCKET/PREFIX", text);
  }
  std::string_view path = text.substr(kScheme.size());
  const std::string_view bucket = path.substr(0, path.find('/'));
  // This message leaves the URL out, lest a secret reach a log. A secret may hold a slash.
  if (bucket.find_first_of(":@") != std::string_view::npos) {
    Fail(ErrorKind::kUsage,
         "an S3 URL takes no keys, host or port: write s3://BUCKET/PREFIX, and set "
         "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL");
  }
  if (bucket.empty()) Fail(ErrorKind::kUsage, "{} names no bucket", text);
  if (bucket.find_first_not_of(kBucketCharacters) != std::string_view::npos) {
    Fail(ErrorKind::kUsage, "\"{}\" in {} is not the name of a bucket", bucket, text);
  }
  while (path.ends_with('/')) path.remove_suffix(1);
  const std::string closed = std::string(path) + '/';
  for (const std::string_view part : {"//", "/./", "/../"}) {
    if (closed.find(part) != std::string::npos) {
      Fail(ErrorKind::kUsage, "{} has \"{}\" in its path, which stores read in different ways",
           text, part);
    }
  }
  return {std::string(bucket), std::string(path.substr(std::min(path.size(), bucket.size() + 1)))};
}

}  // namespace drumlin
