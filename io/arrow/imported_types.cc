#include "io/arrow/imported_types.h"

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <string>

#include "core/decimal.h"
#include "io/arrow/picks.h"
#include "io/place.h"

namespace drumlin {
namespace {

using ArrowId = arrow::Type;

uint8_t UnitOf(const arrow::DataType& type) {
  return DigitsOfUnit(type) > kMicroseconds ? kNanoseconds : kMicroseconds;
}

// Past 38 digits it is for each value to fit.
Type DecimalOf(const arrow::DecimalType& type) {
  const int64_t scale = std::clamp(type.scale(), 0, kMaxDecimalDigits);
  const int64_t digits = std::max<int64_t>(int64_t{type.precision()} - type.scale(), 0) + scale;
  return Type::Decimal(std::clamp<int64_t>(digits, 1, kMaxDecimalDigits), scale);
}

// The name of the field's extension type, whether or not this process has registered it.
std::string ExtensionOf(const arrow::Field& field) {
  if (field.type()->id() == ArrowId::EXTENSION) {
    return As<arrow::ExtensionType>(*field.type()).extension_name();
  }
  return field.metadata() ? field.metadata()->Get("ARROW:extension:name").ValueOr("") : "";
}

}  // namespace

int DigitsOfUnit(const arrow::DataType& type) {
  const arrow::TimeUnit::type unit = type.id() == ArrowId::TIMESTAMP
                                         ? As<arrow::TimestampType>(type).unit()
                                         : As<arrow::TimeType>(type).unit();
  return 3 * (unit - arrow::TimeUnit::SECOND);
}

Type TypeOfResolved(const arrow::DataType& type) {
  constexpr int kUint64Digits = 20;
  switch (type.id()) {
    case ArrowId::NA:
      return Type::Null();
    case ArrowId::BOOL:
      return Type::Boolean();
    case ArrowId::INT8:
      return Type::TinyInt();
    case ArrowId::UINT8:
    case ArrowId::INT16:
      return Type::SmallInt();
    case ArrowId::UINT16:
    case ArrowId::INT32:
      return Type::Integer();
    case ArrowId::UINT32:
    case ArrowId::INT64:
    case ArrowId::DURATION:
      return Type::BigInt();
    case ArrowId::UINT64:
      return Type::Decimal(kUint64Digits, 0);
    case ArrowId::HALF_FLOAT:
    case ArrowId::FLOAT:
      return Type::Float();
    case ArrowId::DOUBLE:
      return Type::Double();
    case ArrowId::DATE32:
    case ArrowId::DATE64:
      return Type::Date();
    case ArrowId::TIME32:
    case ArrowId::TIME64:
      return Type::Time(UnitOf(type));
    case ArrowId::TIMESTAMP:
      return As<arrow::TimestampType>(type).timezone().empty() ? Type::Timestamp(UnitOf(type))
                                                               : Type::TimestampTz(UnitOf(type));
    case ArrowId::BINARY:
    case ArrowId::LARGE_BINARY:
    case ArrowId::BINARY_VIEW:
    case ArrowId::FIXED_SIZE_BINARY:
      return Type::Binary();
    case ArrowId::EXTENSION:
      return IsUuid(type) ? Type::Varchar() : Type::Boolean();
    default:
      return arrow::is_decimal(type.id()) ? DecimalOf(As<arrow::DecimalType>(type))
                                          : Type::Varchar();
  }
}

bool LoadsAsJson(const arrow::DataType& type) {
  return arrow::is_nested(type.id()) || arrow::is_interval(type.id());
}

Type ImportedType(const std::shared_ptr<arrow::DataType>& type) {
  return TypeOfResolved(*ResolveType(type));
}

void DescribeFields(const arrow::Schema& schema, Input& input) {
  constexpr const char* kUnitNames[] = {"seconds", "milliseconds", "microseconds", "nanoseconds"};
  for (const std::shared_ptr<arrow::Field>& field : schema.fields()) {
    const std::shared_ptr<arrow::DataType> resolved = ResolveType(field->type());
    const arrow::DataType& type = *resolved;
    input.columns.push_back({field->name(), TypeOfResolved(type)});
    const std::string subject = "column \"" + field->name() + "\" is ";
    if (LoadsAsJson(type)) {
      input.notices.push_back(subject + "nested (" + type.name() + "), and loads as JSON text");
    } else if (type.id() == ArrowId::DURATION) {
      input.notices.push_back(subject + "a duration, and loads as a BIGINT count of " +
                              kUnitNames[As<arrow::DurationType>(type).unit()]);
    } else if (const std::string extension = ExtensionOf(*field);
               !extension.empty() && !extension.starts_with("arrow.")) {
      input.notices.push_back(subject + "of the extension type " + QuoteValue(extension) +
                              ", and loads as the " + type.ToString() + " that stores it");
    }
  }
}

}  // namespace drumlin
