// The options that say how a text is written. Stateless. A `name` is the field's in drumlin.h.
#pragma once

#include <cstdint>

#include "drumlin/csv_options.h"

namespace drumlin::capi {

// Each gives kDetect for NULL or 0, and throws kUsage for what it does not know.
TextEncoding ReadEncoding(const char* text, const char* name);
DateOrder ReadDateOrder(const char* text, const char* name);
DecimalMark ReadDecimalMark(int64_t mark, const char* name);

}  // namespace drumlin::capi
