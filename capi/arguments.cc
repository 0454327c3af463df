#include "capi/arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

namespace drumlin::capi {
namespace {

// No version's struct comes near it, so a greater size is a field that was never set.
constexpr size_t kMaxStructBytes = 1024;

std::string BytesOf(const drumlin_parameter& parameter) {
  const std::span bytes =
      ArrayOf(static_cast<const char*>(parameter.data), parameter.size, "a parameter's data");
  return {bytes.begin(), bytes.end()};
}

Parameter ReadValue(const drumlin_parameter& parameter) {
  const int64_t integer = parameter.integer;
  switch (parameter.type) {
    case DRUMLIN_PARAMETER_NULL:
      return {};
    case DRUMLIN_PARAMETER_BOOLEAN:
      return integer != 0;
    case DRUMLIN_PARAMETER_INTEGER:
      return integer;
    case DRUMLIN_PARAMETER_FLOAT:
      return static_cast<float>(parameter.real);
    case DRUMLIN_PARAMETER_DOUBLE:
      return parameter.real;
    case DRUMLIN_PARAMETER_DECIMAL:
      return Parameter::Decimal{BytesOf(parameter)};
    case DRUMLIN_PARAMETER_TEXT:
      return BytesOf(parameter);
    case DRUMLIN_PARAMETER_BINARY:
      return Parameter::Binary{BytesOf(parameter)};
    case DRUMLIN_PARAMETER_DATE:
      if (std::in_range<int32_t>(integer)) return Parameter::Date{static_cast<int32_t>(integer)};
      throw Error(ErrorKind::kData, fmt::format("a date of {} days is out of range", integer));
    case DRUMLIN_PARAMETER_TIME_NS:
      return Parameter::Time{integer};
    case DRUMLIN_PARAMETER_TIMESTAMP_US:
      return Parameter::Timestamp{.ticks = integer};
    case DRUMLIN_PARAMETER_TIMESTAMP_NS:
      return Parameter::Timestamp{.ticks = integer, .in_nanoseconds = true};
    case DRUMLIN_PARAMETER_TIMESTAMP_TZ_US:
      return Parameter::Timestamp{.ticks = integer, .has_zone = true};
    case DRUMLIN_PARAMETER_TIMESTAMP_TZ_NS:
      return Parameter::Timestamp{.ticks = integer, .in_nanoseconds = true, .has_zone = true};
    default:
      Misuse("a parameter's type is {}, which is no DRUMLIN_PARAMETER constant", parameter.type);
  }
}

}  // namespace

std::optional<std::string> UnlessNull(const char* text) {
  return text == nullptr ? std::nullopt : std::optional<std::string>(text);
}

std::vector<std::string> ReadStrings(const char* const* texts, size_t count, const char* name) {
  std::vector<std::string> strings;
  for (const char* text : ArrayOf(texts, count, name)) {
    if (text == nullptr) Misuse("{}[{}] is NULL", name, strings.size());
    strings.emplace_back(text);
  }
  return strings;
}

Parameters ReadParameters(const drumlin_parameter* parameters, size_t count) {
  Parameters values;
  for (const drumlin_parameter& parameter : ArrayOf(parameters, count, "parameters")) {
    if (parameter.name == nullptr) {
      values.Add(ReadValue(parameter));
    } else if (values.by_name().contains(parameter.name)) {
      Misuse("two parameters have the name \"{}\"", parameter.name);
    } else {
      values.Set(parameter.name, ReadValue(parameter));
    }
  }
  return values;
}

std::function<void(const Progress&)> ReadCallback(drumlin_progress_callback callback,
                                                  void* user_data) {
  if (callback == nullptr) return {};
  return [=](const Progress& progress) {
    const InCallback mark;
    callback(user_data, progress.rows, progress.fraction.value_or(-1));
  };
}

size_t StructSize(const void* value, const char* name) {
  const size_t size = *static_cast<const size_t*>(value);
  if (size == 0 || size > kMaxStructBytes || size % sizeof(size_t) != 0) {
    Misuse("{}->struct_size is {}; set it to the struct's sizeof", name, size);
  }
  return size;
}

void ReadStruct(const void* from, std::span<std::byte> to, const char* name) {
  const std::span given(static_cast<const std::byte*>(from), StructSize(from, name));
  const size_t known = std::min(given.size(), to.size());
  if (std::ranges::any_of(given.subspan(known), [](auto byte) { return byte != std::byte{0}; })) {
    throw Error(ErrorKind::kUnsupported,
                fmt::format("{} sets a field that Drumlin {} lacks", name, drumlin_version()));
  }
  std::ranges::copy(given.first(known), to.begin());
}

drumlin_column ColumnAt(const std::vector<ResultColumn>& columns, size_t index) {
  const ResultColumn& column = ItemAt(columns, index, "column");
  return {.name = column.name.c_str(),
          .type = column.type.c_str(),
          .family = static_cast<int64_t>(column.family)};
}

drumlin_profile CountsOf(const StatementProfile& profile) {
  return {.partitions_total = profile.partitions_total,
          .partitions_scanned = profile.partitions_scanned,
          .partitions_from_statistics = profile.partitions_from_statistics,
          .bytes_scanned = profile.bytes_scanned,
          .bytes_from_cache = profile.bytes_from_cache,
          .bytes_spilled_to_local_storage = profile.bytes_spilled_to_local_storage,
          .bytes_spilled_to_remote_storage = profile.bytes_spilled_to_remote_storage,
          .result_reused = profile.result_reused,
          .elapsed_ms = profile.elapsed_ms,
          .worker_count = profile.workers.size()};
}

char* OwnedCopy(const std::string& text) {
  char* copy = strdup(text.c_str());
  if (copy == nullptr) throw std::bad_alloc();
  return copy;
}

}  // namespace drumlin::capi
