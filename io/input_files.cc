#include "io/input_files.h"

#include <fnmatch.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <filesystem>
#include <map>
#include <set>

#include "core/error.h"
#include "core/text_scanner.h"
#include "io/file_format.h"
#include "io/folder_columns.h"
#include "io/remote/remote_object.h"
#include "io/spooled_pipes.h"

namespace drumlin {
namespace {

namespace fs = std::filesystem;

// Takes the digits that start `text`, and gives them without leading zeros.
std::string_view TakeNumber(std::string_view& text) {
  const std::string_view digits = TextScanner(text).TakeDigits();
  text.remove_prefix(digits.size());
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

// part-2 comes before part-10.
bool NaturallyBefore(const fs::path& left, const fs::path& right) {
  std::string_view a = left.native();
  std::string_view b = right.native();
  while (!a.empty() && !b.empty()) {
    if (IsAsciiDigit(a.front()) && IsAsciiDigit(b.front())) {
      const std::string_view x = TakeNumber(a);
      const std::string_view y = TakeNumber(b);
      if (x != y) return x.size() != y.size() ? x.size() < y.size() : x < y;
    } else if (a.front() == b.front()) {
      a.remove_prefix(1);
      b.remove_prefix(1);
    } else {
      return a < b;
    }
  }
  return a != b ? a < b : left.native() < right.native();
}

// Also markers such as _SUCCESS, but not a folder such as _year=2026.
bool IsHidden(const std::string& name) {
  return name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string::npos);
}

std::vector<fs::path> ListFolder(const fs::path& folder) {
  std::vector<fs::path> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder)) {
    const std::string name = entry.path().filename();
    if (!IsHidden(name)) entries.push_back(folder / name);
  }
  std::ranges::sort(entries, NaturallyBefore);
  return entries;
}

bool HasWildcard(const std::string& text) { return text.find_first_of("*?[") != std::string::npos; }

// The folder that a glob starts from, or else the path itself.
std::string RootOf(const std::string& pattern) {
  if (!HasWildcard(pattern)) return pattern;
  return pattern.substr(0, pattern.rfind('/', pattern.find_first_of("*?[")) + 1);
}

using Names = std::span<const fs::path>;

bool MatchesName(const fs::path& part, const fs::path& name) {
  if (!HasWildcard(part)) return part == name;
  return !IsHidden(name) && fnmatch(part.c_str(), name.c_str(), 0) == 0;
}

enum class Reach : uint8_t { kNone, kInFolder, kNamed };

// How a glob reaches an object: as AddGlob would, if its key were a path.
Reach ReachOf(Names parts, Names names) {
  if (names.empty()) return parts.empty() ? Reach::kNamed : Reach::kNone;
  if (parts.empty()) return std::ranges::any_of(names, IsHidden) ? Reach::kNone : Reach::kInFolder;
  if (parts.front() == "**") {
    const Reach here = ReachOf(parts.subspan(1), names);
    return IsHidden(names.front()) ? here : std::max(here, ReachOf(parts, names.subspan(1)));
  }
  if (!MatchesName(parts.front(), names.front())) return Reach::kNone;
  return ReachOf(parts.subspan(1), names.subspan(1));
}

std::vector<fs::path> Split(const fs::path& path) { return {path.begin(), path.end()}; }

// All that a glob could reach under `base`. Of the folders there it lists only those that match.
std::vector<InputFile> ListForGlob(const RemoteBucket& bucket, const S3Url& base, Names parts) {
  const bool takes_all = parts.empty() || parts.front() == "**";
  RemoteBucket::Listing listing = bucket.List(base, takes_all);
  for (const S3Url& folder : listing.folders) {
    if (takes_all || !MatchesName(parts.front(), fs::path(folder.key).filename())) continue;
    std::ranges::move(bucket.List(folder, true).objects, std::back_inserter(listing.objects));
  }
  std::ranges::sort(listing.objects, [](const InputFile& left, const InputFile& right) {
    return std::ranges::lexicographical_compare(fs::path(left.path), fs::path(right.path),
                                                NaturallyBefore);
  });
  return std::move(listing.objects);
}

class FileFinder {
 public:
  explicit FileFinder(const FileSearch& search) : search_(search) {}

  void AddPattern(const std::string& pattern) {
    if (const InputFile* copy = search_.pipes != nullptr ? search_.pipes->Find(pattern) : nullptr) {
      if (seen_.insert(pattern).second) files_.push_back(*copy);
      return;
    }
    const size_t first = files_.size();
    AddMatches(pattern);
    if (!search_.folder_columns) return;
    const std::string root = RootOf(pattern);
    for (InputFile& file : std::span(files_).subspan(first)) {
      file.key_folders = KeyFoldersOf(file.path, root);
    }
  }

  std::vector<InputFile> TakeFiles() { return std::move(files_); }

 private:
  void AddMatches(const std::string& pattern) {
    matches_ = 0;
    if (IsRemotePath(pattern, "download the files first")) return AddRemote(pattern);
    const fs::path path = pattern;
    if (fs::exists(path)) {
      AddNamed(path);
      if (matches_ == 0) FailAsEmpty(pattern);
      return;
    }
    if (!HasWildcard(pattern)) Fail(ErrorKind::kIo, "{}: no such file or folder", pattern);
    AddGlob({}, Split(path));
    if (matches_ == 0) Fail(ErrorKind::kIo, "{}: no file matches", pattern);
  }

