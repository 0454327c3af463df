#include "drumlin/table.h"

#include <utility>

#include "core/error.h"
#include "drumlin/connection.h"
#include "engine/scan/scan_cursor.h"
#include "io/arrow_stream.h"

namespace drumlin {

Table Connection::OpenTable(std::string_view table) { return OpenTable(table, {}); }

Table Connection::OpenTable(std::string_view table, std::string_view point) {
  return Table(std::make_shared<const TablePin>(session_, table, point));
}

Table::Table(std::shared_ptr<const TablePin> pin) : pin_(std::move(pin)) {}

const std::string& Table::name() const { return pin_->table().name(); }
int64_t Table::version() const { return pin_->table().summary().version; }
uint64_t Table::rows() const { return pin_->table().summary().rows; }
uint64_t Table::partitions() const { return pin_->table().summary().partitions; }
uint64_t Table::stored_bytes() const { return pin_->table().summary().stored_bytes; }
const std::vector<ResultColumn>& Table::columns() const { return pin_->columns(); }

void Table::ExportSchema(ArrowSchema* schema) const {
  drumlin::ExportSchema(pin_->table().schema(), schema);
}

TableScan Table::Scan(const ScanSettings& settings) const {
  return TableScan(std::make_shared<ScanState>(pin_, settings));
}

TableScan::TableScan(std::shared_ptr<ScanState> state) : state_(std::move(state)) {}

const std::vector<ResultColumn>& TableScan::columns() const { return state_->columns(); }
const PlannedScan& TableScan::plan() const { return state_->planned(); }
size_t TableScan::splits() const { return state_->splits().size(); }
StatementProfile TableScan::profile() const { return state_->log().Profile(); }
void TableScan::Cancel() const noexcept { state_->Cancel(); }

void TableScan::ExportSchema(ArrowSchema* schema) const {
  drumlin::ExportSchema(state_->bound().plan()->schema, schema);
}

const std::vector<std::string>& TableScan::merge_functions() const {
  return state_->bound().merge_functions();
}

Result TableScan::ReadSplit(size_t split) const {
  if (split >= splits()) {
    Fail(ErrorKind::kUsage, "there is no split {}: the scan's splits are 0 to {}", split,
         splits() - 1);
  }
  return Result(std::make_shared<ScanCursor>(state_, split));
}

Result TableScan::Read() const {
  return Result(std::make_shared<ScanCursor>(state_, std::nullopt));
}

}  // namespace drumlin
