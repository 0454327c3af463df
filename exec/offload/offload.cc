#include "exec/offload/offload.h"

#include "cuda/device.h"
#include "exec/offload/experience.h"

namespace drumlin {

Offload::Offload(OffloadMode mode, std::string label, Opener open)
    : mode_(mode),
      label_(std::move(label)),
      open_(std::move(open)),
      experience_(std::make_unique<Experience>()) {}

Offload::~Offload() {
  if (opener_.joinable()) opener_.join();
}

void Offload::DropCache() {
  if (const std::shared_ptr<gpu::Cache> cache = state().cache) cache->Clear();
  experience_->ForgetMisses();
}

uint64_t Offload::cached_bytes() const {
  const std::shared_ptr<gpu::Cache> cache = state().cache;
  return cache != nullptr ? cache->held_bytes() : 0;
}

Offload::State Offload::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

// Starting a GPU is slow, so it happens outside the lock, where only those who need it wait.
Offload::State Offload::Open() {
  std::call_once(opened_, [this] {
    State opened;
    try {
      opened.device = open_();
      // All of it, as working memory outranks the cache.
      opened.cache = opened.device->NewCache(opened.device->memory_bytes());
    } catch (const std::exception& failure) {
      opened = {.failure = failure.what()};
    }
    const std::scoped_lock lock(mutex_);
    state_ = std::move(opened);
  });
  return state();
}

void Offload::OpenInBackground() {
  const std::scoped_lock lock(mutex_);
  if (opener_.joinable() || state_.device != nullptr || !state_.failure.empty()) return;
  opener_ = std::thread([this] { Open(); });
  state_.is_opening = true;
}

void Offload::Lose(const std::string& reason) {
  State lost{.failure = reason};
  const std::scoped_lock lock(mutex_);
  if (state_.failure.empty()) std::swap(state_, lost);
}

}  // namespace drumlin
