#include "drumlin/encryption.h"

#include "engine/api/handle_guard.h"
#include "engine/encryption/key_statements.h"
#include "engine/system/history_entry.h"
#include "storage/encryption/key_file.h"

namespace drumlin {

std::string NewKeyFile(const std::string& path) { return WriteKeyFile(path).Fingerprint(); }

KeyRotationReport Connection::RotateKey(const std::string& new_key_file) {
  return RunRecorded(Usable(session_), "ROTATE KEY",
                     [&](StatementRun& run, StatementRecord& /*record*/) {
                       return RotateRootKey(run, new_key_file);
                     });
}

RekeyReport Connection::Rekey() {
  return RunRecorded(Usable(session_), "REKEY", [](StatementRun& run, StatementRecord& /*record*/) {
    return RekeyDatabase(run);
  });
}

}  // namespace drumlin
