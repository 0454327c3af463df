#include "engine/remote/store_prefix.h"

#include <fcntl.h>

#include <cstdio>

#include "core/error.h"
#include "engine/remote/small_record.h"
#include "io/s3/s3_store.h"
#include "storage/file_contents.h"
#include "storage/posix_file.h"

namespace drumlin {

StorePrefix StorePrefix::At(std::string_view url) {
  const S3Url root = S3Url::Parse(url);
  const std::shared_ptr<S3Client> client = NewS3Client();
  const auto under = [&](std::string_view name) { return OpenS3Store(root.Child(name), client); };
  return {root.ToString(), under("data"), under("catalog"), under("owners"), under("spill")};
}

std::optional<StorePrefix> StorePrefix::Of(const DbFolder& folder) {
  const std::optional<PosixFile> file = PosixFile::OpenIfPresent(folder.store_record(), O_RDONLY);
  if (!file) return std::nullopt;
  const std::string url =
      DecodeRecord(ContentsOf(*file).bytes(), {"url"}, folder.store_record()).at("url");
  try {
    S3Url::Parse(url);
  } catch (const Error& error) {
    Fail(ErrorKind::kCorruption, "{} is damaged: {}", folder.store_record(), error.what());
  }
  return At(url);
}

void StorePrefix::RecordIn(const DbFolder& folder) const {
  const std::string path = folder.store_record();
  const std::string unfinished = path + ".new";
  const std::vector<uint8_t> bytes = EncodeRecord({{"url", url}});
  PosixFile file = PosixFile::Open(unfinished, O_WRONLY | O_CREAT | O_TRUNC);
  file.WriteAt(0, bytes);
  file.Sync();
  if (rename(unfinished.c_str(), path.c_str()) != 0) FailWithErrno("create", path);
  SyncPath(folder.path());
}

}  // namespace drumlin
