#include "layout/sort/page_set.h"

#include <algorithm>

#include "core/ordering.h"
#include "core/prefetch.h"

namespace drumlin {
namespace {

// A merge reads more pages in turn than the processor follows by itself. This much is within a
// page's padding.
constexpr size_t kPrefetchBytes = Buffer::kPadding;

}  // namespace

PageSet::PageSet(const PageFormat& format)
    : format_(format), columns_(format.text_bytes_column() + 1) {
  for (size_t i = 0; i < format.types().size(); ++i) {
    if (format.types()[i].IsString()) columns_[i].shared = format.shared(i).values();
  }
}

uint32_t PageSet::Add(PagePtr page) {
  if (free_slots_.empty()) {
    free_slots_.push_back(pages_.size());
    pages_.emplace_back();
  }
  const uint32_t slot = free_slots_.back();
  free_slots_.pop_back();
  const uint8_t* bytes = page->bytes().data();
  const auto open = [&](const Plane& plane, std::vector<PlaneReader>& readers) {
    const uint64_t mask = plane.width == 0 ? 0 : UINT64_MAX >> (64 - 8 * plane.width);
    readers.resize(pages_.size());
    readers[slot] = {bytes + plane.offset, plane.width, mask, plane.base};
  };
  for (size_t i = 0; i < columns_.size(); ++i) {
    ColumnReader& column = columns_[i];
    const ColumnPlanes& planes = page->planes(i);
    open(planes.nulls, column.nulls);
    open(planes.low, column.low);
    open(planes.high, column.high);
    column.may_have_nulls |= planes.nulls.width != 0 || planes.nulls.base != 0;
    if (column.shared != nullptr && planes.high.base == 0) {
      column.low[slot].base += reinterpret_cast<uintptr_t>(bytes);
    }
  }
  pages_[slot] = std::move(page);
  return slot;
}

void PageSet::Drop(uint32_t slot) {
  pages_[slot].reset();
  free_slots_.push_back(slot);
}

template <typename T>
[[gnu::always_inline]] inline T PageSet::ValueAt(const ColumnReader& column, RowRef row) {
  const PlaneReader& plane = column.low[row.slot];
  const uint64_t low = plane[row.row];
  if constexpr (std::is_same_v<T, std::string_view>) {
    if (column.high[row.slot].base != 0) return column.shared[low];
    return {reinterpret_cast<const char*>(low), plane[row.row + 1] - low};
  } else if constexpr (std::is_same_v<T, Int128>) {
    return static_cast<Int128>(UInt128{column.high[row.slot][row.row]} << 64 | low);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(low);
  } else {
    return static_cast<T>(low);
  }
}

Column PageSet::Gather(size_t column, std::span<const RowRef> rows) const {
  const ColumnReader& reader = columns_[column];
  Column gathered(format_.types()[column], rows.size());
  VisitLane(gathered.type().lane(), [&]<typename T>(T) {
    T* __restrict out = gathered.values<T>();
    const PlaneReader* planes = reader.low.data();
    for (const RowRef row : rows) {
      const PlaneReader& plane = planes[row.slot];
      PrefetchAhead(plane.data + row.row * plane.width, kPrefetchBytes);
      *out++ = ValueAt<T>(reader, row);
    }
  });
  if (!reader.may_have_nulls) return gathered;
  for (size_t first = 0; first < rows.size(); first += 64) {
    uint64_t nulls = 0;
    for (size_t i = first; i < std::min(first + 64, rows.size()); ++i) {
      nulls |= reader.nulls[rows[i].slot][rows[i].row] << (i - first);
    }
    if (nulls == 0) continue;
    gathered.MutableValidity()[first / kBlockRows].words[first % kBlockRows / 64] = ~nulls;
  }
  return gathered;
}

std::vector<Column> PageSet::GatherTuples(std::span<const RowRef> rows) const {
  std::vector<Column> tuples;
  tuples.reserve(format_.parts().size());
  for (const size_t column : format_.parts()) tuples.push_back(Gather(column, rows));
  return tuples;
}

void PageSet::GatherTextBytes(std::span<const RowRef> rows, uint64_t* __restrict out) const {
  for (const RowRef row : rows) *out++ = ValueAt<uint64_t>(columns_.back(), row);
}

int PageSet::CompareRows(RowRef a, RowRef b) const {
  for (const size_t part : format_.parts()) {
    const ColumnReader& column = columns_[part];
    if (column.may_have_nulls) {
      const uint64_t a_null = column.nulls[a.slot][a.row];
      const uint64_t b_null = column.nulls[b.slot][b.row];
      if (a_null != b_null) return Compare(a_null, b_null);
      if (a_null != 0) continue;
    }
    const int order = VisitLane(format_.types()[part].lane(), [&]<typename T>(T) {
      return Compare(ValueAt<T>(column, a), ValueAt<T>(column, b));
    });
    if (order != 0) return order;
  }
  return 0;
}

}  // namespace drumlin
