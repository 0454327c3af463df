#include "engine/cluster/writing/row_pages.h"

#include <algorithm>

#include "engine/cluster/row_codec.h"
#include "storage/partition/codec.h"

namespace drumlin {
namespace {

struct RowPage {
  uint64_t bucket = 0;
  uint64_t raw_bytes = 0;
  Codec codec = Codec::kNone;
  std::span<const uint8_t> stored;
};

RowPage ReadPage(WireReader& in) {
  return ReadingTask(
      [&] { return RowPage{in.Varint(), in.Varint(), in.Fixed<Codec>(), in.Counted()}; });
}

}  // namespace

void PutPage(uint32_t bucket, const Batch& rows, Buffer& out) {
  Buffer raw;
  PutRows(rows, raw);
  PutVarint(bucket, out);
  PutVarint(raw.size(), out);
  const Compressed stored = Compress(std::move(raw), Compression::kLz4);
  PutFixed(stored.codec, out);
  PutCounted(stored.bytes.data(), stored.bytes.size(), out);
}

void DealPages(std::span<const uint8_t> pages, std::span<const uint32_t> first_buckets,
               std::span<Buffer> parts) {
  for (WireReader in(pages); !in.rest().empty();) {
    const uint8_t* begin = in.rest().data();
    const size_t after =
        std::ranges::upper_bound(first_buckets, ReadPage(in).bucket) - first_buckets.begin();
    RequireWellFormed(after > 0 && after <= parts.size(), "a page is of another task's bucket");
    parts[after - 1].Append(begin, in.rest().data() - begin);
  }
}

TableSource::Task PagedRows::Next() {
  for (; in_.rest().empty(); parts_ = parts_.subspan(1)) {
    if (parts_.empty()) return {};
    in_ = WireReader(parts_.front().bytes());
  }
  return [this, page = ReadPage(in_)] {
    return ReadingTask([&] {
      const auto raw = std::make_shared<const Buffer>(
          Decompress({page.codec, Buffer::CopyOf(page.stored)}, page.raw_bytes));
      WireReader in(raw->bytes());
      return ReadRows(schema_, in, raw);
    });
  };
}

}  // namespace drumlin
