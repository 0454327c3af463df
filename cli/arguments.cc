#include "cli/arguments.h"

#include <unistd.h>

#include <span>
#include <sstream>

#include "cli/command_line.h"
#include "cli/console.h"
#include "cli/output.h"

namespace drumlin::cli {
namespace {

const Choices<Format> kFormats = {
    {"table", Format::kTable}, {"csv", Format::kCsv}, {"json", Format::kJson}};

// More would exhaust a machine's memory or its descriptors before they had all started.
constexpr uint64_t kMostLocalWorkers = 256;

std::optional<ClusterChoice> ParseCluster(const std::string& text) {
  constexpr std::string_view kLocal = "local:";
  if (!text.starts_with(kLocal)) {
    // Dask would guess the host or the port.
    const size_t colon = text.rfind(':');
    if (colon == std::string::npos || colon == 0 || text[colon - 1] == '/') return std::nullopt;
    const uint64_t port = ParseCount(text.substr(colon + 1)).value_or(0);
    if (port == 0 || port > UINT16_MAX) return std::nullopt;
    return ClusterChoice{.address = text};
  }
  const uint64_t workers = ParseCount(text.substr(kLocal.size())).value_or(0);
  if (workers == 0 || workers > kMostLocalWorkers) return std::nullopt;
  return ClusterChoice{.local_workers = workers};
}

// CLI11's layout within 80 columns, and without its notes on what is required or excluded.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() {
    label("SUBCOMMAND", "COMMAND");
    label("POSITIONALS", "ARGUMENTS");
    column_width(28);
    right_column_width(52);
    long_option_alignment_ratio(0.22F);
    enable_footer_formatting(false);
  }

  std::string make_description(const CLI::App* app) const override {
    return app->get_description() + "\n";
  }
  std::string make_usage(const CLI::App* app, std::string name) const override {
    const std::string usage = Formatter::make_usage(app, "Usage: " + name);
    return usage.substr(0, usage.size() - 1);
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_name().empty() ? "" : " " + option->get_type_name();
  }
};

CLI::App& AddWord(CLI::App& group, const std::string& name, const std::string& summary,
                  const std::string& examples) {
  return *group.add_subcommand(name, summary)->group("COMMANDS")->footer("Example:\n" + examples);
}

std::string CommandsOf(const CLI::App& group) {
  const auto name = [](const CLI::App* command) { return command->get_name(); };
  return CLI::detail::join(group.get_subcommands({}), name, ", ");
}

// Follows the leading words through the groups, and adds each to `path` with a space after it.
void FollowCommand(const CLI::App& group, std::span<const std::string> words, std::string& path) {
  const std::string names = CommandsOf(group);
  if (names.empty() || words.empty() || words[0].starts_with('-')) return;
  const CLI::App* command = group.get_subcommand_no_throw(words[0]);
  if (command == nullptr) {
    throw CLI::ValidationError("there is no command \"" + words[0] + "\"; there are " + names);
  }
  path += words[0] + " ";
  FollowCommand(*command, words.subspan(1), path);
}

// An export writes CSV of its own, and the shell can change to it.
void CheckSpreadsheetSafe(const Arguments& arguments) {
  if (!arguments.spreadsheet_safe || arguments.format == Format::kCsv) return;
  const auto* sql = std::get_if<SqlCommand>(&arguments.command);
  const bool is_shell = sql != nullptr && !sql->sql && !sql->file && isatty(STDIN_FILENO) != 0;
  if (is_shell || std::holds_alternative<ExportCommand>(arguments.command)) return;
  throw CLI::ValidationError("--spreadsheet-safe needs --format csv");
}

}  // namespace

CommandLine::CommandLine()
    : app_("Drumlin scans, filters and aggregates tables of compressed micro-partitions.",
           "drumlin") {
  app_.set_version_flag("--version", "drumlin " + std::string(LibraryVersion()));
  app_.require_subcommand(0, 1);
  app_.formatter(std::make_shared<HelpFormatter>());
  app_.footer(
      "Example:\n"
      "  drumlin generate shop orders --rows 100000\n"
      "  drumlin sql shop \"SELECT status, COUNT(*) FROM orders GROUP BY ALL\"\n\n"
      "`drumlin COMMAND --help` describes one command.");
}

