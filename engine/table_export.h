// Writes one version of one table to a file. Stateless; call within StatementRun::Execute.
#pragma once

#include <string>
#include <string_view>

#include "drumlin/transfer.h"
#include "engine/statement_run.h"

namespace drumlin {

ExportReport ExportTable(StatementRun& run, std::string_view table_name, const std::string& path,
                         const ExportSettings& settings);

}  // namespace drumlin
