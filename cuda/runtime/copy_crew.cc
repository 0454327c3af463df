#include "cuda/runtime/copy_crew.h"

#include <algorithm>
#include <cstring>

namespace drumlin::gpu {
namespace {

// About as long to copy as a thread takes to wake.
constexpr size_t kShareBytes = 128 << 10;

void Perform(const PaddedCopy& copy) {
  if (!copy.from.empty()) std::memcpy(copy.to, copy.from.data(), copy.from.size());
  std::memset(copy.to + copy.from.size(), 0, copy.bytes - copy.from.size());
}

}  // namespace

PaddedCopy PaddedCopy::TakeFront(size_t count) {
  count = std::min(count, bytes);
  const PaddedCopy front{to, from.first(std::min(count, from.size())), count};
  *this = {to + count, from.subspan(front.from.size()), bytes - count};
  return front;
}

CopyCrew::CopyCrew(unsigned threads) {
  for (unsigned i = 1; i < threads; ++i) {
    helpers_.emplace_back([this](const std::stop_token& stop) { Serve(stop); });
  }
}

void CopyCrew::Run(std::span<const PaddedCopy> copies) {
  size_t bytes = 0;
  for (const PaddedCopy& copy : copies) bytes += copy.bytes;
  if (bytes <= kShareBytes || helpers_.empty()) {
    std::ranges::for_each(copies, Perform);
    return;
  }

  const auto job = std::make_shared<Job>();
  for (PaddedCopy rest : copies) {
    while (rest.bytes > 0) job->shares.push_back(rest.TakeFront(kShareBytes));
  }
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(job);
  }
  posted_.notify_all();
  job->Work();
  // Each helper has at most one share left, which is quicker than a sleep.
  while (job->done < job->shares.size()) std::this_thread::yield();
  const std::lock_guard lock(mutex_);
  std::erase(jobs_, job);
}

void CopyCrew::Job::Work() {
  for (size_t share = taken++; share < shares.size(); share = taken++) {
    Perform(shares[share]);
    ++done;
  }
}

void CopyCrew::Serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [&] { return !jobs_.empty(); })) {
    const std::shared_ptr<Job> job = jobs_.front();
    lock.unlock();
    job->Work();
    lock.lock();
    std::erase(jobs_, job);
  }
}

}  // namespace drumlin::gpu
