// Fills a table, queries it with a bound parameter, and scans it on this program's own threads.
#include <drumlin/database.h>

#include <array>
#include <future>
#include <iostream>
#include <string>
#include <vector>

namespace {

void Fill(drumlin::Connection& connection) {
  constexpr std::array kCities = {"Lima", "Oslo", "Pune"};
  std::vector<drumlin::Parameters> rows(10'000);
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = {i / 100, kCities[i % 3], i % 50};
  connection.Execute("CREATE TABLE sales (day INT, city TEXT, units BIGINT) PARTITION_ROWS = 1000");
  connection.ExecuteMany("INSERT INTO sales VALUES (?, ?, ?)", rows);
}

void Query(drumlin::Connection& connection, int first_day) {
  drumlin::Result result = connection.Execute(
      "SELECT city, SUM(units) FROM sales WHERE day >= ? GROUP BY city ORDER BY city", {first_day});
  while (const auto batch = result.Next()) {
    for (size_t row = 0; row < batch->rows(); ++row) {
      std::cout << *batch->Text(row, 0) << ": " << *batch->Text(row, 1) << " units\n";
    }
  }
}

void Scan(const drumlin::Table& table, int first_day) {
  const drumlin::TableScan scan =
      table.Scan({.filter = "day >= ?", .parameters = {first_day}, .aggregates = {"SUM(units)"}});
  std::cout << "The scan reads " << scan.plan().partitions_scanned << " of " << table.partitions()
            << " partitions.\n";

  const auto sum_of = [&scan](size_t split) {
    return std::stoll(scan.ReadSplit(split).Next()->Text(0, 0).value_or("0"));
  };
  std::vector<std::future<long long>> sums(scan.splits());
  for (size_t i = 0; i < sums.size(); ++i) sums[i] = std::async(std::launch::async, sum_of, i);
  long long total = 0;
  for (auto& sum : sums) total += sum.get();
  std::cout << "It found " << total << " units in all.\n";
}

}  // namespace

int main() {
  try {
    const auto database = drumlin::Database::Temporary({.memory_limit_bytes = 256 << 20});
    drumlin::Connection connection = database.Connect();
    Fill(connection);
    Query(connection, 80);
    Scan(connection.OpenTable("sales"), 80);
  } catch (const drumlin::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
