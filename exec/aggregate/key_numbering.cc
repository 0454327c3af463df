// Dictionary codes are local to a chunk. This maps each chunk's codes, once, to numbers that hold
// for the whole query, which stand for the key until the groups are given out.
#include <algorithm>
#include <mutex>

#include "exec/aggregate/key_field.h"
#include "exec/aggregate/numbering_limits.h"
#include "exec/operator.h"
#include "kernels/value_numbering.h"

namespace drumlin {
namespace {

// Numbering an entry costs about as much as hashing a row's key, and one thread does it at a time,
// so the entries must be few beside the rows; fewer still if a filter may drop most rows.
constexpr uint64_t kRowsPerEntry = 8;
constexpr uint64_t kFilteredRowsPerEntry = 24;
// Fewer again where the key can be interned instead, which all threads do at once.
constexpr uint64_t kInternableRowsPerEntry = 64;
constexpr uint64_t kFreeEntries = 4096;

// The number of each entry of one list.
struct Translation {
  bool is_identity = true;
  Buffer numbers;
  uint32_t last_entry = 0;
};

// Safe from any thread.
template <typename T>
class SharedNumbering {
 public:
  SharedNumbering(Type type, MemoryBudget& budget)
      : values_(type), max_bytes_(MaxNumberingBytes(budget)), memory_(budget, kKeyValuesPurpose) {}

  // False if the numbering has grown too large.
  bool Translate(const Column& entries, Translation& out) {
    out.numbers.Resize(entries.size() * sizeof(uint32_t));
    out.last_entry = entries.size() - 1;
    auto* numbers = out.numbers.As<uint32_t>();
    const std::scoped_lock lock(mutex_);
    for (size_t i = 0; i < entries.size(); ++i) {
      numbers[i] = entries.IsNull(i) ? NumberOfNull() : NumberOf(entries.values<T>()[i]);
      out.is_identity &= numbers[i] == i;
    }
    translation_bytes_ += out.numbers.size();
    const size_t bytes =
        translation_bytes_ + values_.allocated_bytes() + values_.size() * kIndexBytesPerValue;
    return bytes <= max_bytes_ && memory_.TryResize(bytes);
  }

  // The next two are for after the last Translate.
  const Column& values() const { return values_; }
  // Of a row whose value has a number. It changes nothing.
  uint32_t Find(const Vector& values, size_t row) {
    if (values.IsNull(row)) return null_number_;
    return NumberAmongAll(numbering_.NumberOf(Normal(values.As<T>()[row]), [](T value) {
      Invariant(false, "a key is among those that were numbered");
      return value;
    }));
  }

 private:
  static T Normal(T value) {
    if constexpr (std::is_same_v<T, double>) value = Canonical(value);
    return value;
  }

  uint32_t NumberAmongAll(uint32_t among_values) const {
    return among_values + (among_values >= null_number_ ? 1 : 0);
  }

  uint32_t NumberOfNull() {
    if (null_number_ == UINT32_MAX) {
      null_number_ = values_.size();
      values_.AppendNull();
    }
    return null_number_;
  }

  uint32_t NumberOf(T value) {
    return NumberAmongAll(numbering_.NumberOf(Normal(value), [this](T first_seen) {
      values_.Append(first_seen);
      return values_.values<T>()[values_.size() - 1];
    }));
  }

  std::mutex mutex_;
  ValueNumbering<T> numbering_;
  Column values_;
  uint32_t null_number_ = UINT32_MAX;
  size_t translation_bytes_ = 0;
  size_t max_bytes_;
  Reservation memory_;
};

template <typename T>
class NumberedField final : public KeyField {
 public:
  NumberedField(size_t column, std::unique_ptr<SharedNumbering<T>> numbering,
                std::vector<Translation> translations)
      : KeyField(numbering->values().type(), {std::max<size_t>(numbering->values().size(), 1)}),
        column_(column),
        numbering_(std::move(numbering)),
        values_(numbering_->values()),
        translations_(std::move(translations)) {}

  bool may_be_null() const override { return values_.may_have_nulls(); }

