// What surrounds a task's body, and each of its parts, between a client and its workers.
// docs/reference/file_format.md gives the bytes. Stateless.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/cluster/task.h"
#include "storage/encryption/key_file.h"

namespace drumlin {

// Raise it with any change to a body or a part, or to what a worker makes of one.
inline constexpr uint32_t kTaskFormatVersion = 1;

// What all tasks of a statement share.
struct Channel {
  // With a `root` key, it draws one for the job.
  Channel(std::string its_store, const RootKey* root);

  std::string store;  // The absolute path of a DB's data folder, or the URL of its prefix.
  // For an encrypted DB: the key that seals tasks and parts, and what tells it to a worker.
  std::optional<SecretKey> key;
  std::string root_fingerprint;
  Buffer wrapped_key;
};

struct TaskHeader {
  TaskKind kind = TaskKind::kFragment;
  uint64_t number = 0;  // Within its job.
  size_t parts = 1;
  std::string preferred_worker;
};

struct OpenedTask {
  TaskHeader header;
  std::string store;
  std::optional<SecretKey> key;
  Buffer bytes;
  std::span<const uint8_t> body;  // The end of `bytes`.
};

std::string WrapTask(const Channel& channel, const TaskHeader& header,
                     std::span<const uint8_t> body);

// Gives the root key with that fingerprint, or throws.
using RootKeyFinder = std::function<SecretKey(std::string_view fingerprint)>;
// Throws kUnsupported for the task of another version, and kCorruption for a damaged one.
OpenedTask OpenTask(std::string_view work, const RootKeyFinder& find_root_key);

// One run of one task.
struct TaskReceipt {
  uint64_t number = 0;
  std::string worker;
  bool stolen = false;
  uint64_t spilled_bytes = 0;
  TaskCounts counts;
};

struct OpenedPart {
  std::vector<TaskReceipt> receipts;
  Buffer payload;
};

std::string WrapPart(const std::optional<SecretKey>& key, std::span<const TaskReceipt> receipts,
                     Buffer payload);
OpenedPart OpenPart(const std::optional<SecretKey>& key, std::string_view part);

}  // namespace drumlin
