// The owner of temporary tables. From its first one on, it holds an OS lock on leases/ID.session,
// which ends with this object or its process. Until then it costs nothing. One thread at a time.
#pragma once

#include <memory>
#include <string>

namespace drumlin {

class SessionLock {
 public:
  SessionLock();
  ~SessionLock();

  // Empty until it is acquired.
  const std::string& id() const { return id_; }

  // A commit calls it before it makes a temporary table. Does nothing the second time.
  void Acquire(const std::string& leases_folder);

  // Throws kCorruption if its file is gone, as maintenance then takes the session for dead.
  void RequireIntact() const;

  // Whether that session lives, in any process.
  static bool IsHeld(const std::string& leases_folder, const std::string& id);

 private:
  struct File;
  std::string id_;
  std::unique_ptr<File> file_;
};

}  // namespace drumlin