  void Encode(Block& block, Evaluator& /*evaluator*/, size_t /*index*/, FieldBuffers& room,
              EncodedKeys& out) const override {
    auto [list, places] = block.ReadEntries(column_, room[0]);
    const Translation& translation = translations_[list];
    if (!translation.is_identity) {
      LookUp(places, translation.numbers.data(), sizeof(uint32_t), translation.last_entry,
             block.rows(), room[0].values<uint32_t>());
      places = room[0].values<uint32_t>();
    }
    out.digits.push_back({{.data = places, .lane = Lane::kInt32}});
  }

  void EncodeValues(const Vector& values, const Mask& active, size_t rows, FieldBuffers& room,
                    EncodedKeys& out) const override {
    auto* numbers = room[0].values<uint32_t>();
    std::fill_n(numbers, rows, 0);
    active.ForEach([&](size_t row) { numbers[row] = numbering_->Find(values, row); });
    out.digits.push_back({{.data = numbers, .lane = Lane::kInt32}});
  }

  Vector Decode(const FieldDigits& keys, VectorBuffer& out) const override {
    const uint64_t* numbers = keys.digits[0];
    const Lane lane = values_.type().lane();
    T* values = out.values<T>();
    for (size_t row = 0; row < keys.rows; ++row) values[row] = values_.values<T>()[numbers[row]];
    if (!may_be_null()) return {.data = out.values(lane), .lane = lane};
    out.validity() = kAllRows;
    for (size_t row = 0; row < keys.rows; ++row) {
      if (values_.IsNull(numbers[row])) out.validity().Reset(row);
    }
    return {out.values(lane), &out.validity(), lane};
  }

 private:
  size_t column_;
  std::unique_ptr<SharedNumbering<T>> numbering_;
  const Column& values_;                   // By number.
  std::vector<Translation> translations_;  // By list.
};

template <typename T>
KeyFieldPtr Number(const ExpressionPtr& key, size_t column, const ValueLists& lists,
                   uint64_t max_entries, const ExecutionOptions& options) {
  auto numbering = std::make_unique<SharedNumbering<T>>(key->type, *options.memory);
  std::vector<Translation> translations(lists.count);
  std::atomic<uint64_t> entry_count = 0;
  std::atomic<bool> given_up = false;
  const auto admit = [&](size_t entries) { return (entry_count += entries) <= max_entries; };
  ParallelFor(lists.used.size(), [&](size_t i) {
    if (given_up) return;
    CheckNotCancelled(options);
    std::optional<Column> entries = lists.read(lists.used[i], admit);
    if (entries && key->kind != ExpressionKind::kColumn)
      entries = TryEvaluateOver(key, column, *entries);
    if (!entries || !numbering->Translate(*entries, translations[lists.used[i]])) given_up = true;
  });
  if (given_up) return nullptr;
  return std::make_shared<NumberedField<T>>(column, std::move(numbering), std::move(translations));
}

}  // namespace

KeyFieldPtr NumberKeyValues(const ExpressionPtr& key, Operator& source, UInt128 limit) {
  const std::vector<size_t> columns = ColumnsOf(*key);
  if (columns.size() != 1 || IsVolatile(*key)) return nullptr;
  const std::optional<ValueLists> lists = source.ListsOf(columns[0]);
  if (!lists) return nullptr;
  const RowBound bound = source.MaxRows();
  uint64_t rows_per_entry = bound.is_filtered ? kFilteredRowsPerEntry : kRowsPerEntry;
  if (IsInternable(*key) && lists->used.size() > 1) rows_per_entry = kInternableRowsPerEntry;
  const uint64_t max_entries =
      std::min<uint64_t>(kFreeEntries + bound.rows / rows_per_entry, INT32_MAX);
  uint64_t entries = 0;
  for (const size_t list : lists->used) {
    entries += lists->estimate(list);
    // There are at least as many values as the average list has.
    if (entries > max_entries || entries >= limit * lists->used.size()) return nullptr;
  }
  KeyFieldPtr field = VisitLane(key->type.lane(), [&]<typename T>(T) -> KeyFieldPtr {
    if constexpr (std::is_same_v<T, int32_t>) {
      return nullptr;
    } else {
      return Number<T>(key, columns[0], *lists, max_entries, source.options());
    }
  });
  return field != nullptr && field->radices()[0] < limit ? field : nullptr;
}

}  // namespace drumlin
