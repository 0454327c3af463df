#include "engine/warehouses/properties.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>

#include "core/text.h"
#include "drumlin/sizes.h"
#include "engine/given_setting.h"
#include "engine/warehouses/capacity.h"

namespace drumlin {
namespace {

constexpr uint64_t kDefaultAutoSuspendSeconds = 600;
constexpr uint64_t kMaxAutoSuspendSeconds = uint64_t{365} * 86'400;

// The name that is shown, and then Snowflake's other spellings.
constexpr std::array<std::string_view, 3> kSizes[] = {{"X-Small", "XSMALL"},
                                                      {"Small"},
                                                      {"Medium"},
                                                      {"Large"},
                                                      {"X-Large", "XLARGE"},
                                                      {"2X-Large", "XXLARGE", "X2LARGE"},
                                                      {"3X-Large", "XXXLARGE", "X3LARGE"},
                                                      {"4X-Large", "X4LARGE"},
                                                      {"5X-Large", "X5LARGE"},
                                                      {"6X-Large", "X6LARGE"}};

// Snowflake has these too.
constexpr std::string_view kUnsupportedProperties[] = {"ENABLE_QUERY_ACCELERATION",
                                                       "MAX_CLUSTER_COUNT",
                                                       "MAX_CONCURRENCY_LEVEL",
                                                       "MIN_CLUSTER_COUNT",
                                                       "QUERY_ACCELERATION_MAX_SCALE_FACTOR",
                                                       "RESOURCE_CONSTRAINT",
                                                       "RESOURCE_MONITOR",
                                                       "SCALING_POLICY",
                                                       "STATEMENT_QUEUED_TIMEOUT_IN_SECONDS",
                                                       "STATEMENT_TIMEOUT_IN_SECONDS",
                                                       "WAIT_FOR_COMPLETION",
                                                       "WAREHOUSE_TYPE"};

uint64_t ToSize(const GivenSetting& given) {
  const auto is_given = [&](std::string_view name) {
    return !name.empty() && SameName(name, given.text);
  };
  for (size_t size = 0; size < std::size(kSizes); ++size) {
    if (std::ranges::any_of(kSizes[size], is_given)) return size;
  }
  given.Refuse("XSMALL, SMALL, MEDIUM, LARGE, XLARGE, or X2LARGE to X6LARGE");
}

uint64_t ToCount(const GivenSetting& given, uint64_t least, uint64_t most) {
  const Int128 count = ParseExact(given.text, Type::BigInt(), ExtraDigits::kRefuse).value_or(-1);
  if (count < Int128{least} || count > Int128{most}) {
    given.Refuse(fmt::format("a whole number from {} to {}", least, most));
  }
  return static_cast<uint64_t>(count);
}

uint64_t ToThreads(const GivenSetting& given) { return ToCount(given, 1, kMaxThreads); }

uint64_t ToMemoryLimit(const GivenSetting& given) {
  const uint64_t bytes = ParseSize(given.text).value_or(0);
  if (bytes < kMinMemoryLimitBytes) given.Refuse("a size from 1 MiB, such as '500MB' or '4GiB'");
  return bytes;
}

uint64_t ToDiskCacheLimit(const GivenSetting& given) {
  if (given.text == "0") return 0;
  if (const std::optional<uint64_t> bytes = ParseSize(given.text)) return *bytes;
  given.Refuse("0 or a size such as '500MB' or '4GiB'");
}

uint64_t ToSeconds(const GivenSetting& given) {
  return SameName(given.text, "NULL") ? 0 : ToCount(given, 0, kMaxAutoSuspendSeconds);
}

template <auto Member>
auto& FieldOf(WarehouseDefinition& warehouse) {
  if constexpr (requires { warehouse.*Member; }) {
    return warehouse.*Member;
  } else {
    return warehouse.resources.*Member;
  }
}

// Null stands for UNSET.
template <auto Member, auto Convert>
void Assign(WarehouseDefinition& warehouse, const GivenSetting* given) {
  WarehouseDefinition defaults =
      warehouse.id == WarehouseDefinition::kDefaultId ? WarehouseDefinition() : NewWarehouse();
  FieldOf<Member>(warehouse) =
      given != nullptr ? std::invoke(Convert, *given) : FieldOf<Member>(defaults);
}

struct Property {
  std::string_view name;
  void (*assign)(WarehouseDefinition&, const GivenSetting*);
};

constexpr std::array kProperties = {
    Property{"AUTO_RESUME", Assign<&WarehouseDefinition::auto_resume, &GivenSetting::ToBoolean>},
    Property{"AUTO_SUSPEND", Assign<&WarehouseDefinition::auto_suspend_seconds, ToSeconds>},
    Property{"COMMENT", Assign<&WarehouseDefinition::comment, &GivenSetting::text>},
    Property{"DISK_CACHE_LIMIT", Assign<&WarehouseResources::disk_cache_bytes, ToDiskCacheLimit>},
    Property{"INITIALLY_SUSPENDED",
             Assign<&WarehouseDefinition::initially_suspended, &GivenSetting::ToBoolean>},
    Property{"MEMORY_LIMIT", Assign<&WarehouseResources::memory_limit_bytes, ToMemoryLimit>},
    Property{"THREADS", Assign<&WarehouseResources::threads, ToThreads>},
    Property{"WAREHOUSE_SIZE", Assign<&WarehouseResources::size, ToSize>},
};

const Property& FindProperty(const syntax::Name& name) {
  for (const std::string_view unsupported : kUnsupportedProperties) {
    if (!SameName(unsupported, name.text)) continue;
    FailAt(name.position, ErrorKind::kUnsupported, "a warehouse's {} is not supported",
           unsupported);
  }
  return FindSetting(kProperties, name, "warehouse property");
}

}  // namespace

WarehouseDefinition NewWarehouse() {
  return {.id = WarehouseDefinition::kNewId,
          .name = "",
          .resources = {.size = 0},
          .auto_suspend_seconds = kDefaultAutoSuspendSeconds};
}

void SetProperties(std::span<const syntax::Setting> properties, WarehouseDefinition& warehouse) {
  std::vector<std::string_view> seen;
  for (const syntax::Setting& property : properties) {
    const Property& known = FindProperty(property.name);
    if (std::ranges::find(seen, known.name) != seen.end()) {
      FailAt(property.name.position, ErrorKind::kSyntax, "{} is given twice", known.name);
    }
    seen.push_back(known.name);
    if (!property.value || (property.value->is_null() && known.name == "COMMENT")) {
      known.assign(warehouse, nullptr);
      continue;
    }
    const GivenSetting given{known.name,
                             property.value->is_null() ? "NULL" : ToString(*property.value),
                             property.value_position};
    known.assign(warehouse, &given);
  }
}

std::string_view SizeName(uint64_t size) {
  return kSizes[std::min<uint64_t>(size, std::size(kSizes) - 1)][0];
}

}  // namespace drumlin
