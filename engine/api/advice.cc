#include "drumlin/advice.h"

#include <fmt/format.h>

#include "engine/advice/table_advice.h"
#include "engine/api/handle_guard.h"
#include "engine/api/temporary_folder.h"
#include "engine/system/history_entry.h"
#include "storage/catalog/catalog_file.h"

namespace drumlin {

Advice Connection::Advise(std::string_view table, const AdviceSettings& settings) {
  return RunExecuted(Usable(session_), fmt::format("ADVISE {}", table),
                     [&](StatementRun& run) { return AdviseOnTable(run, table, settings); });
}

Advice Connection::AdviseOnFiles(const std::string& path, std::string_view table,
                                 const AdviceSettings& settings) {
  Engine& engine = *Usable(session_)->engine;
  std::optional<TemporaryFolder> folder;
  std::optional<Engine> scratch;
  if (settings.verify > 0) {
    scratch.emplace(folder.emplace().path(), DatabaseOptions{.clock = engine.options().clock},
                    &engine.storage().catalog().keys());
  }
  Storage* storage = scratch ? &scratch->storage() : nullptr;
  return RunExecuted(
      Usable(session_), fmt::format("ADVISE {} FROM '{}'", table, path),
      [&](StatementRun& run) { return AdviseOnParquet(run, path, table, settings, storage); });
}

}  // namespace drumlin
