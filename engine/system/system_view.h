// How a view of INFORMATION_SCHEMA is written: a list of columns, each with the way to get its
// value from a row. One thread at a time.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/statement_run.h"
#include "engine/system/memory_table.h"

namespace drumlin {

// What a view is asked for.
struct ViewRequest {
  StatementRun& run;
  std::string view;
  std::string database;  // The one whose INFORMATION_SCHEMA was named. Empty in ACCOUNT_USAGE.
};

// A VARCHAR that holds an object's name, and so compares without regard to case.
struct Name {
  std::string text;
};

// The SQL type of a column follows from the C++ type that its getter returns. An optional may be
// NULL.
template <typename T>
struct SqlColumn;

template <>
struct SqlColumn<std::string> {
  static constexpr Type kType = Type::Varchar();
  static Value Of(std::string text) { return Value::Varchar(std::move(text)); }
};
template <>
struct SqlColumn<Name> : SqlColumn<std::string> {
  static Value Of(Name name) { return Value::Varchar(std::move(name.text)); }
};
template <>
struct SqlColumn<bool> {
  static constexpr Type kType = Type::Boolean();
  static Value Of(bool flag) { return Value::Boolean(flag); }
};
template <>
struct SqlColumn<double> {
  static constexpr Type kType = Type::Double();
  static Value Of(double number) { return Value::Double(number); }
};
template <std::integral T>
struct SqlColumn<T> {
  static constexpr Type kType = Type::BigInt();
  static Value Of(T number) { return Value::BigInt(static_cast<int64_t>(number)); }
};

struct Instant {
  int64_t micros;
};
template <>
struct SqlColumn<Instant> {
  static constexpr Type kType = Type::TimestampTz();
  static Value Of(Instant instant) { return Value::Exact(kType, instant.micros); }
};

template <typename T>
struct SqlColumn<std::optional<T>> {
  static constexpr Type kType = SqlColumn<T>::kType;
  static Value Of(std::optional<T> value) {
    return value ? SqlColumn<T>::Of(std::move(*value)) : Value::Null(kType);
  }
};

template <typename T>
std::optional<T> NullUnless(bool condition, T value) {
  return condition ? std::optional<T>(std::move(value)) : std::nullopt;
}

inline std::string YesOrNo(bool flag) { return flag ? "YES" : "NO"; }

// All columns are added before the first row.
template <typename Row>
class ViewBuilder {
 public:
  explicit ViewBuilder(const ViewRequest& request)
      : table_(std::make_shared<MemoryTable>(request.view)) {}

  // `get` is a function of the row, or a pointer to its member.
  template <typename Get>
  void Column(const char* name, Get get) {
    using T = std::remove_cvref_t<std::invoke_result_t<Get, const Row&>>;
    table_->AddColumn({name, SqlColumn<T>::kType}, /*holds_names=*/std::is_same_v<T, Name>);
    getters_.emplace_back(
        [get](const Row& row) { return SqlColumn<T>::Of(std::invoke(get, row)); });
  }

  // The three columns that say which table a row is about.
  template <typename GetName>
  void TableColumns(GetName get) {
    Column("TABLE_CATALOG", [get](const Row& row) { return Name{get(row).database}; });
    Column("TABLE_SCHEMA", [get](const Row& row) { return Name{get(row).schema}; });
    Column("TABLE_NAME", [get](const Row& row) { return Name{get(row).table}; });
  }

  void Add(const Row& row) {
    values_.clear();
    for (const auto& get : getters_) values_.push_back(get(row));
    table_->AddRow(values_);
  }

  std::shared_ptr<const TableSnapshot> Finish() {
    table_->Finish();
    return table_;
  }

 private:
  std::shared_ptr<MemoryTable> table_;
  std::vector<std::function<Value(const Row&)>> getters_;
  std::vector<Value> values_;
};

using ViewRows = std::shared_ptr<const TableSnapshot>;

// In catalog_views.cc.
ViewRows DatabasesView(const ViewRequest& request);
ViewRows SchemataView(const ViewRequest& request);
ViewRows TablesView(const ViewRequest& request);
ViewRows ViewsView(const ViewRequest& request);
ViewRows ColumnsView(const ViewRequest& request);
ViewRows PartitionsView(const ViewRequest& request);
ViewRows TableVersionsView(const ViewRequest& request);
ViewRows TableStorageMetricsView(const ViewRequest& request);
// In clustering_history_view.cc.
ViewRows AutomaticClusteringHistoryView(const ViewRequest& request);
// In replication_history_view.cc.
ViewRows ReplicationUsageHistoryView(const ViewRequest& request);
// In query_history_view.cc.
ViewRows QueryHistoryView(const ViewRequest& request);

}  // namespace drumlin
