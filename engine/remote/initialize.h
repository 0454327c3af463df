// Makes a DB, restores one from its store, or hands a store to a folder. Stateless.
#pragma once

#include <string>

#include "drumlin/object_storage.h"

namespace drumlin {

InitReport InitializeFolder(const std::string& path, const InitSettings& settings);

}  // namespace drumlin
