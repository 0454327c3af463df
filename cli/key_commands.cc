#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/interrupts.h"
#include "cli/outcome.h"
#include "cli/quantities.h"

namespace drumlin::cli {
namespace {

struct Opened {
  Database database;
  bool has_new_key = false;
};

// After a rotation that was interrupted, the same command must find its way in.
Opened OpenWithEitherKey(const RotateKeyCommand& command, const Arguments& arguments) {
  try {
    return {Database(arguments.database, arguments.options)};
  } catch (const Error& with_old_key) {
    DatabaseOptions options = arguments.options;
    options.key_file = command.new_key_file;
    try {
      return {Database(arguments.database, options), true};
    } catch (const Error&) {
      throw Error(with_old_key);
    }
  }
}

}  // namespace

ExitStatus RunNewKey(const NewKeyCommand& command, const Arguments& arguments) {
  const std::string fingerprint = NewKeyFile(command.file);
  PrintOutcome(arguments.format,
               fmt::format("Wrote key {} to {}. Keep a copy: nothing else opens what it encrypts.",
                           fingerprint, command.file),
               {Figure::Text("file", command.file), Figure::Text("fingerprint", fingerprint)});
  return ExitStatus::kSuccess;
}

ExitStatus RunRotateKey(const RotateKeyCommand& command, const Arguments& arguments) {
  const Opened opened = OpenWithEitherKey(command, arguments);
  Connection connection = opened.database.Connect();
  const InterruptScope interrupts(connection);
  const KeyRotationReport report = connection.RotateKey(command.new_key_file);
  if (!opened.has_new_key && report.fingerprint == report.old_fingerprint) {
    throw Error(ErrorKind::kUsage,
                "--new-key-file holds the same key as --key-file; `drumlin keys new FILE` writes "
                "another");
  }
  PrintOutcome(arguments.format,
               opened.has_new_key
                   ? fmt::format("{} has key {} already.", arguments.database, report.fingerprint)
                   : fmt::format("Rotated {} from key {} to key {}.", arguments.database,
                                 report.old_fingerprint, report.fingerprint),
               {Figure::Text("old_fingerprint", report.old_fingerprint),
                Figure::Text("fingerprint", report.fingerprint),
                Figure::Count("snapshots_deleted", report.snapshots_deleted)});
  return ExitStatus::kSuccess;
}

ExitStatus Run(const RekeyCommand& /*command*/, const Context& context) {
  const auto [report, elapsed_ms] =
      WithProgress(context.connection, {.label = "Rekeying"},
                   [&](Connection& connection) { return connection.Rekey(); });
  PrintOutcome(context.arguments.format,
               fmt::format("Rewrote {}, {}, under new keys{}.",
                           FormatCount(report.files_rewritten, "partition"),
                           FormatBytes(report.bytes_rewritten),
                           report.resumed ? ", which finishes an interrupted rekey" : ""),
               {Figure::Count("files_rewritten", report.files_rewritten),
                Figure::Count("bytes_rewritten", report.bytes_rewritten),
                Figure::Count("files_in_use", report.files_in_use),
                Figure::Count("bytes_in_use", report.bytes_in_use),
                Figure::Bare("resumed", JsonBoolean(report.resumed)),
                Figure::Bare("elapsed_ms", JsonNumber(elapsed_ms))});
  if (report.files_in_use > 0) {
    ReportNotice(fmt::format("readers still hold {}, which `drumlin maintain` deletes later",
                             FormatCount(report.files_in_use, "old file")));
  }
  return ExitStatus::kSuccess;
}

}  // namespace drumlin::cli
