// The end of the AWS library, which all users of Arrow in a process share.
#pragma once

namespace drumlin {

// Only a program's main may call this, last of all: nothing in the process can use S3 afterwards.
// Free if S3 was never used.
void ShutDownS3() noexcept;

}  // namespace drumlin