  [[noreturn]] static void FailAsEmpty(const std::string& folder) {
    Fail(ErrorKind::kIo, "{}: the folder holds no file to load; the known extensions are {}",
         folder, kKnownExtensions);
  }

  void AddRemote(const std::string& pattern) {
    const S3Url url = S3Url::Parse(pattern);
    std::shared_ptr<const RemoteBucket>& bucket = buckets_[url.bucket];
    if (bucket == nullptr) bucket = std::make_shared<RemoteBucket>(url);
    if (!pattern.ends_with('/')) {
      if (std::optional<InputFile> object = bucket->Find(url)) return AddObject(*std::move(object));
    }
    // As on disk, a folder that has the very name outranks the glob.
    if (AddObjects(*bucket, url, {})) {
      if (matches_ == 0) FailAsEmpty(pattern);
      return;
    }
    if (!HasWildcard(url.key)) Fail(ErrorKind::kIo, "{}: no such object or folder", pattern);
    const std::vector<fs::path> all = Split(url.key);
    Names parts = all;
    S3Url base{url.bucket, ""};
    for (; !HasWildcard(parts.front()); parts = parts.subspan(1)) {
      base = base.Child(parts.front().native());
    }
    AddObjects(*bucket, base, parts);
    if (matches_ == 0) Fail(ErrorKind::kIo, "{}: no object matches", pattern);
  }

  // False if it came across no object at all.
  bool AddObjects(const RemoteBucket& bucket, const S3Url& base, Names parts) {
    const std::vector<InputFile> objects = ListForGlob(bucket, base, parts);
    const size_t base_length = base.ToString().size() + 1;
    for (const InputFile& object : objects) {
      const Reach reach = ReachOf(parts, Split(object.path.substr(base_length)));
      if (reach == Reach::kNone) continue;
      if (reach == Reach::kNamed || KindOfDataFile(object)) {
        AddObject(object);
      } else if (search_.ignored != nullptr) {
        search_.ignored->push_back(object.path);
      }
    }
    return !objects.empty();
  }

  void AddObject(InputFile object) {
    ++matches_;
    if (seen_.insert(object.path).second) files_.push_back(std::move(object));
  }

  void AddNamed(const fs::path& path) {
    if (fs::is_directory(path)) {
      AddFolder(path);
    } else if (fs::is_regular_file(path)) {
      AddFile(path);
    } else {
      Fail(ErrorKind::kIo, "{}: it is no file or folder; save its data to a file first",
           path.native());
    }
  }

  void AddFile(const fs::path& path) {
    ++matches_;
    if (seen_.insert(fs::canonical(path)).second) files_.push_back({path, fs::file_size(path)});
  }

  void AddFolder(const fs::path& folder) {
    // Links may lead in a circle.
    const auto [entered, is_new] = open_folders_.insert(fs::canonical(folder));
    if (!is_new) return;
    for (const fs::path& entry : ListFolder(folder)) {
      if (fs::is_directory(entry)) {
        AddFolder(entry);
      } else if (fs::is_regular_file(entry) ? KindOfDataFile({entry})
                                            : KindByExtension(entry.native())) {
        AddFile(entry);
      } else if (search_.ignored != nullptr) {
        search_.ignored->push_back(entry);
      }
    }
    open_folders_.erase(entered);
  }

  void AddGlob(const fs::path& base, Names parts) {
    if (parts.empty()) {
      if (fs::exists(base)) AddNamed(base);
    } else if (!HasWildcard(parts.front())) {
      AddGlob(base / parts.front(), parts.subspan(1));
    } else if (base.empty() || fs::is_directory(base)) {
      const bool any_depth = parts.front() == "**";
      if (any_depth) AddGlob(base, parts.subspan(1));
      for (const fs::path& entry : ListFolder(base)) {
        if (any_depth) {
          if (!fs::is_symlink(entry)) AddGlob(entry, parts);
        } else if (fnmatch(parts.front().c_str(), entry.filename().c_str(), 0) == 0) {
          AddGlob(entry, parts.subspan(1));
        }
      }
    }
  }

  const FileSearch& search_;
  std::vector<InputFile> files_;
  std::map<std::string, std::shared_ptr<const RemoteBucket>> buckets_;
  std::set<std::string> seen_;
  std::set<std::string> open_folders_;
  size_t matches_ = 0;  // Of the current pattern, with the files that an earlier one gave.
};

}  // namespace

std::vector<InputFile> FindInputFiles(std::span<const std::string> patterns,
                                      const FileSearch& search) {
  FileFinder finder(search);
  try {
    for (const std::string& pattern : patterns) finder.AddPattern(pattern);
  } catch (const fs::filesystem_error& error) {
    Fail(ErrorKind::kIo, "{}: {}", error.path1().native(), error.code().message());
  }
  return finder.TakeFiles();
}

void ForEachFile(size_t count, const std::function<void(size_t)>& work) {
  std::vector<std::exception_ptr> errors(count);
  std::atomic<size_t> failed = count;
  tbb::parallel_for(size_t{0}, count, [&](size_t i) {
    if (i > failed) return;
    try {
      // Isolated, so that a thread that waits for one file's blocks does not open another.
      tbb::this_task_arena::isolate([&] { work(i); });
    } catch (...) {
      errors[i] = std::current_exception();
      failed = i;
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace drumlin
