#include "storage/cache/fetcher.h"

#include <algorithm>
#include <system_error>

#include "core/error.h"

namespace drumlin {
namespace {

// An object store gives some 100 MB/s to one connection, after tens of milliseconds.
constexpr size_t kMaxThreads = 32;
// Past this, a round trip is a small part of a request, and two connections are faster than one.
constexpr uint64_t kMaxMergedBytes = uint64_t{8} << 20;
// A request spans unwanted chunks if they are tiny, or add at most a quarter to the wanted bytes
// and take less time than a round trip.
constexpr uint64_t kFreeGapBytes = 1024;
constexpr uint64_t kMaxGapBytes = uint64_t{1} << 20;
constexpr uint64_t kWantedPerGapByte = 4;

uint64_t Extent(std::span<const ChunkLocation> run) { return run.back().end() - run[0].offset; }

// `chunks` ascend.
std::vector<std::span<const ChunkLocation>> Merge(std::span<const ChunkLocation> chunks) {
  std::vector<std::span<const ChunkLocation>> runs;
  while (!chunks.empty()) {
    size_t count = 1;
    for (uint64_t wanted = chunks[0].bytes; count < chunks.size(); ++count) {
      wanted += chunks[count].bytes;
      const uint64_t extent = Extent(chunks.first(count + 1));
      const uint64_t gap = chunks[count].offset - chunks[count - 1].end();
      const bool is_cheap = gap <= kMaxGapBytes && (extent - wanted) * kWantedPerGapByte <= wanted;
      if (extent > kMaxMergedBytes || (gap > kFreeGapBytes && !is_cheap)) break;
    }
    runs.push_back(chunks.first(count));
    chunks = chunks.subspan(count);
  }
  return runs;
}

}  // namespace

// One ranged read. Its last owner must not hold the lock.
struct Fetcher::Request : std::enable_shared_from_this<Request> {
  enum class State : uint8_t { kQueued, kRunning, kDone };

  Request(Fetcher& owner, const Store& source, std::span<const ChunkLocation> run)
      : fetcher(owner),
        store(source),
        chunks(run.begin(), run.end()),
        untaken(run.size(), true),
        bytes(std::make_shared<Buffer>(Extent(run))) {}

  ~Request() {
    if (!is_enqueued || !fetcher.process_.IsThisOne()) return;
    std::unique_lock lock(fetcher.mutex_);
    if (state == State::kQueued) std::erase(fetcher.queue_, this);
    fetcher.finished_.wait(lock, [this] { return state != State::kRunning; });
    fetcher.Forget(*this);
  }

  std::span<const uint8_t> Part(const Buffer& all, const ChunkLocation& chunk) const {
    return all.bytes().subspan(chunk.offset - chunks[0].offset, chunk.bytes);
  }

