// Databases whose partitions lie in an S3-compatible store. Safe from any thread.
#pragma once

namespace drumlin {

// Stops the S3 client, which the whole process shares, pyarrow too, and which cannot be started
// again. A program that may have used S3 calls it last in main, after closing its databases. A
// library or a plug-in must not.
void ShutDownObjectStorage() noexcept;

}  // namespace drumlin
