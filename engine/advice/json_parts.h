// What the JSON of advice and that of measurements share. Stateless.
#pragma once

#include "drumlin/advice.h"
#include "engine/json_line.h"

namespace drumlin {

inline Json EstimateJson(const Estimate& estimate) {
  return {{"value", estimate.value}, {"low", estimate.low}, {"high", estimate.high}};
}

inline Json SkippedJson(const Advice::SkippedQuery& skipped) {
  return {{"sql", skipped.sql}, {"reason", skipped.reason}};
}

}  // namespace drumlin