  Fetcher& fetcher;
  const Store& store;
  const std::vector<ChunkLocation> chunks;
  bool is_enqueued = false;
  State state = State::kQueued;
  std::vector<bool> untaken;
  std::shared_ptr<Buffer> bytes;  // Null once every chunk has been taken.
  std::exception_ptr error;
};

struct Fetcher::Requests {
  std::shared_ptr<const void> owner;  // First, to outlive the rest.
  std::vector<std::shared_ptr<Request>> requests;
};

Fetcher::~Fetcher() {
  // A child of fork() has none of the threads, and would wait for them forever.
  if (!process_.IsThisOne()) std::ignore = threads_.release();
}

Prefetched Fetcher::Start(const Store& store, std::vector<ChunkLocation> chunks, Need need,
                          std::shared_ptr<const void> owner) {
  auto held = std::make_shared<Requests>(Requests{.owner = std::move(owner)});
  if (chunks.empty()) return held;
  held->requests.reserve(chunks.size());
  std::ranges::sort(chunks, {}, &ChunkLocation::offset);
  const auto repeats = std::ranges::unique(chunks, {}, &ChunkLocation::column_id);
  chunks.erase(repeats.begin(), repeats.end());

  const std::lock_guard lock(mutex_);
  std::erase_if(chunks, [&](const ChunkLocation& chunk) {
    std::shared_ptr<Request> other = Find(chunk);
    if (other == nullptr) return disk_.Has(chunk);
    held->requests.push_back(std::move(other));
    return true;
  });
  const std::vector<std::span<const ChunkLocation>> runs = Merge(chunks);
  uint64_t bytes = 0;
  for (const auto run : runs) bytes += Extent(run);
  if (need == Need::kSoon && bytes > 0 && held_bytes_ + bytes > ahead_bytes_) return nullptr;
  for (const auto run : runs) {
    Enqueue(*held->requests.emplace_back(std::make_shared<Request>(*this, store, run)), need);
  }
  return held;
}

std::shared_ptr<Fetcher::Request> Fetcher::Find(const ChunkLocation& chunk) const {
  const auto found = requests_.find(KeyOf(chunk));
  return found != requests_.end() ? found->second->weak_from_this().lock() : nullptr;
}

void Fetcher::Enqueue(Request& request, Need need) {
  request.is_enqueued = true;
  held_bytes_ += request.bytes->size();
  memory_.GiveWay(request.bytes->size());
  queue_.insert(need == Need::kNow ? queue_.begin() : queue_.end(), &request);
  for (const ChunkLocation& chunk : request.chunks) requests_[KeyOf(chunk)] = &request;
  if (working_threads_ == kMaxThreads) return;

  threads_->remove_if([](const std::future<void>& thread) {
    return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  std::list<std::future<void>> added(1);
  try {
    added.front() = std::async(std::launch::async, [this] {
      std::unique_lock lock(mutex_);
      while (!queue_.empty()) Run(*queue_.front(), lock);
      --working_threads_;
    });
  } catch (const std::system_error&) {
    return;  // Whoever reads a request that is still queued runs it.
  }
  threads_->splice(threads_->end(), added);
  ++working_threads_;
}

void Fetcher::Run(Request& request, std::unique_lock<std::mutex>& lock) {
  std::erase(queue_, &request);
  request.state = Request::State::kRunning;
  Buffer& bytes = *request.bytes;
  lock.unlock();
  try {
    const ChunkLocation& first = request.chunks[0];
    request.store.Read(first.file.PartitionName(), first.offset, {bytes.data(), bytes.size()});
    for (const ChunkLocation& chunk : request.chunks) {
      const std::span<const uint8_t> stored = request.Part(bytes, chunk);
      if (chunk.Matches(stored)) disk_.Put(chunk, stored);
    }
  } catch (...) {
    request.error = std::current_exception();
  }
  lock.lock();
  request.state = Request::State::kDone;
  finished_.notify_all();
}

void Fetcher::Forget(Request& request) {
  if (request.bytes == nullptr) return;
  for (const ChunkLocation& chunk : request.chunks) {
    const auto found = requests_.find(KeyOf(chunk));
    if (found != requests_.end() && found->second == &request) requests_.erase(found);
  }
  held_bytes_ -= request.bytes->size();
  memory_.TakeBack(request.bytes->size());
  request.bytes = nullptr;
}

std::optional<Buffer> Fetcher::Take(const ChunkLocation& chunk) {
  std::shared_ptr<Request> request;
  std::unique_lock lock(mutex_);
  request = Find(chunk);
  if (request == nullptr) return std::nullopt;
  if (request->state == Request::State::kQueued) Run(*request, lock);
  finished_.wait(lock, [&] { return request->state == Request::State::kDone; });
  const std::shared_ptr<const Buffer> bytes = request->bytes;
  const auto place = std::ranges::find(request->chunks, chunk.column_id, &ChunkLocation::column_id);
  request->untaken[place - request->chunks.begin()] = false;
  // An error goes to those who wait for it now. A later reader asks the store again.
  if (request->error || std::ranges::count(request->untaken, true) == 0) Forget(*request);
  lock.unlock();

  try {
    if (request->error) std::rethrow_exception(request->error);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorruption) throw;
    return std::nullopt;  // The file may end after this chunk.
  }
  if (bytes == nullptr || !chunk.Matches(request->Part(*bytes, chunk))) return std::nullopt;
  return Buffer::CopyOf(request->Part(*bytes, chunk));
}

Fetcher::Stored Fetcher::Read(const Store& store, const ChunkLocation& chunk) {
  if (std::optional<Buffer> fetched = Take(chunk)) return {std::move(*fetched)};
  if (std::optional<Buffer> kept = disk_.Get(chunk)) return {std::move(*kept), /*from_disk=*/true};
  Buffer bytes(chunk.bytes);
  store.Read(chunk.file.PartitionName(), chunk.offset, {bytes.data(), bytes.size()});
  if (chunk.Matches(bytes.bytes())) disk_.Put(chunk, bytes.bytes());
  return {std::move(bytes)};
}

}  // namespace drumlin
