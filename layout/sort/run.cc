#include "layout/sort/run.h"

#include <algorithm>

#include "layout/sort/page_packer.h"

namespace drumlin {

Run::Run(std::vector<PagePtr> pages, size_t row_bytes)
    : pages_(std::move(pages)), row_bytes_(row_bytes) {
  for (const PagePtr& page : pages_) {
    size_ += page->size();
    resident_bytes_ += page->bytes().size();
    heaviest_page_ = std::max(heaviest_page_, PageWeight(page->bytes().size(), page->size().rows));
  }
}

void Run::Spill(const std::shared_ptr<SpillFile>& file) {
  if (pages_.empty()) return;
  file_ = file;
  extents_.reserve(pages_.size());
  for (const PagePtr& page : std::exchange(pages_, {}))
    extents_.push_back(file->Write(page->bytes()));
  resident_bytes_ = 0;
}

void Run::Append(const Run& later) {
  file_ = later.file_;
  extents_.insert(extents_.end(), later.extents_.begin(), later.extents_.end());
  size_ += later.size_;
  row_bytes_ = std::max(row_bytes_, later.row_bytes_);
  heaviest_page_ = std::max(heaviest_page_, later.heaviest_page_);
}

PagePtr Run::TakePage(MemoryBudget& budget) {
  const size_t index = next_++;
  if (file_ == nullptr) return std::move(pages_[index]);
  auto page = std::make_unique<Page>(extents_[index].bytes, budget);
  file_->Read(extents_[index], page->bytes());
  return page;
}

}  // namespace drumlin
