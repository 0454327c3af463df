#include "drumlin/measurement.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/api/handle_guard.h"
#include "engine/measure/measure_job.h"
#include "engine/system/history_entry.h"

namespace drumlin {

Measurement Connection::Measure(const MeasureSettings& settings) {
  return RunRecorded(Usable(session_), fmt::format("MEASURE {}", fmt::join(settings.tables, ", ")),
                     [&](StatementRun& run, StatementRecord& /*record*/) {
                       return MeasureLayouts(run, settings);
                     });
}

}  // namespace drumlin
