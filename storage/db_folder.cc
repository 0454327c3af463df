#include "storage/db_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "core/error.h"
#include "storage/posix_file.h"
#include "storage/url_scheme.h"

namespace drumlin {
namespace {

// SQLite's side files extend this name.
constexpr std::string_view kUnfinishedCatalog = "catalog.sqlite.new";

constexpr std::string_view kStoreRecord = "store.json";

bool IsUnfinished(const std::string& name) {
  return name.starts_with(kUnfinishedCatalog) || name == "store.json.new";
}

std::string Absolute(std::string path) {
  if (path.empty()) Fail(ErrorKind::kUsage, "the database folder's name is empty");
  if (IsUrl(path)) {
    Fail(ErrorKind::kUsage,
         "a database is a local folder, not a URL ({}); to keep its partitions in an object store, "
         "run: drumlin init FOLDER --store s3://BUCKET/PREFIX (with --restore if a database is "
         "there already)",
         SchemeOfUrl(path));
  }
  while (path.size() > 1 && path.back() == '/') path.pop_back();
  if (path.front() == '/') return path;
  char current[PATH_MAX];
  if (getcwd(current, sizeof current) == nullptr) FailWithErrno("find the folder above", path);
  return std::string(current) + '/' + path;
}

// Whoever made the folder, or one above it, may have been killed before syncing its name.
void SyncNamesAbove(std::string path) {
  const dev_t device = PosixFile::Open(path, O_RDONLY).Status().st_dev;
  while (path != "/") {
    path.resize(std::max<size_t>(path.rfind('/'), 1));
    if (faccessat(AT_FDCWD, path.c_str(), R_OK | W_OK, AT_EACCESS) != 0) return;
    PosixFile folder = PosixFile::Open(path, O_RDONLY);
    if (folder.Status().st_dev != device) return;
    folder.Sync();
  }
}

}  // namespace

DbFolder::DbFolder(const std::string& path) : path_(Absolute(path)) {}

bool DbFolder::HoldsDb() const {
  if (StatusOf(catalog())) return true;
  if (const auto status = StatusOf(path_); status && !S_ISDIR(status->st_mode)) {
    Fail(ErrorKind::kUsage, "{} is a file, and a Drumlin database is a folder", path_);
  }
  const std::vector<std::string> names = ListFolder(path_);
  const bool is_being_made = std::ranges::count(names, kUnfinishedCatalog) > 0;
  // What a folder may hold and still count as empty: the top of a fresh disk has lost+found.
  const auto other = std::ranges::find_if_not(names, [&](const std::string& name) {
    return IsUnfinished(name) || name == "lost+found" || (is_being_made && name == kStoreRecord);
  });
  if (other == names.end()) return false;
  // Another process may have made the DB since the first look. Its catalog comes first.
  if (StatusOf(catalog())) return true;
  if (HasRemoteStore()) {
    Fail(ErrorKind::kCorruption,
         "{} is missing; `drumlin init NEW_FOLDER --store URL --restore`, with the URL in {}, "
         "brings back its last snapshot",
         catalog(), store_record());
  }
  if (StatusOf(data()) && StatusOf(leases())) {
    Fail(ErrorKind::kCorruption, "{} is missing", catalog());
  }
  Fail(ErrorKind::kUsage,
       "{} is not a Drumlin database: it holds other things, such as \"{}\"; a new database needs "
       "a new or empty folder",
       path_, *other);
}

bool DbFolder::HasRemoteStore() const { return StatusOf(store_record()).has_value(); }

bool DbFolder::IsWritable() const {
  return faccessat(AT_FDCWD, path_.c_str(), W_OK, AT_EACCESS) == 0 &&
         faccessat(AT_FDCWD, catalog().c_str(), W_OK, AT_EACCESS) == 0;
}

void DbFolder::PrepareForWriting(
    const std::function<void(const std::string& path)>& write_catalog) const {
  MakeFolder(path_);
  // Whoever gets the lock second finds everything made, and durable.
  PosixFile folder = PosixFile::Open(path_, O_RDONLY);
  folder.Lock();
  if (!HoldsDb()) MakeCatalog(write_catalog);
  MakeSubfolders();
}

void DbFolder::Create(const std::function<void(const std::string& path)>& write_catalog) const {
  const auto require_no_db = [this] {
    if (HoldsDb()) Fail(ErrorKind::kIo, "{} is a database already; name a new folder", path_);
  };
  require_no_db();
  const bool is_new = !StatusOf(path_);
  MakeFolder(path_);
  PosixFile folder = PosixFile::Open(path_, O_RDONLY);
  folder.Lock();
  require_no_db();
  try {
    MakeCatalog(write_catalog);
  } catch (...) {
    if (!StatusOf(catalog())) RemoveUnfinished();
    if (is_new) rmdir(path_.c_str());
    throw;
  }
  MakeSubfolders();
}

void DbFolder::RemoveUnfinished() const {
  // The record goes first, as without an unfinished catalog it is that of a lost one.
  RemoveFile(store_record());
  for (const std::string& name : ListFolder(path_)) {
    if (IsUnfinished(name)) RemoveFile(path_ + '/' + name);
  }
}

void DbFolder::MakeCatalog(
    const std::function<void(const std::string& path)>& write_catalog) const {
  SyncNamesAbove(path_);
  RemoveUnfinished();
  const std::string unfinished = (path_ + '/').append(kUnfinishedCatalog);
  // Made here, for an error that gives the system's reason.
  PosixFile::Open(unfinished, O_WRONLY | O_CREAT);
  write_catalog(unfinished);
  SyncPath(unfinished);
  if (rename(unfinished.c_str(), catalog().c_str()) != 0) FailWithErrno("create", catalog());
  SyncPath(path_);
}

void DbFolder::MakeSubfolders() const {
  if (!IsWritable()) FailWithErrno("write to the read-only database", path_);
  if (!HasRemoteStore()) MakeFolder(data());
  MakeFolder(leases());
}

}  // namespace drumlin
