// Rows on their way between the workers of a sort. A part is pages end to end, each of which names
// its bucket, so that it can be passed on unopened.
#pragma once

#include <span>
#include <vector>

#include "engine/cluster/task.h"
#include "storage/table_source.h"

namespace drumlin {

void PutPage(uint32_t bucket, const Batch& rows, Buffer& out);

// Adds each page of `pages` to the last of `parts` whose first bucket is not above its own.
void DealPages(std::span<const uint8_t> pages, std::span<const uint32_t> first_buckets,
               std::span<Buffer> parts);

// The rows of some parts, in order. Threading is TableSource's.
class PagedRows final : public TableSource {
 public:
  // `parts` outlive it.
  PagedRows(Schema schema, std::span<const Buffer> parts)
      : schema_(std::move(schema)), parts_(parts) {}

  const Schema& schema() const override { return schema_; }
  Task Next() override;

 private:
  const Schema schema_;
  std::span<const Buffer> parts_;  // Those not yet begun.
  WireReader in_{{}};
};

}  // namespace drumlin
