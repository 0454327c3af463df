// What each command does. One thread at a time. A failure is thrown, or reported and returned.
#pragma once

#include "cli/arguments.h"

namespace drumlin::cli {

struct Context {
  const Arguments& arguments;
  const Database& database;
  Connection& connection;
  // SOURCE, if it is Parquet in place. The database is then a temporary one.
  std::optional<std::string> files;
};

// It makes the folder, so no database is open yet.
ExitStatus RunInit(const InitCommand& command, const Arguments& arguments);
// The first needs none, and the second chooses the key to open it with.
ExitStatus RunNewKey(const NewKeyCommand& command, const Arguments& arguments);
ExitStatus RunRotateKey(const RotateKeyCommand& command, const Arguments& arguments);

ExitStatus Run(const LoadCommand& command, const Context& context);
ExitStatus Run(const SqlCommand& command, const Context& context);
ExitStatus Run(const ExportCommand& command, const Context& context);
ExitStatus Run(const GenerateCommand& command, const Context& context);
ExitStatus Run(const CheckCommand& command, const Context& context);
ExitStatus Run(const MaintainCommand& command, const Context& context);
ExitStatus Run(const RekeyCommand& command, const Context& context);
ExitStatus Run(const RepairCommand& command, const Context& context);
ExitStatus Run(const RecoverCommand& command, const Context& context);
ExitStatus Run(const ReplicateCommand& command, const Context& context);
ExitStatus Run(const PromoteCommand& command, const Context& context);
ExitStatus Run(const ClusteringCommand& command, const Context& context);
ExitStatus Run(const ReclusterCommand& command, const Context& context);
ExitStatus Run(const AdviseCommand& command, const Context& context);
ExitStatus Run(const MeasureCommand& command, const Context& context);
ExitStatus Run(const WorkloadCommand& command, const Context& context);
ExitStatus Run(const RetentionForecastCommand& command, const Context& context);
ExitStatus Run(const SuspendForecastCommand& command, const Context& context);

}  // namespace drumlin::cli
