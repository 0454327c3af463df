#include "storage/spill/remote_spill.h"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "storage/file_id.h"
#include "storage/id_names.h"

namespace drumlin {
namespace {

constexpr std::string_view kSuffix = ".spill";
// A request for this much takes hardly longer than one for a single byte.
constexpr size_t kWindowBytes = size_t{128} << 10;

// Empty if the name is not that of a spill object.
std::optional<std::string> OwnerOf(std::string_view name) {
  const std::string_view rest = AfterId(name);
  if (!rest.starts_with('-') || !rest.ends_with(kSuffix)) return {};
  return std::string(name.substr(0, name.size() - rest.size()));
}

}  // namespace

RemoteSpill::RemoteSpill(std::shared_ptr<Store> store, const std::string& leases_folder,
                         size_t object_bytes, size_t buffers)
    : store_(std::move(store)), object_bytes_(object_bytes), buffers_(buffers) {
  owner_.Acquire(leases_folder);
}

std::string RemoteSpill::NameOf(uint64_t number) const {
  return (owner_.id() + '-' + std::to_string(number)).append(kSuffix);
}

// A writer fills its objects in order, so the earliest unfinished one never waits for a later one.
uint64_t RemoteSpill::Write(std::span<const uint8_t> bytes, Holdings& holdings) {
  std::unique_lock lock(mutex_);
  const uint64_t start = end_;
  end_ += bytes.size();
  try {
    for (uint64_t position = start; !bytes.empty();) {
      const uint64_t number = position / object_bytes_;
      changed_.wait(lock, [&] {
        return failure_ || number < begun_ || (number == begun_ && begun_ - uploaded_ < buffers_);
      });
      if (failure_) std::rethrow_exception(failure_);
      Object& object = objects_[number];
      if (number == begun_) {
        object.bytes = Buffer(object_bytes_);
        ++begun_;
        changed_.notify_all();
      }
      if (holdings.insert(number).second) ++object.holders;
      const size_t offset = position % object_bytes_;
      const size_t count = std::min(bytes.size(), object_bytes_ - offset);
      std::memcpy(object.bytes.data() + offset, bytes.data(), count);
      object.filled += count;
      position += count;
      bytes = bytes.subspan(count);
      if (object.filled == object_bytes_) Upload(number, object, lock);
    }
  } catch (...) {
    // The stream now has a hole, which other writers would wait for.
    if (!lock.owns_lock()) lock.lock();
    if (!failure_) failure_ = std::current_exception();
    changed_.notify_all();
    throw;
  }
  return start;
}

void RemoteSpill::Upload(uint64_t number, Object& object, std::unique_lock<std::mutex>& lock) {
  const std::span<const uint8_t> whole = object.bytes.bytes();
  lock.unlock();
  // Isolated, lest this thread take up a writer that then waits for this very upload.
  tbb::this_task_arena::isolate([&] { store_->Write(NameOf(number), {&whole, 1}); });
  lock.lock();
  object.bytes = Buffer();
  ++uploaded_;
  changed_.notify_all();
}

void RemoteSpill::Read(uint64_t position, std::span<uint8_t> out) {
  while (!out.empty()) {
    const size_t count = std::min<uint64_t>(out.size(), object_bytes_ - position % object_bytes_);
    if (!ReadFromMemory(position, out.first(count))) ReadFromStore(position, out.first(count));
    position += count;
    out = out.subspan(count);
  }
}

bool RemoteSpill::ReadFromMemory(uint64_t position, std::span<uint8_t> out) {
  const std::lock_guard lock(mutex_);
  const Buffer& unsent = objects_.at(position / object_bytes_).bytes;
  if (unsent.size() > 0) {
    std::memcpy(out.data(), unsent.data() + position % object_bytes_, out.size());
    return true;
  }
  const auto window = std::ranges::find_if(windows_, [&](const Window& each) {
    return each.position <= position && position < each.position + each.bytes.size();
  });
  if (window == windows_.end()) return false;
  const size_t offset = position - window->position;
  const size_t rest = window->bytes.size() - offset;
  if (out.size() <= rest) std::memcpy(out.data(), window->bytes.data() + offset, out.size());
  if (out.size() < rest) {
    windows_.splice(windows_.begin(), windows_, window);
  } else {
    windows_.erase(window);
  }
  return out.size() <= rest;
}

void RemoteSpill::ReadFromStore(uint64_t position, std::span<uint8_t> out) {
  const size_t offset = position % object_bytes_;
  const auto read = [&](std::span<uint8_t> into) {
    tbb::this_task_arena::isolate(
        [&] { store_->Read(NameOf(position / object_bytes_), offset, into); });
  };
  const size_t window_bytes = std::min(kWindowBytes, object_bytes_ - offset);
  if (2 * out.size() > window_bytes) return read(out);

  Window window{position, Buffer(window_bytes)};
  read({window.bytes.data(), window_bytes});
  std::memcpy(out.data(), window.bytes.data(), out.size());
  const std::lock_guard lock(mutex_);
  windows_.push_front(std::move(window));
  if (windows_.size() > 1 + buffers_ * object_bytes_ / kWindowBytes) windows_.pop_back();
}

void RemoteSpill::Release(const Holdings& holdings) noexcept {
  for (const uint64_t number : holdings) {
    std::unique_lock lock(mutex_);
    const auto object = objects_.find(number);
    if (--object->second.holders > 0 || object->second.filled < object_bytes_) continue;
    objects_.erase(object);
    if (!can_delete_) continue;
    lock.unlock();
    try {
      store_->Remove(NameOf(number));
    } catch (const std::exception&) {
      // Each further try would wait out the retries of a lost store.
      lock.lock();
      can_delete_ = false;
    }
  }
}

// A statement locks before its first upload, so a listed object that is wanted has a held lock.
RemovedSpill RemoveDeadSpill(Store& store, const std::string& leases_folder,
                             const std::function<void()>& interrupt) {
  std::set<std::string> dead;
  for (const std::string& name : store.List()) {
    const std::optional<std::string> owner = OwnerOf(name);
    if (owner && !SessionLock::IsHeld(leases_folder, *owner)) dead.insert(name);
  }
  if (dead.empty()) return {};

  RemovedSpill removed;
  // A statement that ended since the first listing has deleted its own.
  for (const std::string& name : store.List()) {
    if (!dead.contains(name)) continue;
    interrupt();
    removed.bytes += store.Size(name);
    store.Remove(name);
    ++removed.objects;
  }
  return removed;
}

}  // namespace drumlin
