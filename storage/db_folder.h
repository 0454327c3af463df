// What lies where in a DB folder. Immutable: safe to share between threads.
#pragma once

#include <functional>
#include <string>

namespace drumlin {

class DbFolder {
 public:
  // Touches nothing. A relative path is fixed now, so that a later chdir does not move the DB.
  explicit DbFolder(const std::string& path);

  const std::string& path() const { return path_; }
  std::string catalog() const { return path_ + "/catalog.sqlite"; }
  // Says how far the catalog has come, so that one that has lost its last writes is noticed.
  std::string catalog_mark() const { return path_ + "/catalog.mark"; }
  std::string data() const { return path_ + "/data"; }
  std::string leases() const { return path_ + "/leases"; }
  // Names the remote store, which then takes the place of data().
  std::string store_record() const { return path_ + "/store.json"; }
  // Where a snapshot of the catalog is made, by the maker of the DB or under the maintenance lock.
  std::string snapshot_scratch() const { return catalog() + ".new-snapshot"; }

  bool HasRemoteStore() const;

  // False where a DB could be made: the folder is missing or empty. Throws kUsage where it holds
  // something else, and kCorruption where it holds a DB that has lost its catalog.
  bool HoldsDb() const;

  bool IsWritable() const;

  // Makes the DB unless it is there. `write_catalog` fills a new file, which then takes the
  // catalog's name, so that nobody ever sees a catalog half made. Throws kIo if not writable.
  void PrepareForWriting(const std::function<void(const std::string& path)>& write_catalog) const;

  // As PrepareForWriting, but throws kIo where there is a DB. `write_catalog` may make the store's
  // record too. If it throws, the folder is left as it was found.
  void Create(const std::function<void(const std::string& path)>& write_catalog) const;

 private:
  void RemoveUnfinished() const;
  void MakeCatalog(const std::function<void(const std::string& path)>& write_catalog) const;
  void MakeSubfolders() const;

  std::string path_;
};

}  // namespace drumlin
