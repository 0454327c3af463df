#include "engine/repair/table_recovery.h"

#include "core/error.h"
#include "core/text.h"
#include "engine/lookup.h"
#include "storage/catalog/timeline.h"
#include "storage/maintenance/recovery.h"

namespace drumlin {
namespace {

int64_t ParseTime(std::string_view text) {
  const std::optional<Int128> micros = ParseExact(text, Type::TimestampTz(), ExtraDigits::kRound);
  if (!micros) {
    Fail(ErrorKind::kUsage, "expected a time such as \"2026-03-01 09:30:00\", but got \"{}\"",
         text);
  }
  return static_cast<int64_t>(*micros);
}

// The table that had the name then. Failing that, the one that had it last, which may have been
// renamed since, and otherwise gets an error that says when it was there.
TableSummary FindSource(StatementRun& run, const QualifiedName& name, const Moment& moment) {
  std::optional<int64_t> id = run.view().TableIdAt(name, moment.version);
  if (!id) id = LastTableNamed(run.storage(), name);
  if (!id) FailMissing(run, ObjectKind::kTable, name, {});
  return run.view().SummaryOf(*id);
}

void RequireRecoverable(StatementRun& run, const TableSummary& source, int64_t micros) {
  const std::string name = DisplayName(source.name);
  const char* limit = source.options.kind == TableKind::kPermanent
                          ? "its fail-safe"
                          : "its retention, and only a permanent table has a fail-safe";
  const std::optional<int64_t> earliest = EarliestRecoverable(run.storage(), source.id);
  if (!earliest) {
    Fail(ErrorKind::kBinding, "table \"{}\" was dropped at {}, which is beyond {}", name,
         DescribeTime(source.dropped_micros.value_or(0)), limit);
  }
  if (micros < *earliest) {
    Fail(ErrorKind::kBinding,
         "table \"{}\" cannot be recovered at {}, which is {} {}; the earliest time is {}", name,
         DescribeTime(micros), micros < source.created_micros ? "before" : "beyond",
         micros < source.created_micros ? "its creation" : limit, DescribeTime(*earliest));
  }
  if (source.dropped_micros && micros >= *source.dropped_micros) {
    Fail(ErrorKind::kBinding, "table \"{}\" was gone at {}; the latest time is {}", name,
         DescribeTime(micros), DescribeTime(*source.dropped_micros - 1));
  }
}

}  // namespace

RecoveryReport RecoverTable(StatementRun& run, std::string_view table, std::string_view time,
                            std::string_view new_table) {
  const QualifiedName source_name = run.QualifyArgument(table);
  const QualifiedName name = run.QualifyArgument(new_table);
  const int64_t micros = ParseTime(time);
  run.engine().RequireDatabase();
  run.BeginDdl();

  const Moment moment = run.view().AtTime(micros);
  const TableSummary source = FindSource(run, source_name, moment);
  RequireRecoverable(run, source, micros);
  const TableSummary then = run.view().TableAt(source.id, moment, Reach::kUnpurged)->summary();
  run.Apply(CloneChange{
      .name = name, .source_table_id = source.id, .at = moment, .reach = Reach::kUnpurged});
  return {.statement_id = run.id(),
          .table = DisplayName(name),
          .version = then.version,
          .committed_on = DescribeTime(then.changed_micros),
          .rows = then.rows,
          .partitions = then.partitions,
          .stored_bytes = then.stored_bytes};
}

}  // namespace drumlin
