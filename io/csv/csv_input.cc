#include "io/csv/csv_input.h"

#include "io/csv/csv_plan.h"

namespace drumlin {

Input DescribeCsv(const InputFile& source, FileKind kind, const LoadOptions& options,
                  const FileProgress& progress) {
  Input input{.name = source.path, .has_names = options.csv.header};
  const auto plan =
      std::make_shared<const CsvPlan>(PlanCsv(source, kind, options, progress, input.notices));
  input.columns = ColumnsOf(*plan);
  input.read = [plan, progress](const Schema& wanted) {
    return ReadCsv(plan, {}, wanted, progress);
  };
  return input;
}

}  // namespace drumlin
