// What the properties of CREATE and ALTER WAREHOUSE mean. Stateless.
#pragma once

#include <span>
#include <string_view>

#include "planner/syntax/warehouses.h"
#include "storage/catalog/warehouses.h"

namespace drumlin {

// As CREATE WAREHOUSE makes it where no property is given, but without a name.
WarehouseDefinition NewWarehouse();

// Sets each, or gives it back its default. Throws kBinding for an unknown name or a bad value.
void SetProperties(std::span<const syntax::Setting> properties, WarehouseDefinition& warehouse);

// Such as "X-Small".
std::string_view SizeName(uint64_t size);

}  // namespace drumlin