std::variant<Arguments, ExitStatus> CommandLine::Parse(int argc, char** argv) {
  if (argc > 1) arguments_.words.assign(argv + 1, argv + argc);
  std::string path;
  try {
    FollowCommand(app_, arguments_.words, path);
    app_.parse(argc, argv);
    for (const CLI::App* chosen : app_.get_subcommands()) {
      const std::string names = CommandsOf(*chosen);
      if (names.empty() || !chosen->get_subcommands().empty()) continue;
      throw CLI::ValidationError(chosen->get_name() + " needs one of its commands: " + names);
    }
    CheckSpreadsheetSafe(arguments_);
  } catch (const CLI::Success& success) {
    std::ostringstream text;
    app_.exit(success, text);
    WriteOutput(text.str());
    return ExitStatus::kSuccess;
  } catch (const CLI::ParseError& error) {
    ReportError(error.what() + ("\nSee `drumlin " + path + "--help`."));
    return ExitStatus::kWrongUsage;
  }
  if (!app_.get_subcommands().empty()) return arguments_;
  WriteMessage(app_.help());
  return ExitStatus::kWrongUsage;
}

CLI::App& CommandLine::AddGroup(const std::string& name, const std::string& summary,
                                const std::string& examples) {
  return AddWord(app_, name, summary, examples);
}

CLI::App& CommandLine::AddFormatted(CLI::App& group, const std::string& name,
                                    const std::string& summary, const std::string& examples) {
  CLI::App& app = AddWord(group, name, summary, examples);
  AddChoice(app, "--format", arguments_.format, kFormats, "How to print the result [table]");
  app.add_flag("--spreadsheet-safe", arguments_.spreadsheet_safe,
               "In CSV, put ' before text that looks like a formula");
  return app;
}

CLI::App& CommandLine::AddShared(CLI::App& group, const std::string& name,
                                 const std::string& summary, const std::string& examples,
                                 bool may_be_files) {
  CLI::App& app = AddFormatted(group, name, summary, examples);
  AddOperand(app, may_be_files ? "SOURCE" : "DB", arguments_.database,
             may_be_files ? "A database, or a Parquet file or folder, which is read in place"
                          : "The database: a folder, made by the first write");
  AddFile(app, "--key-file", arguments_.options.key_file,
          "The key that opens, or makes, an encrypted database");
  AddCount(app, "--threads", arguments_.options.threads, 1,
           "How many threads work [one for each core]");
  AddSize(app, "--memory-limit", arguments_.options.memory_limit_bytes,
          "Such as 500MB or 4GiB [3/4 of the memory]");
  AddParsed(
      app, "--local-spill-limit", arguments_.options.local_spill_limit_bytes,
      [](std::string_view text) {
        return text == "0" ? std::optional<uint64_t>(0) : ParseSize(text);
      },
      "0 or a size such as 500MB or 4GiB", "What may spill to local disk [all that is free]")
      ->type_name("SIZE");
  AddText(app, "--warehouse", arguments_.options.warehouse,
          "The warehouse that does the work [COMPUTE_WH]")
      ->type_name("NAME");
  const Choices<Device> devices = {{"cpu", Device::kCpu},
                                   {"cuda", Device::kCuda},
                                   {"cuda-host", Device::kCudaHost},
                                   {"auto", Device::kAuto}};
  AddChoice(app, "--device", arguments_.options.device, devices,
            "Where scans filter and aggregate [cpu]");
  AddSize(app, "--device-memory-limit", arguments_.options.device_memory_limit_bytes,
          "What the GPU may hold [most of what it has free]");
  return app;
}

void CommandLine::AllowCluster(CLI::App& app) {
  const std::string expected =
      "a scheduler's address such as tcp://HOST:8786, or local:N for 1 to " +
      std::to_string(kMostLocalWorkers) + " workers";
  AddParsed(app, "--cluster", arguments_.cluster, ParseCluster, expected,
            "Work on a Dask scheduler's workers, or on N local ones")
      ->type_name("ADDRESS|local:N");
}

std::optional<Format> ParseFormat(std::string_view name) { return Choose(kFormats, name); }

std::variant<Arguments, ExitStatus> ParseArguments(int argc, char** argv) {
  CommandLine line;
  AddTableCommands(line);
  AddLayoutCommands(line);
  AddMeasureCommand(line);
  AddForecastCommands(line);
  AddKeyCommands(line);
  return line.Parse(argc, argv);
}

}  // namespace drumlin::cli
