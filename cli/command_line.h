// The commands, while their flags are declared and parsed. Files named *arguments.cc declare them,
// and are compiled without optimization. One thread at a time.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "cli/arguments.h"
#include "cli/flags.h"  // IWYU pragma: export

namespace drumlin::cli {

class CommandLine {
 public:
  CommandLine();

  // Declares a command, with DB or SOURCE and the flags that all share. The caller binds its own
  // flags to the struct, which becomes Arguments::command if the command is chosen.
  template <typename Command>
  std::pair<CLI::App&, Command&> Add(const std::string& name, const std::string& summary,
                                     const std::string& examples, bool may_be_files = false) {
    return AddTo<Command>(app_, name, summary, examples, may_be_files);
  }

  // Declares a word that only leads to the commands that AddTo puts under it.
  CLI::App& AddGroup(const std::string& name, const std::string& summary,
                     const std::string& examples);

  template <typename Command>
  std::pair<CLI::App&, Command&> AddTo(CLI::App& group, const std::string& name,
                                       const std::string& summary, const std::string& examples,
                                       bool may_be_files = false) {
    CLI::App& app = AddShared(group, name, summary, examples, may_be_files);
    const auto command = std::make_shared<Command>();
    app.final_callback([this, &app, command, may_be_files] {
      arguments_.command = *command;
      arguments_.may_be_files = may_be_files;
      arguments_.has_database = may_be_files || app.count("DB") > 0;
    });
    return {app, *command};
  }

  // The same for one that takes no DB, and of the shared flags only --format.
  template <typename Command>
  std::pair<CLI::App&, Command&> AddWithoutDatabase(CLI::App& group, const std::string& name,
                                                    const std::string& summary,
                                                    const std::string& examples) {
    CLI::App& app = AddFormatted(group, name, summary, examples);
    const auto command = std::make_shared<Command>();
    app.final_callback([this, command] { arguments_.command = *command; });
    return {app, *command};
  }

  // Gives a command the flag --cluster.
  void AllowCluster(CLI::App& app);

  std::variant<Arguments, ExitStatus> Parse(int argc, char** argv);

 private:
  CLI::App& AddFormatted(CLI::App& group, const std::string& name, const std::string& summary,
                         const std::string& examples);
  CLI::App& AddShared(CLI::App& group, const std::string& name, const std::string& summary,
                      const std::string& examples, bool may_be_files);

  CLI::App app_;
  Arguments arguments_;
};

// load, sql, export, generate, check, maintain, repair, recover and init.
void AddTableCommands(CommandLine& line);
// clustering, recluster, advise and workload.
void AddLayoutCommands(CommandLine& line);
// keys new, keys rotate and keys rekey.
void AddKeyCommands(CommandLine& line);
// forecast retention and forecast suspend.
void AddForecastCommands(CommandLine& line);

}  // namespace drumlin::cli
