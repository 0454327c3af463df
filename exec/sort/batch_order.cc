#include "exec/sort/batch_order.h"

#include "core/ordering.h"

namespace drumlin {

std::vector<OrderKey> OrderKeysOf(const std::vector<SortKey>& keys, const Batch& batch) {
  std::vector<OrderKey> order;
  order.reserve(keys.size());
  for (const SortKey& key : keys) {
    order.push_back({&batch.columns[key.column], key.descending, key.nulls_first});
  }
  return order;
}

Batch TakeRows(const Batch& batch, std::span<const uint64_t> rows) {
  Batch taken{.rows = rows.size()};
  for (const Column& column : batch.columns) {
    taken.columns.emplace_back(column.type()).AppendRows(column, rows);
  }
  return taken;
}

void PickRows(const Batch& batch, std::span<const uint64_t> rows, Batch& out) {
  out.rows = rows.size();
  for (size_t c = 0; c < batch.columns.size(); ++c) {
    const Column& from = batch.columns[c];
    Column& to = out.columns[c];
    to.Clear();
    to.Resize(rows.size());
    VisitLane(from.type().lane(), [&]<typename T>(T) {
      const T* in = from.values<T>();
      std::ranges::transform(rows, to.values<T>(), [in](uint64_t row) { return in[row]; });
    });
    if (!from.may_have_nulls()) continue;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (from.IsNull(rows[i])) to.SetNull(i);
    }
  }
}

Batch CopyRange(const Batch& batch, size_t begin, size_t end) {
  Batch copy{.rows = end - begin};
  for (const Column& column : batch.columns) {
    copy.columns.emplace_back(column.type()).AppendRange(column, begin, copy.rows);
  }
  return copy;
}

void ProduceRows(const Batch& batch, std::span<const uint64_t> rows, const Consumer& consume,
                 std::span<const Column> beside, size_t first) {
  Batch part;
  for (const Column& column : batch.columns) part.columns.emplace_back(column.type());
  for (const Column& column : beside) part.columns.emplace_back(column.type());
  BatchBlock block(part);
  for (size_t done = 0; done < rows.size(); done += kBlockRows) {
    PickRows(batch, rows.subspan(done, std::min(kBlockRows, rows.size() - done)), part);
    for (size_t i = 0; i < beside.size(); ++i) {
      Column& column = part.columns[batch.columns.size() + i];
      column.Clear();
      column.AppendRange(beside[i], first + done, part.rows);
    }
    block.MoveTo(0);
    consume(block);
  }
}

int CompareRows(std::span<const SortKey> keys, BatchRow a, BatchRow b) {
  for (const SortKey& key : keys) {
    const Column& left = a.batch->columns[key.column];
    const Column& right = b.batch->columns[key.column];
    const bool is_null = left.IsNull(a.row);
    if (is_null != right.IsNull(b.row)) return is_null == key.nulls_first ? -1 : 1;
    if (is_null) continue;
    const int order = VisitLane(left.type().lane(), [&]<typename T>(T) {
      return Compare(left.values<T>()[a.row], right.values<T>()[b.row]);
    });
    if (order != 0) return key.descending ? -order : order;
  }
  return 0;
}

std::vector<uint64_t> OrderInParallel(const std::vector<SortKey>& keys, const Batch& batch,
                                      const ExecutionOptions& options) {
  return OrderRows(OrderKeysOf(keys, batch), batch.rows, options.threads,
                   [&](size_t count, const std::function<void(size_t)>& work) {
                     CheckNotCancelled(options);
                     ParallelFor(count, work);
                   });
}

std::span<const uint64_t> MorselOf(std::span<const uint64_t> order, size_t morsel) {
  order = order.subspan(morsel * kMorselRows);
  return order.first(std::min(order.size(), kMorselRows));
}

}  // namespace drumlin
