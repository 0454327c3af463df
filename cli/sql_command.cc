#include <unistd.h>

#include <utility>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/script_input.h"
#include "cli/shell.h"

namespace drumlin::cli {
namespace {

bool RunInput(ScriptInput input, TextEncoding encoding, StatementRunner& runner) {
  ScriptDecoder decoder(encoding);
  ScriptSplitter script;
  for (bool has_ended = false; !has_ended;) {
    const std::string_view bytes = input.Read();
    has_ended = bytes.empty();
    script.Append(decoder.Decode(bytes));
    if (std::exchange(encoding, decoder.encoding()) == TextEncoding::kDetect &&
        encoding == TextEncoding::kWindows1252) {
      ReportNotice("the script is not UTF-8, and is read as Windows-1252 (see --encoding)");
    }
    if (has_ended) script.Close();
    if (!runner.RunReady(script)) return false;
  }
  return true;
}

}  // namespace

ExitStatus Run(const SqlCommand& command, const Context& context) {
  StatementRunner runner(context.connection,
                         {.format = context.arguments.format, .profile = command.profile});
  bool succeeded = true;
  if (command.sql) {
    succeeded = runner.RunText(*command.sql);
  } else if (command.file || isatty(STDIN_FILENO) == 0) {
    succeeded = RunInput(ScriptInput(command.file.value_or("-")), command.encoding, runner);
  } else {
    RunShell(context, runner);
  }
  // Closing the connection does it.
  if (context.connection.in_transaction()) {
    ReportNotice("the open transaction was rolled back, as no COMMIT ended it");
  }
  return succeeded ? ExitStatus::kSuccess : ExitStatus::kFailure;
}

}  // namespace drumlin::cli
