// What a refresh keeps in its target's folder. Stateless.
#pragma once

#include <string>

#include "storage/db_folder.h"

namespace drumlin {

// A refresh holds it locked from start to end.
inline std::string RefreshLockPath(const DbFolder& folder) {
  return folder.path() + "/refresh.lock";
}

// Its copy of the primary's catalog.
inline std::string RefreshScratchPath(const DbFolder& folder) {
  return folder.catalog() + ".new-source";
}

}  // namespace drumlin
