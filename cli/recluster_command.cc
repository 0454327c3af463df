#include "cli/commands.h"
#include "cli/console.h"
#include "cli/rewrite_text.h"

namespace drumlin::cli {

ExitStatus Run(const ReclusterCommand& command, const Context& context) {
  const auto [report, elapsed_ms] =
      WithProgress(context.connection, {.label = "Reclustering"}, [&](Connection& connection) {
        return connection.Recluster(command.table, command.settings);
      });
  std::vector<Figure> figures = FiguresOfRewrite(report);
  figures.push_back(Figure::Bare("elapsed_ms", JsonNumber(elapsed_ms)));
  PrintOutcome(context.arguments.format, DescribeRewrite(report), figures);
  return ExitStatus::kSuccess;
}

}  // namespace drumlin::cli
