// A sequence of pages, all in memory or all on disk, which is read once. One thread at a time.
#pragma once

#include <vector>

#include "core/spill.h"
#include "layout/sort/page.h"

namespace drumlin {

class Run {
 public:
  Run() = default;
  // In memory. `row_bytes` is what a row takes in these pages, without its text.
  Run(std::vector<PagePtr> pages, size_t row_bytes);

  RowsSize size() const { return size_; }
  size_t row_bytes() const { return row_bytes_; }
  // These two are as before the first page was taken.
  size_t resident_bytes() const { return resident_bytes_; }
  size_t heaviest_page() const { return heaviest_page_; }

  // Does nothing if it is on disk already.
  void Spill(const std::shared_ptr<SpillFile>& file);
  // Both are in one file, unless this one is empty.
  void Append(const Run& later);

  bool AtEnd() const { return next_ == pages_.size() + extents_.size(); }
  PagePtr TakePage(MemoryBudget& budget);

 private:
  std::vector<PagePtr> pages_;
  std::shared_ptr<SpillFile> file_;
  std::vector<SpillFile::Extent> extents_;
  size_t next_ = 0;
  RowsSize size_;
  size_t row_bytes_ = 0;
  size_t resident_bytes_ = 0;
  size_t heaviest_page_ = 0;
};

}  // namespace drumlin
