// A root key, and the file of 32 random bytes that holds it. Safe from any thread.
#pragma once

#include <memory>
#include <string>

#include "storage/encryption/secret_key.h"

namespace drumlin {

struct RootKey {
  SecretKey key;
  std::string path;  // Absolute.
};

// Null for an empty path. The file may be a pipe. Throws kIo unless it holds exactly one key.
std::shared_ptr<const RootKey> ReadKeyFile(const std::string& path);

// Durably, and for its owner alone to read. Throws kIo if anything is at `path`.
SecretKey WriteKeyFile(const std::string& path);

}  // namespace drumlin
