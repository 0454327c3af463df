// A test of values, prepared for one chunk whose codes do not order them. It refers to the chunk.
// One thread.
#pragma once

#include <functional>
#include <string_view>

#include "core/mask.h"

namespace drumlin {

// False only if no string that starts with `start` is wanted.
using StartTest = std::function<bool(std::string_view start)>;

class BlockSearch {
 public:
  virtual ~BlockSearch() = default;

  // Keeps the rows that pass. A NULL string counts as empty, and a NULL number may pass or not.
  virtual void Keep(size_t block, Mask& rows) = 0;
};

}  // namespace drumlin
