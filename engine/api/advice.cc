#include "drumlin/advice.h"

#include <fmt/format.h>

#include "engine/advice/table_advice.h"
#include "engine/api/handle_guard.h"
#include "engine/system/history_entry.h"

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
  std::optional<Connection> scratch;
  if (settings.verify > 0)
    scratch = Database::Temporary({.clock = Usable(session_)->engine->options().clock}).Connect();
  Storage* storage = scratch ? &scratch->session_->engine->storage() : nullptr;
  return RunAdvice(
      Usable(session_), fmt::format("ADVISE {} FROM '{}'", table, path),
      [&](StatementRun& run) { return AdviseOnParquet(run, path, table, settings, storage); });
}

}  // namespace drumlin
