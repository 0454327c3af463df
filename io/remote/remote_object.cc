#include "io/remote/remote_object.h"

#include <arrow/io/interfaces.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/error.h"
#include "io/s3/s3_file_system.h"
#include "io/s3/s3_store.h"
#include "storage/url_scheme.h"

namespace drumlin {
namespace {

// A head and a tail for each of the files that threads have open.
constexpr size_t kMostEdges = 64;

template <typename T>
T Ensure(arrow::Result<T> result, std::string_view action, const S3Url& url) {
  if (!result.ok()) FailS3(result.status(), action, url);
  return std::move(result).ValueUnsafe();
}

// From BUCKET/KEY.
S3Url UrlOf(const std::string& path) {
  const size_t slash = path.find('/');
  return {path.substr(0, slash), path.substr(slash + 1)};
}

int64_t NanosOf(const arrow::fs::FileInfo& info) { return info.mtime().time_since_epoch().count(); }

}  // namespace

bool IsRemotePath(std::string_view path, std::string_view advice) {
  if (S3Url::Matches(path)) return true;
  if (!IsUrl(path)) return false;
  Fail(ErrorKind::kUsage,
       "{} URLs are not supported, only local paths and s3://BUCKET/KEY; {}, or set "
       "AWS_ENDPOINT_URL to the store's S3-compatible endpoint and use s3://",
       SchemeOfUrl(path), advice);
}

RemoteBucket::RemoteBucket(const S3Url& url)
    : files_(OpenS3FileSystem(url)), ranges_(OpenS3Store({url.bucket, ""})) {}

InputFile RemoteBucket::MakeInput(const std::string& path, int64_t size,
                                  int64_t modified_nanos) const {
  const S3Url url = UrlOf(path);
  const auto bytes = static_cast<uint64_t>(size);
  return {url.ToString(), bytes,
          std::make_shared<const RemoteObject>(shared_from_this(), url, bytes, modified_nanos)};
}

std::optional<InputFile> RemoteBucket::Find(const S3Url& url) const {
  if (url.key.empty()) return {};
  const arrow::fs::FileInfo info = Ensure(files_->GetFileInfo(url.Path()), "read", url);
  if (!info.IsFile()) return {};
  return MakeInput(info.path(), info.size(), NanosOf(info));
}

RemoteBucket::Listing RemoteBucket::List(const S3Url& folder, bool recursive) const {
  arrow::fs::FileSelector selector;
  selector.base_dir = folder.Path();
  selector.recursive = recursive;
  auto infos = files_->GetFileInfo(selector);
  if (!infos.ok() && FaultOf(infos.status()) == S3Fault::kNoObject) return {};
  Listing listing;
  for (const arrow::fs::FileInfo& info : Ensure(std::move(infos), "list", folder)) {
    if (info.IsDirectory()) {
      listing.folders.push_back(UrlOf(info.path()));
    } else {
      listing.objects.push_back(MakeInput(info.path(), info.size(), NanosOf(info)));
    }
  }
  return listing;
}

RemoteObject::RemoteObject(std::shared_ptr<const RemoteBucket> bucket, S3Url url,
                           uint64_t size_bytes, int64_t modified_nanos)
    : bucket_(std::move(bucket)),
      url_(std::move(url)),
      size_bytes_(size_bytes),
      modified_nanos_(modified_nanos) {}

void RemoteObject::FailAsChanged() const {
  Fail(ErrorKind::kData, "{}: it changed while it was being read", url_.ToString());
}

// A time alone would not do: stores keep it to the second.
std::string RemoteObject::FetchFingerprint() const {
  const auto file = Ensure(bucket_->files_->OpenInputFile(url_.Path()), "read", url_);
  if (std::cmp_not_equal(Ensure(file->GetSize(), "read", url_), size_bytes_)) FailAsChanged();
  const auto metadata = Ensure(file->ReadMetadata(), "read", url_);
  const auto header = [&](const char* name) {
    return metadata == nullptr ? std::string() : metadata->Get(name).ValueOr("");
  };
  std::string tag = header("ETag");
  std::erase(tag, '"');
  if (!tag.empty()) return fmt::format("etag:{}:{}", tag, size_bytes_);
  return fmt::format("time:{}:{}:{}", header("Last-Modified"), size_bytes_, url_.Path());
}

void RemoteObject::Read(uint64_t offset, std::span<uint8_t> out) const {
  try {
    bucket_->ranges_->Read(url_.key, offset, out);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCorruption) FailAsChanged();
    throw;
  }
}

bool RemoteObject::ReadEdge(uint64_t offset, std::span<uint8_t> out) const {
  uint64_t begin = 0;
  uint64_t bytes = std::min(size_bytes_, kHeadBytes);
  if (offset + out.size() > bytes) {
    begin = size_bytes_ - kTailBytes;
    bytes = kTailBytes;
    if (offset < begin) return false;
  }
  std::memcpy(out.data(), Edge(begin, bytes)->data() + (offset - begin), out.size());
  return true;
}

std::shared_ptr<const std::string> RemoteObject::Edge(uint64_t offset, uint64_t bytes) const {
  const std::string path = url_.Path();
  std::list<RemoteBucket::Edge>& edges = bucket_->edges_;
  {
    const std::lock_guard lock(bucket_->mutex_);
    const auto found = std::ranges::find_if(edges, [&](const RemoteBucket::Edge& edge) {
      return edge.offset == offset && edge.bytes->size() == bytes && edge.path == path;
    });
    if (found != edges.end()) {
      edges.splice(edges.begin(), edges, found);
      return found->bytes;
    }
  }
  auto fetched = std::make_shared<std::string>(bytes, '\0');
  Read(offset, {reinterpret_cast<uint8_t*>(fetched->data()), fetched->size()});
  const std::lock_guard lock(bucket_->mutex_);
  edges.push_front({path, offset, fetched});
  if (edges.size() > kMostEdges) edges.pop_back();
  return fetched;
}

}  // namespace drumlin
