#include "cli/shell.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "cli/console.h"
#include "cli/interrupts.h"
#include "cli/line_editor.h"
#include "cli/terminal.h"

namespace drumlin::cli {
namespace {

class Shell {
 public:
  // Statements hold values, so those for an encrypted database go in no file.
  Shell(const Context& context, StatementRunner& runner)
      : connection_(context.connection),
        runner_(runner),
        editor_(/*keeps_history=*/context.arguments.options.key_file.empty()) {}

  void Run();

 private:
  struct DotCommand {
    std::string_view name;
    std::string_view operand;  // In brackets if it may be left out.
    std::string_view help;
    // False for a wrong operand.
    bool (*run)(Shell&, const std::string& operand);
  };
  static const std::array<DotCommand, 7> kDotCommands;

  std::string Prompt() const;
  void TakeLine(const std::string& line);
  void EndEntry();
  void RunDotCommand(const std::string& line);
  static bool Help(Shell& shell, const std::string& operand);

  const Connection& connection_;
  StatementRunner& runner_;
  LineEditor editor_;
  // The lines since the last main prompt, which the history keeps as one entry.
  std::string entry_;
  ScriptSplitter script_;
  bool quit_ = false;
};

bool Switch(std::string_view name, bool& setting, const std::string& operand) {
  if (!operand.empty() && operand != "on" && operand != "off") return false;
  setting = operand.empty() ? !setting : operand == "on";
  WriteMessage(fmt::format("{} is {}.\n", name, setting ? "on" : "off"));
  return true;
}

const std::array<Shell::DotCommand, 7> Shell::kDotCommands = {{
    {".abridge", "[on|off]", "Cut tables to fit the window",
     [](Shell& shell, const std::string& operand) {
       return Switch("Abridging", shell.runner_.options().abridge, operand);
     }},
    {".describe", "TABLE", "List a table's columns",
     [](Shell& shell, const std::string& table) {
       if (!table.empty()) shell.runner_.RunText("DESCRIBE " + table);
       return !table.empty();
     }},
    {".format", "table|csv|json", "Choose how results are printed",
     [](Shell& shell, const std::string& name) {
       const std::optional<Format> format = ParseFormat(name);
       if (format) shell.runner_.options().format = *format;
       return format.has_value();
     }},
    {".help", "", "Show this list", Help},
    {".profile", "[on|off]", "Show what each statement scanned and pruned",
     [](Shell& shell, const std::string& operand) {
       return Switch("The profile", shell.runner_.options().profile, operand);
     }},
    {".quit", "", "Leave, as Ctrl-D does",
     [](Shell& shell, const std::string&) { return shell.quit_ = true; }},
    {".tables", "", "List the tables",
     [](Shell& shell, const std::string& operand) {
       if (operand.empty()) shell.runner_.RunText("SHOW TABLES");
       return operand.empty();
     }},
}};

bool Shell::Help(Shell& /*shell*/, const std::string& /*operand*/) {
  std::string text =
      "SQL runs when a semicolon ends it. Ctrl-C cancels; Ctrl-R searches history.\n";
  for (const DotCommand& command : kDotCommands) {
    text += fmt::format("  {:24}{}\n", fmt::format("{} {}", command.name, command.operand),
                        command.help);
  }
  WriteMessage(text);
  return true;
}

void Shell::RunDotCommand(const std::string& line) {
  std::istringstream words(line.substr(0, line.find_last_not_of("; \t\r\n") + 1));
  std::string name;
  std::string operand;
  std::getline(words >> name >> std::ws, operand);
  if (name == ".exit") name = ".quit";
  const auto* command = std::ranges::find(kDotCommands, name, &DotCommand::name);
  if (command == kDotCommands.end()) {
    ReportError("there is no command " + name + "; .help lists them");
  } else if (!command->run(*this, operand)) {
    ReportError(fmt::format("usage: {} {}", command->name, command->operand));
  }
}

void Shell::EndEntry() {
  editor_.Remember(entry_);
  entry_.clear();
  script_ = ScriptSplitter();
}

void Shell::TakeLine(const std::string& line) {
  const size_t start = line.find_first_not_of(" \t");
  const bool is_dot_command = entry_.empty() && start != std::string::npos && line[start] == '.';
  entry_ += line;
  runner_.StartParagraph();
  if (is_dot_command) {
    RunDotCommand(line);
  } else {
    script_.Append(line);
    if (runner_.RunReady(script_) && script_.has_partial_statement()) return;
  }
  EndEntry();
}

std::string Shell::Prompt() const {
  return std::string(entry_.empty() ? "drumlin" : "    ...") +
         (connection_.in_transaction() ? "*> " : "> ");
}

void Shell::Run() {
  while (!quit_) {
    ClearInterrupt();
    const std::optional<std::string> line = editor_.Read(Prompt());
    if (line) {
      ClearInterrupt();
      TakeLine(*line);
    } else if (Interrupted()) {
      WriteMessage("^C\n");
      EndEntry();
    } else {
      WriteMessage("\n");
      if (!entry_.empty()) ReportNotice("the last statement has no semicolon, and did not run");
      EndEntry();
      quit_ = true;
    }
  }
}

}  // namespace

void RunShell(const Context& context, StatementRunner& runner) {
  WriteMessage(fmt::format("Drumlin {} on {}. End SQL with a semicolon; .help lists commands.\n",
                           LibraryVersion(), EscapeControls(context.arguments.database)));
  if (!context.database.Exists()) {
    ReportNotice("there is no database there yet; the first CREATE TABLE makes it");
  }
  context.connection.Execute("ALTER SESSION SET AUTO_RECLUSTER = TRUE");
  Shell(context, runner).Run();
}

}  // namespace drumlin::cli
