#include "engine/cursor.h"

#include <utility>

#include "core/cancellation.h"

namespace drumlin {
namespace {

TypeFamily FamilyOf(Type type) {
  switch (type.id) {
    case TypeId::kNull:
      break;
    case TypeId::kBoolean:
      return TypeFamily::kBoolean;
    case TypeId::kTinyInt:
    case TypeId::kSmallInt:
    case TypeId::kInteger:
    case TypeId::kBigInt:
      return TypeFamily::kInteger;
    case TypeId::kDecimal:
      return TypeFamily::kDecimal;
    case TypeId::kFloat:
    case TypeId::kDouble:
      return TypeFamily::kFloating;
    case TypeId::kDate:
      return TypeFamily::kDate;
    case TypeId::kTime:
      return TypeFamily::kTime;
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return TypeFamily::kTimestamp;
    case TypeId::kVarchar:
      return TypeFamily::kVarchar;
    case TypeId::kBinary:
      return TypeFamily::kBinary;
  }
  return TypeFamily::kNull;
}

}  // namespace

std::vector<ResultColumn> DescribeColumns(const Schema& schema) {
  std::vector<ResultColumn> columns;
  columns.reserve(schema.size());
  for (const Field& field : schema) {
    columns.push_back({field.name, ToString(field.type), FamilyOf(field.type)});
  }
  return columns;
}

template <typename Rows>
std::optional<Rows> Cursor::Advance(std::optional<Rows> (Cursor::*fetch)()) {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  if (ended_) return std::nullopt;
  try {
    ThrowIfCancelled(&cancelled_);
    std::optional<Rows> batch = (this->*fetch)();
    ended_ = !batch;
    return batch;
  } catch (...) {
    failure_ = std::current_exception();
    EndWithCurrentError();
    throw;
  }
}

std::shared_ptr<const Batch> Cursor::Next() {
  std::optional<Batch> batch = Advance(&Cursor::Fetch);
  return batch ? std::make_shared<const Batch>(std::move(*batch)) : nullptr;
}

std::optional<PackedBatch> Cursor::NextPacked() { return Advance(&Cursor::FetchPacked); }

StatementProfile Cursor::Profile() const {
  const std::scoped_lock lock(mutex_);
  return CurrentProfile();
}

void Cursor::Cancel() noexcept {
  cancelled_ = true;
  Interrupt();
}

}  // namespace drumlin
