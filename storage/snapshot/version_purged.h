// The conflict of a reader whose lease came too late. A view that is made afresh may not meet it.
#pragma once

#include <string>

#include "core/error.h"

namespace drumlin {

class VersionPurged : public Error {
 public:
  explicit VersionPurged(const std::string& message) : Error(ErrorKind::kConflict, message) {}
};

}  // namespace drumlin
