// The S3 server of the tests. Every test program links this, and so starts with its AWS variables
// set to a loopback endpoint, which refuses connections where no server runs.
#pragma once

#include <optional>
#include <string>

namespace drumlin {

// A new prefix, as s3://BUCKET/NAME, once the server is ready. Nothing where none runs.
std::optional<std::string> NewTestS3Prefix();

// What a test says when it skips for want of a server.
inline constexpr const char* kNoS3Server =
    "no S3 server: use ./dev test, or ./dev run python tools/s3_server.py PROGRAM";

}  // namespace drumlin
