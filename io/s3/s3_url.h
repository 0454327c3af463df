// The address of an object, or of a prefix, in an S3-compatible store. A plain value.
#pragma once

#include <string>
#include <string_view>

namespace drumlin {

struct S3Url {
  // Whether `text` begins with s3://, in either case.
  static bool Matches(std::string_view text);
  // s3://BUCKET[/KEY]. The key is taken as written, with no percent-decoding, less any slashes at
  // its end. Throws kUsage.
  static S3Url Parse(std::string_view text);

  // BUCKET/KEY, as Arrow's file system takes it.
  std::string Path() const { return key.empty() ? bucket : bucket + '/' + key; }
  std::string ToString() const { return "s3://" + Path(); }
  S3Url Child(std::string_view name) const {
    return {bucket, key + (key.empty() ? "" : "/") + std::string(name)};
  }

  std::string bucket;
  std::string key;  // Empty for the whole bucket.
};

}  // namespace drumlin
