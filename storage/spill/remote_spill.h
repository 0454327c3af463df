// One statement's spill in a remote store: a single stream of bytes, cut into objects of one size,
// so that many small writes make few requests. Safe from any thread.
//
// Objects are named LOCK-NUMBER.spill, after a SessionLock that is held while they are needed.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>

#include "core/buffer.h"
#include "storage/session_lock.h"
#include "storage/store.h"

namespace drumlin {

class RemoteSpill {
 public:
  // The objects that one file has bytes in. An object is deleted when no file has any.
  using Holdings = std::set<uint64_t>;

  // Takes the lock, or throws. At most `buffers` objects are in memory, filling or on their way.
  RemoteSpill(std::shared_ptr<Store> store, const std::string& leases_folder, size_t object_bytes,
              size_t buffers);

  // Gives the bytes' position in the stream. Once an upload has failed, all writes throw its error.
  uint64_t Write(std::span<const uint8_t> bytes, Holdings& holdings);
  void Read(uint64_t position, std::span<uint8_t> out);
  // What it cannot delete is left to RemoveDeadSpill.
  void Release(const Holdings& holdings) noexcept;

 private:
  struct Object {
    Buffer bytes;  // Empty once it is uploaded.
    size_t filled = 0;
    size_t holders = 0;
  };

  // Bytes that came with a small read, as the next ones are likely to want them.
  struct Window {
    uint64_t position = 0;
    Buffer bytes;
  };

  std::string NameOf(uint64_t number) const;
  void Upload(uint64_t number, Object& object, std::unique_lock<std::mutex>& lock);
  // These two stay within one object.
  bool ReadFromMemory(uint64_t position, std::span<uint8_t> out);
  void ReadFromStore(uint64_t position, std::span<uint8_t> out);

  const std::shared_ptr<Store> store_;
  const size_t object_bytes_;
  const size_t buffers_;
  SessionLock owner_;

  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t end_ = 0;
  uint64_t begun_ = 0;  // Objects, which begin in order.
  uint64_t uploaded_ = 0;
  std::map<uint64_t, Object> objects_;
  std::list<Window> windows_;  // The latest first.
  std::exception_ptr failure_;
  bool can_delete_ = true;
};

struct RemovedSpill {
  uint64_t objects = 0;
  uint64_t bytes = 0;
};

// Deletes the objects whose statement is over. Safe beside running ones, in any process.
// `interrupt` is called before each, and may throw.
RemovedSpill RemoveDeadSpill(Store& store, const std::string& leases_folder,
                             const std::function<void()>& interrupt);

}  // namespace drumlin
