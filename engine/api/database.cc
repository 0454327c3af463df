#include "drumlin/database.h"

#include <utility>

#include "core/error.h"
#include "engine/api/handle_guard.h"
#include "engine/api/temporary_folder.h"
#include "engine/session.h"
#include "storage/catalog/catalog_file.h"
#include "storage/catalog/keyring.h"
#include "storage/db_folder.h"

namespace drumlin {
namespace {

// So that a wrong key is told at once. Damage is left for a statement, or a check, to report.
void RequireRightKey(CatalogFile& catalog) {
  try {
    catalog.BeginRead();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kIo) throw;
  }
}

struct NamedEngine {
  NamedEngine(const std::string& path, const DatabaseOptions& options) : engine(path, options) {
    RequireRightKey(engine.storage().catalog());
  }

  OpenDatabaseMark mark;
  Engine engine;
};

struct TemporaryEngine {
  explicit TemporaryEngine(const DatabaseOptions& options) : engine(folder.path(), options) {}

  OpenDatabaseMark mark;
  TemporaryFolder folder;
  Engine engine;
};

template <typename Holder>
std::shared_ptr<Engine> EngineOf(const std::shared_ptr<Holder>& holder) {
  return {holder, &holder->engine};
}

}  // namespace

std::string_view LibraryVersion() { return DRUMLIN_VERSION; }

Database::Database(const std::string& path, const DatabaseOptions& options)
    : engine_(EngineOf(MakeHandleState<NamedEngine>(path, options))) {}

Database::Database(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}

Database Database::Temporary(const DatabaseOptions& options) {
  return Database(EngineOf(MakeHandleState<TemporaryEngine>(options)));
}

bool Database::ExistsAt(const std::string& path) {
  try {
    return DbFolder(path).HoldsDb();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kUsage) return false;
    throw;
  }
}

Connection Database::Connect() const {
  return Connection(MakeHandleState<Session>(Usable(engine_)));
}

bool Database::Exists() const { return Usable(engine_)->storage().Exists(); }

DatabaseOptions Database::options() const {
  DatabaseOptions options = Usable(engine_)->options();
  if (const auto root = engine_->storage().catalog().keys().root()) options.key_file = root->path;
  return options;
}

}  // namespace drumlin
