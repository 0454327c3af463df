#include "drumlin/database.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

#include "core/error.h"
#include "engine/api/handle_guard.h"
#include "engine/session.h"
#include "storage/db_folder.h"

namespace drumlin {
namespace {

class TemporaryFolder {
 public:
  TemporaryFolder() {
    const char* variable = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): never set here.
    const std::string parent = variable == nullptr || *variable == '\0' ? "/tmp" : variable;
    path_ = parent + "/drumlin-XXXXXX";
    if (mkdtemp(path_.data()) == nullptr) {
      Fail(ErrorKind::kIo, "cannot make a temporary database in {}: {}", parent,
           std::generic_category().message(errno));
    }
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

struct NamedEngine {
  NamedEngine(const std::string& path, const DatabaseOptions& options) : engine(path, options) {}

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

DatabaseOptions Database::options() const { return Usable(engine_)->options(); }

}  // namespace drumlin
