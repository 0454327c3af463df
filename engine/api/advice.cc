#include "drumlin/advice.h"

#include <fmt/format.h>

#include "engine/advice/table_advice.h"
#include "engine/api/handle_guard.h"
#include "engine/api/temporary_folder.h"
#include "engine/system/history_entry.h"
#include "storage/catalog/catalog_file.h"

namespace drumlin {
namespace {

template <typename Work>
Advice RunAdvice(const std::shared_ptr<Session>& session, std::string_view text, Work work) {
  return RunRecorded(session, text, [&](StatementRun& run, StatementRecord& /*record*/) {
    Advice advice;
    run.Execute([&] { advice = work(run); });
    return advice;
  });
}

}  // namespace

Advice Connection::Advise(std::string_view table, const AdviceSettings& settings) {
  return RunAdvice(Usable(session_), fmt::format("ADVISE {}", table),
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
  return RunAdvice(
      Usable(session_), fmt::format("ADVISE {} FROM '{}'", table, path),
      [&](StatementRun& run) { return AdviseOnParquet(run, path, table, settings, storage); });
}

}  // namespace drumlin
