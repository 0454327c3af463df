#include "drumlin/result.h"

#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "engine/api/handle_guard.h"
#include "engine/cursor.h"
#include "io/arrow_stream.h"

namespace drumlin {

ResultBatch::ResultBatch(std::shared_ptr<const Batch> batch) : batch_(std::move(batch)) {}

size_t ResultBatch::rows() const { return NotMovedFrom(batch_, "ResultBatch")->rows; }

bool ResultBatch::IsNull(size_t row, size_t column) const {
  if (row >= rows() || column >= batch_->columns.size()) {
    Fail(ErrorKind::kUsage, "row {}, column {} is outside a batch of {} rows and {} columns", row,
         column, batch_->rows, batch_->columns.size());
  }
  return batch_->columns[column].IsNull(row);
}

std::optional<std::string> ResultBatch::Text(size_t row, size_t column) const {
  if (IsNull(row, column)) return std::nullopt;
  std::string text;
  AppendText(row, column, text);
  return text;
}

void ResultBatch::AppendText(size_t row, size_t column, std::string& out) const {
  if (IsNull(row, column)) return;
  const Column& values = batch_->columns[column];
  const Type type = values.type();
  if (type.id == TypeId::kVarchar) {
    out += values.values<std::string_view>()[row];
  } else if (type.lane() == Lane::kInt64) {
    AppendExact(values.values<int64_t>()[row], type, out);
  } else if (type.lane() == Lane::kDouble) {
    AppendFloating(values.values<double>()[row], type, out);
  } else {
    out += ToString(values.GetValue(row));
  }
}

void ResultBatch::ExportArray(ArrowArray* array) const {
  ExportBatch(NotMovedFrom(batch_, "ResultBatch"), array);
}

Result::Result(std::shared_ptr<Cursor> cursor) : cursor_(std::move(cursor)) {}

const std::string& Result::statement_id() const { return Usable(cursor_)->statement_id(); }
const std::vector<ResultColumn>& Result::columns() const { return Usable(cursor_)->columns(); }
bool Result::is_status() const { return Usable(cursor_)->is_status(); }
std::optional<uint64_t> Result::rows_changed() const { return Usable(cursor_)->rows_changed(); }
StatementProfile Result::profile() const { return Usable(cursor_)->Profile(); }
void Result::Cancel() const noexcept {
  if (IsUsable(cursor_)) cursor_->Cancel();
}

void Result::ExportSchema(ArrowSchema* schema) const {
  drumlin::ExportSchema(Usable(cursor_)->schema(), schema);
}

std::optional<ResultBatch> Result::Next() {
  std::shared_ptr<const Batch> batch = Usable(cursor_)->Next();
  if (!batch) return std::nullopt;
  return ResultBatch(std::move(batch));
}

void Result::ExportStream(ArrowArrayStream* stream) {
  drumlin::ExportStream(
      Usable(cursor_)->schema(), [cursor = cursor_] { return Usable(cursor)->NextPacked(); },
      stream);
}

}  // namespace drumlin
