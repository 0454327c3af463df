#include "drumlin/table.h"

#include <utility>

#include "core/error.h"
#include "drumlin/connection.h"
#include "engine/api/handle_guard.h"
#include "engine/scan/scan_cursor.h"
#include "io/arrow_stream.h"

namespace drumlin {

Table Connection::OpenTable(std::string_view table) { return OpenTable(table, {}); }

Table Connection::OpenTable(std::string_view table, std::string_view point) {
  return Table(MakeHandleState<const TablePin>(Usable(session_), table, point));
}

Table::Table(std::shared_ptr<const TablePin> pin) : pin_(std::move(pin)) {}

const std::string& Table::name() const { return Usable(pin_)->table().name(); }
int64_t Table::version() const { return Usable(pin_)->table().summary().version; }
uint64_t Table::rows() const { return Usable(pin_)->table().summary().rows; }
uint64_t Table::partitions() const { return Usable(pin_)->table().summary().partitions; }
uint64_t Table::stored_bytes() const { return Usable(pin_)->table().summary().stored_bytes; }
const std::vector<ResultColumn>& Table::columns() const { return Usable(pin_)->columns(); }

void Table::ExportSchema(ArrowSchema* schema) const {
  drumlin::ExportSchema(Usable(pin_)->table().schema(), schema);
}

TableScan Table::Scan(const ScanSettings& settings) const {
  return TableScan(MakeHandleState<ScanState>(Usable(pin_), settings));
}

TableScan::TableScan(std::shared_ptr<ScanState> state) : state_(std::move(state)) {}

const std::vector<ResultColumn>& TableScan::columns() const { return Usable(state_)->columns(); }
const PlannedScan& TableScan::plan() const { return Usable(state_)->planned(); }
size_t TableScan::splits() const { return Usable(state_)->splits().size(); }
StatementProfile TableScan::profile() const { return Usable(state_)->log().Profile(); }
void TableScan::Cancel() const noexcept {
  if (IsUsable(state_)) state_->Cancel();
}

void TableScan::ExportSchema(ArrowSchema* schema) const {
  drumlin::ExportSchema(Usable(state_)->bound().plan()->schema, schema);
}

const std::vector<std::string>& TableScan::merge_functions() const {
  return Usable(state_)->bound().merge_functions();
}

Result TableScan::ReadSplit(size_t split) const {
  if (split >= splits()) {
    Fail(ErrorKind::kUsage, "there is no split {}: the scan's splits are 0 to {}", split,
         splits() - 1);
  }
  return Result(MakeHandleState<ScanCursor>(Usable(state_), split));
}

Result TableScan::Read() const {
  return Result(MakeHandleState<ScanCursor>(Usable(state_), std::nullopt));
}

}  // namespace drumlin
