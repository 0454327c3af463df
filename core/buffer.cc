#include "core/buffer.h"

#include <mimalloc.h>

#include <algorithm>
#include <cstring>
#include <new>

#include "core/huge_pages.h"
#include "core/resident_limit.h"

namespace drumlin {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
// A sanitizer knows only the memory that it hands out itself.
void* Allocate(size_t size) { return ::operator new(size, std::align_val_t{Buffer::kAlignment}); }
void Free(void* data) { ::operator delete(data, std::align_val_t{Buffer::kAlignment}); }
#else
// mimalloc is given huge pages, and keeps freed ones for a moment. With malloc, each query pays a
// page fault for every 4 KB of its tables. It does not replace the host program's malloc.
void* Allocate(size_t size) {
  [[maybe_unused]] static const bool has_huge_pages = AddHugePageArena();
  ResidentLimit::NoteAllocation(size);
  void* data = mi_malloc_aligned(size, Buffer::kAlignment);
  if (data == nullptr) throw std::bad_alloc();
  return data;
}
void Free(void* data) { mi_free(data); }
#endif

}  // namespace

Buffer Buffer::Zeroed(size_t size) {
  Buffer buffer(size);
  if (size > 0) std::memset(buffer.data_, 0, size);
  return buffer;
}

Buffer Buffer::CopyOf(std::span<const uint8_t> bytes) {
  Buffer buffer;
  buffer.Append(bytes.data(), bytes.size());
  return buffer;
}

Buffer::~Buffer() { Free(data_); }

void Buffer::Append(const void* bytes, size_t count) {
  if (count == 0) return;
  Resize(size_ + count);
  std::memcpy(data_ + size_ - count, bytes, count);
}

void Buffer::Grow(size_t size) {
  Buffer grown;
  grown.capacity_ = std::max(size, 2 * capacity_);
  grown.data_ = static_cast<uint8_t*>(Allocate(grown.capacity_ + kPadding));
  if (size_ > 0) std::memcpy(grown.data_, data_, size_);
  Swap(grown);
}

}  // namespace drumlin
