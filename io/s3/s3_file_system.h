// Arrow's S3 file system, set up from the environment, and its failures in plain words. The AWS
// library starts on first use. Safe from any thread.
#pragma once

#include <arrow/filesystem/filesystem.h>

#include <memory>
#include <string_view>

#include "io/s3/s3_url.h"

namespace drumlin {

// For the bucket of `url`; give it paths from S3Url::Path. It sends no request where a region or an
// endpoint is set, but takes milliseconds, so keep it. Requests time out, and those that fail for
// a passing reason are retried with backoff. Throws kUsage for a bad variable.
//
// An output stream uploads on the calling thread, 10 MiB at a time, and may fail as late as Close.
// One that is destroyed unclosed publishes what it has: call Abort.
std::shared_ptr<arrow::fs::FileSystem> OpenS3FileSystem(const S3Url& url);

enum class S3Fault : uint8_t { kUnreachable, kDenied, kNoBucket, kNoObject, kOther };

// The answer to a HEAD request has no body, so there a missing bucket looks like kNoObject.
S3Fault FaultOf(const arrow::Status& status);

// Throws kIo: "cannot ACTION URL: " and the cause, with what to check.
[[noreturn]] void FailS3(const arrow::Status& status, std::string_view action, const S3Url& url);

}  // namespace drumlin
