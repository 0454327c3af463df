// Rotating and rekeying, as Connection describes them. One thread at a time, outside the arena,
// since each may wait for a run of maintenance.
#pragma once

#include <string>

#include "drumlin/encryption.h"
#include "engine/statement_run.h"

namespace drumlin {

KeyRotationReport RotateRootKey(StatementRun& run, const std::string& new_key_file);
RekeyReport RekeyDatabase(StatementRun& run);

}  // namespace drumlin
