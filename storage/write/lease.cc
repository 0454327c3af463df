#include "storage/write/lease.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/error.h"
#include "storage/file_contents.h"
#include "storage/file_id.h"
#include "storage/wire.h"
#include "storage/write/write_tag.h"

namespace drumlin {
namespace {

// A small share of the usual limit of 1,024 descriptors.
constexpr size_t kMaxOpenWriterLeases = 32;

}  // namespace

LeaseFile::LeaseFile(const std::string& leases_folder, std::string_view suffix) {
  // Until it is locked, a lease looks like a crashed one, and may be cleared away as such.
  do {
    id_ = FileId::Random().Hex();
    path_ = (leases_folder + '/' + id_).append(suffix);
    file_.emplace(PosixFile::Open(path_, O_WRONLY | O_CREAT | O_EXCL));
    file_->Lock();
  } while (file_->Status().st_nlink == 0);
}

LeaseFile::~LeaseFile() {
  if (process_.IsThisOne()) unlink(path_.c_str());
}

WriterLease::WriterLease(const std::string& leases_folder) : lease_(leases_folder, kWriterSuffix) {}

void WriterLease::Announce(const std::string& name) {
  const std::string line = name + '\n';
  const std::lock_guard lock(mutex_);
  // Over whatever a failed write has left of another line.
  lease_.file().WriteAt(announced_.size(), AsBytes(line));
  announced_ += line;
}

void WriterLease::RequireIntact() {
  const std::lock_guard lock(mutex_);
  const std::optional<PosixFile> file = PosixFile::OpenIfPresent(lease_.path(), O_RDONLY);
  if (file && AsText(ContentsOf(*file).bytes()).starts_with(announced_)) return;
  Fail(ErrorKind::kCorruption, "{} is {}, so maintenance may have deleted the files of this write",
       lease_.path(), file ? "damaged" : "missing");
}

std::shared_ptr<WriterLease> WriterLeases::Take() {
  const std::lock_guard lock(mutex_);
  std::erase_if(open_, [](const auto& lease) { return lease.expired(); });
  std::shared_ptr<WriterLease> lease =
      open_.size() >= kMaxOpenWriterLeases ? open_.back().lock() : nullptr;
  if (lease != nullptr) return lease;
  lease = std::make_shared<WriterLease>(folder_);
  open_.push_back(lease);
  return lease;
}

std::unordered_set<std::string> AnnouncedFiles(const PosixFile& writer_lease) {
  const Buffer contents = ContentsOf(writer_lease);
  const std::string_view text = AsText(contents.bytes());
  std::unordered_set<std::string> names;
  size_t begin = 0;
  for (size_t end = text.find('\n'); end != std::string::npos; end = text.find('\n', begin)) {
    names.emplace(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return names;
}

std::unordered_set<std::string> FilesBeingWritten(const std::string& leases_folder) {
  std::unordered_set<std::string> names;
  for (const std::string& lease : ListFolder(leases_folder)) {
    if (!lease.ends_with(kWriterSuffix)) continue;
    std::optional<PosixFile> file = PosixFile::OpenIfPresent(leases_folder + '/' + lease, O_RDONLY);
    if (file && file->IsLockedElsewhere()) names.merge(AnnouncedFiles(*file));
  }
  return names;
}

bool IsAnnounced(const std::unordered_set<std::string>& announced, const std::string& name) {
  if (announced.contains(name)) return true;
  const std::optional<WriteTag> tag = WriteTag::OfName(name);
  return tag && announced.contains(tag->LeaseLine());
}

}  // namespace drumlin
