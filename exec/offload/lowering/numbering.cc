#include "exec/offload/lowering/numbering.h"

#include <algorithm>
#include <mutex>
#include <unordered_set>

#include "exec/aggregate/numbering_limits.h"
#include "exec/offload/lowering/chunk_domain.h"
#include "exec/operator.h"
#include "kernels/value_numbering.h"
#include "storage/table_rows.h"

namespace drumlin::lowering {
namespace {

// Numbering an entry costs the CPU more than grouping a row does, so entries must be few.
constexpr uint64_t kRowsPerEntry = 8;
constexpr uint64_t kFreeEntries = 1 << 15;

uint64_t MaxEntries(const PrunedScan& scan) {
  const uint64_t rows = RowCount(scan.table, scan.partitions);
  return std::min<uint64_t>(kFreeEntries + rows / kRowsPerEntry, INT32_MAX);
}

// Gathers distinct values. Add and AddChunk are safe from any thread.
template <typename T>
class Gatherer {
 public:
  Gatherer(const NumberingRequest& request, const PrunedScan& scan)
      : request_(request),
        max_entries_(MaxEntries(scan)),
        max_bytes_(MaxNumberingBytes(*scan.options.memory)),
        memory_(std::make_unique<Reservation>(*scan.options.memory, "values for a device")),
        values_(request.sources[0]->type) {}

  bool has_given_up() const { return has_given_up_; }

  void AddChunk(size_t source, size_t column, std::shared_ptr<const Chunk> chunk) {
    chunk = WithCodes(std::move(chunk));
    if (chunk != nullptr && !IsWorthReading(source, *chunk)) return;
    const std::optional<Column> entries =
        chunk ? EvaluateByCode(request_.sources[source], column, *chunk) : std::nullopt;
    if (entries) {
      Add(*entries);
    } else if (request_.fewer_than) {
      has_given_up_ = true;
    }
  }

  void Add(const Column& entries) {
    const std::scoped_lock lock(mutex_);
    const auto keep = [this](T value) {
      values_.Append(value);
      return values_.values<T>()[values_.size() - 1];
    };
    for (size_t i = 0; i < entries.size(); ++i) {
      if (entries.IsNull(i)) {
        has_null_ = true;
      } else if constexpr (std::is_same_v<T, double>) {
        seen_.NumberOf(Canonical(entries.values<T>()[i]), keep);
      } else {
        seen_.NumberOf(entries.values<T>()[i], keep);
      }
    }
    const size_t bytes =
        values_.allocated_bytes() + values_.size() * kIndexBytesPerValue + signature_bytes_;
    if (values_.size() >= request_.fewer_than.value_or(UINT64_MAX) || bytes > max_bytes_ ||
        !memory_->TryResize(bytes)) {
      has_given_up_ = true;
    }
  }

  NumberingPtr Finish() {
    if (has_given_up_) return nullptr;
    std::sort(values_.values<T>(), values_.values<T>() + values_.size(),
              [](T a, T b) { return Compare(a, b) < 0; });
    memory_->Resize(std::min(memory_->bytes(), values_.allocated_bytes()));
    return std::make_shared<Numbering>(std::move(values_), has_null_, std::move(memory_));
  }

 private:
  // Not if another chunk had the same domain, or the entries have become too many.
  bool IsWorthReading(size_t source, const Chunk& chunk) {
    std::string signature = std::to_string(source) + ' ' + DomainSignature(chunk);
    const size_t bytes = signature.size();
    const std::scoped_lock lock(mutex_);
    if (!signatures_.insert(std::move(signature)).second) return false;
    signature_bytes_ += bytes;
    entries_ += chunk.DomainSize();
    if (entries_ > max_entries_) has_given_up_ = true;
    return !has_given_up_;
  }

  const NumberingRequest& request_;
  uint64_t max_entries_;
  size_t max_bytes_;
  std::atomic<bool> has_given_up_ = false;
  std::mutex mutex_;
  std::unique_ptr<Reservation> memory_;
  std::unordered_set<std::string> signatures_;
  size_t signature_bytes_ = 0;
  uint64_t entries_ = 0;
  ValueNumbering<T> seen_;
  Column values_;
  bool has_null_ = false;
};

template <typename T>
NumberingPtr Gather(const NumberingRequest& request, const PrunedScan& scan) {
  Gatherer<T> gatherer(request, scan);
  for (size_t source = 0; source < request.sources.size(); ++source) {
    const ExpressionPtr& expression = request.sources[source];
    if (IsConstant(expression)) {
      gatherer.Add(Column::Repeat(expression->value, 1));
      continue;
    }
    const size_t column = ColumnsOf(*expression)[0];
    ParallelFor(scan.partitions.size(), [&](size_t i) {
      if (gatherer.has_given_up()) return;
      CheckNotCancelled(scan.options);
      gatherer.AddChunk(source, column, scan.read(scan.partitions[i], column));
    });
  }
  return gatherer.Finish();
}

}  // namespace

std::optional<int64_t> Numbering::NumberOf(const Column& column, size_t row) const {
  return VisitLane(values_.type().lane(), [&]<typename T>(T) -> std::optional<int64_t> {
    const std::span all(values_.values<T>(), values_.size());
    const T value = column.values<T>()[row];
    const auto found =
        std::ranges::partition_point(all, [value](T other) { return Compare(other, value) < 0; });
    if (found == all.end() || Compare(*found, value) != 0) return std::nullopt;
    return found - all.begin();
  });
}

bool MayNumber(const NumberingRequest& request, const PrunedScan& scan) {
  if (!scan.options.pruning) return true;
  uint64_t entries = 0;
  for (const ExpressionPtr& source : request.sources) {
    if (IsConstant(source)) continue;
    const size_t column = ColumnsOf(*source)[0];
    uint64_t most = 0;
    uint64_t sum = 0;
    for (const size_t partition : scan.partitions) {
      const uint64_t distinct = scan.table.Statistics(partition, column).distinct_estimate;
      most = std::max(most, distinct);
      sum += distinct;
    }
    // A function may make few values of many.
    if (source->kind == ExpressionKind::kColumn &&
        most >= request.fewer_than.value_or(UINT64_MAX)) {
      return false;
    }
    entries += sum;
  }
  return entries <= MaxEntries(scan);
}

NumberingPtr Number(const NumberingRequest& request, const PrunedScan& scan) {
  return VisitLane(request.sources[0]->type.lane(), [&]<typename T>(T) -> NumberingPtr {
    if constexpr (std::is_same_v<T, int32_t>) {
      return nullptr;
    } else {
      return Gather<T>(request, scan);
    }
  });
}

}  // namespace drumlin::lowering
