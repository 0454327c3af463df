#include "cli/statement_runner.h"

#include <utility>

#include "cli/console.h"
#include "cli/interrupts.h"
#include "cli/output.h"

namespace drumlin::cli {
namespace {

// Most statements end sooner, and a bar for them would only flicker.
constexpr std::chrono::milliseconds kProgressDelay{300};

Result Execute(Connection& connection, const std::string& sql) {
  const ProgressDisplay display(connection, {.label = "Writing", .delay = kProgressDelay});
  return connection.Execute(sql);
}

}  // namespace

bool StatementRunner::RunReady(ScriptSplitter& script) {
  while (const std::optional<ScriptStatement> statement = script.Next()) {
    // Success would claim that the whole script has run.
    if (output_closed_) {
      ReportError("standard output was closed, so the statements from line " +
                  std::to_string(statement->origin.line) + " on did not run");
      return false;
    }
    try {
      Run(statement->text);
    } catch (const OutputClosed&) {
      output_closed_ = true;
    } catch (const Error& error) {
      std::string message = FormatError(error, statement->text, statement->origin);
      if (!error.position() && statement->origin.line > 1) {
        message += "\n  in the statement at line " + std::to_string(statement->origin.line);
      }
      if (std::string_view(error.what()) == "the SQL text is not valid UTF-8") {
        message += "\n  if a script has another encoding, name it with --encoding";
      }
      ReportError(message);
      return false;
    }
  }
  return true;
}

bool StatementRunner::RunText(std::string_view text) {
  ScriptSplitter script;
  script.Append(text);
  script.Close();
  return RunReady(script);
}

void StatementRunner::Run(const std::string& sql) {
  ThrowIfInterrupted();
  Result result = Execute(connection_, sql);
  const bool is_table = options_.format == Format::kTable;
  if (is_table && std::exchange(follows_table_, false)) WriteOutput("\n");
  PrintResult(result, options_);
  follows_table_ = is_table && (!result.is_status() || options_.profile);
}

}  // namespace drumlin::cli
