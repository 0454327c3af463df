// What a statement gives back: rows, as text or as Arrow batches, and a profile of its work.
// One thread at a time, but for Cancel. A result may outlive its connection and its database.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "drumlin/arrow_c.h"
#include "drumlin/export.h"
#include "drumlin/profile.h"  // IWYU pragma: export

namespace drumlin {

// On one line, as `drumlin sql --format json` has it.
DRUMLIN_API std::string ToJson(const StatementProfile& profile);

// The numbers are stable: new families are added at the end.
enum class TypeFamily : uint8_t {
  kNull = 0,
  kBoolean = 1,
  kInteger = 2,
  kDecimal = 3,
  kFloating = 4,
  kDate = 5,
  kTime = 6,
  kTimestamp = 7,
  kVarchar = 8,
  kBinary = 9,
};

// How far a statement, a scan, a load, an export or a check has come.
struct Progress {
  uint64_t rows = 0;               // Written so far, or for a query scanned.
  std::optional<double> fraction;  // From 0 to 1, where the size of the whole job is known.
};

struct ResultColumn {
  std::string name;
  std::string type;  // The SQL spelling, such as "DECIMAL(15,2)".
  TypeFamily family = TypeFamily::kNull;
};

// Some consecutive rows of a result. Immutable, and valid after the result is gone.
class DRUMLIN_API ResultBatch {
 public:
  size_t rows() const;
  bool IsNull(size_t row, size_t column) const;

  // The exact text that CAST to VARCHAR gives: "true", "-1.50", "2024-02-29 13:00:00.25", the
  // shortest digits that identify a double, BINARY in hexadecimal. Nothing for NULL.
  std::optional<std::string> Text(size_t row, size_t column) const;
  void AppendText(size_t row, size_t column, std::string& out) const;

  // Fills `array` with a struct array of Result::ExportSchema's type, which the caller must
  // release. It may outlive this batch.
  void ExportArray(ArrowArray* array) const;

 private:
  friend class Result;
  explicit ResultBatch(std::shared_ptr<const struct Batch> batch);

  std::shared_ptr<const Batch> batch_;
};

class DRUMLIN_API Result {
 public:
  // A UUID.
  const std::string& statement_id() const;
  const std::vector<ResultColumn>& columns() const;

  // True if the one row only reports what the statement did, as for CREATE TABLE and INSERT.
  bool is_status() const;
  // Inserted, updated and deleted together. Empty unless the statement is one that changes rows.
  std::optional<uint64_t> rows_changed() const;

  // The caller releases it.
  void ExportSchema(ArrowSchema* schema) const;

  // The next rows, never none of them; nothing at the end.
  std::optional<ResultBatch> Next();

  // Fills `stream` with a stream of the rows not yet read, which the caller must release. It may
  // outlive this result.
  void ExportStream(ArrowArrayStream* stream);

  // The work done so far, which is all of it once the last row has been read.
  StatementProfile profile() const;

  // From now on, reading this result or its streams throws kCancelled. Safe from any thread, and
  // from a signal handler.
  void Cancel() const noexcept;

  Result(Result&&) noexcept = default;
  Result& operator=(Result&&) noexcept = default;
  ~Result() = default;

 private:
  friend class Connection;
  friend class TableScan;
  explicit Result(std::shared_ptr<class Cursor> cursor);

  std::shared_ptr<Cursor> cursor_;
};

}  // namespace drumlin
