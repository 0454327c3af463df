// Sets the query's device to work on the scan under an aggregation or a top-k. Stateless.
#pragma once

#include "exec/offload/device_placer.h"

namespace drumlin {

// Each takes a step's plan and its running input, before the first stage. It gives null if the scan
// stays on the CPU, whose profile then says why. The result must live as long as the input is used.
std::unique_ptr<DevicePlacer> OffloadGroups(const Plan& plan, Operator& input,
                                            const AggregateLayout& layout,
                                            const std::optional<WantedRows>& wanted,
                                            std::function<void(const Batch& partials)> merge);
std::unique_ptr<DevicePlacer> OffloadTopRows(const Plan& plan, Operator& input);

}  // namespace drumlin
