#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <new>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/dask_child.h"
#include "cli/data_text.h"
#include "cli/interrupts.h"
#include "cli/output.h"
#include "drumlin/object_storage.h"

namespace drumlin::cli {
namespace {

// If a standard descriptor were closed, a database file would take its number, and then its text.
// Opened for reading only, the stand-in fails writes as the closed one did.
void FillClosedDescriptors() {
  for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

ExitStatus RunCommand(const InitCommand& command, const Arguments& arguments) {
  return RunInit(command, arguments);
}

ExitStatus RunCommand(const NewKeyCommand& command, const Arguments& arguments) {
  return RunNewKey(command, arguments);
}

ExitStatus RunCommand(const RotateKeyCommand& command, const Arguments& arguments) {
  return RunRotateKey(command, arguments);
}

template <typename Command>
ExitStatus RunCommand(const Command& command, const Arguments& arguments) {
  std::optional<std::string> files;
  if (arguments.may_be_files && !Database::ExistsAt(arguments.database)) files = arguments.database;
  const Database database = files || !arguments.has_database
                                ? Database::Temporary(arguments.options)
                                : Database(arguments.database, arguments.options);
  std::optional<DaskChild> dask;
  Connection connection = database.Connect();
  connection.OnNotice(ReportNotice);
  const InterruptScope interrupts(connection);
  if (arguments.cluster &&
      !dask.emplace(*arguments.cluster, arguments.options).Attach(connection)) {
    return ExitStatus::kFailure;
  }
  const Context context{arguments, database, connection, files};
  return Run(command, context);
}

ExitStatus Main(int argc, char** argv) {
  try {
    const std::variant<Arguments, ExitStatus> parsed = ParseArguments(argc, argv);
    if (const auto* status = std::get_if<ExitStatus>(&parsed)) return *status;
    const auto& arguments = std::get<Arguments>(parsed);
    SetCsvStyle({.spreadsheet_safe = arguments.spreadsheet_safe,
                 .on_terminal = isatty(STDOUT_FILENO) != 0});
    return std::visit([&](const auto& command) { return RunCommand(command, arguments); },
                      arguments.command);
  } catch (const OutputClosed&) {
    return ExitStatus::kSuccess;
  } catch (const Error& error) {
    ReportError(error.what());
    return error.kind() == ErrorKind::kUsage ? ExitStatus::kWrongUsage : ExitStatus::kFailure;
  } catch (const std::bad_alloc&) {
    ReportError("out of memory");
  } catch (const std::exception& error) {
    ReportError(std::string("internal error: ") + error.what());
  }
  return ExitStatus::kFailure;
}

}  // namespace
}  // namespace drumlin::cli

int main(int argc, char** argv) {
  namespace cli = drumlin::cli;
  cli::FillClosedDescriptors();
  // A closed pipe and a file size limit then come back as errors from write().
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const cli::ExitStatus status = cli::Main(argc, argv);
  if (status != cli::ExitStatus::kSuccess && cli::Interrupted()) cli::DieOfInterrupt();
  drumlin::ShutDownObjectStorage();
  return static_cast<int>(status);
}
