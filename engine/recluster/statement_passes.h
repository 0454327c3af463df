// Passes that a statement runs, with its session's settings, its progress and its cancellation.
// While one lives, the background does nothing. One thread at a time.
#pragma once

#include "engine/background_reclusterer.h"
#include "engine/recluster/table_pass.h"
#include "engine/statement_run.h"

namespace drumlin {

class StatementPasses {
 public:
  explicit StatementPasses(StatementRun& run)
      : run_(run),
        pause_(run.engine().background()),
        arena_(run.threads(), MeteredArena::Priority::kNormal) {}

  ReclusterReport Run(int64_t table_id, Effort effort, std::optional<uint64_t> budget_bytes = {}) {
    Session& session = run_.session();
    return RunPass(
        run_.engine(), arena_, table_id,
        {.effort = effort,
         .budget_bytes = budget_bytes,
         .settings = session.settings,
         .committer = {{run_.id()}, &session.transaction.owner()},
         .memory = &run_.memory(),
         .cache = run_.cache(),
         .cluster = run_.cluster(),
         .spill = &run_.spill(),
         .cancelled = &run_.cancelled(),
         .on_progress = [this](uint64_t done, uint64_t all) { run_.ReportFraction(done, all); }});
  }

 private:
  StatementRun& run_;
  BackgroundReclusterer::Pause pause_;
  MeteredArena arena_;
};

}  // namespace drumlin
