#include "engine/session.h"

#include "engine/background_reclusterer.h"

namespace drumlin {

Session::Session(std::shared_ptr<Engine> its_engine)
    : engine(std::move(its_engine)), transaction(engine->storage()) {
  const std::string& chosen = engine->options().warehouse;
  if (!chosen.empty()) warehouse = engine->warehouses().Require(chosen);
}

void Session::Use(const NamespaceName& name) {
  database = name.database;
  schema = name.schema.value_or(QualifiedName().schema);
}

void Session::Close() noexcept {
  cluster = nullptr;
  callbacks.OnProgress({});
  callbacks.OnNotice({});
  transaction.Rollback();
  settings.auto_recluster = false;
  engine->background().Update(this, nullptr);
  try {
    engine->storage().DropTemporaryTables(transaction.owner());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // No other session can see them, and maintenance drops them once this one is gone.
  }
}

}  // namespace drumlin
