// The connection's methods for replication. Everything needs the GIL.
#pragma once

#include "python/native/bindings.h"

namespace drumlin::python {

// Comes after the class of connections is made.
void BindReplication();

// One item of a maintenance report's `refreshes`.
nb::dict ScheduledRefreshFields(const RefreshReport& report);

}  // namespace drumlin::python
