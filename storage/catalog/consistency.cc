#include "storage/catalog/consistency.h"

#include <utility>

#include "core/error.h"

namespace drumlin {
namespace {

// Each query gives a table's name, or '', and a message for every breach of one rule.
constexpr std::string_view kRules[] = {
    "SELECT '', integrity_check FROM pragma_integrity_check WHERE integrity_check <> 'ok'",

    R"(SELECT DISTINCT '', format('a row of %s refers to a missing row of %s', "table", parent)
       FROM pragma_foreign_key_check)",

    R"(SELECT '', format('version %d does not follow on from version %d', version, previous)
       FROM (SELECT version, time_micros, lag(version, 1, 0) OVER w AS previous,
                    lag(time_micros) OVER w AS previous_time
             FROM versions WINDOW w AS (ORDER BY version))
       WHERE version <> previous + 1 OR time_micros <= previous_time)",

    R"(SELECT name, format('table "%s" has a version outside its lifetime, or lacks its first', name)
       FROM tables t LEFT JOIN table_versions USING (table_id) GROUP BY table_id
       HAVING min(version) IS NULL OR max(version) > dropped_version
           OR min(version) NOT BETWEEN created_version AND max(created_version, purged_version))",

    R"(SELECT t.name, format('the partitions of table "%s" do not add up to its totals', t.name)
       FROM tables t
       WHERE (dropped_version IS NULL
              OR dropped_version > purged_version
                 AND NOT (SELECT is_absent FROM table_versions
                          WHERE table_id = t.table_id ORDER BY version DESC LIMIT 1))
         AND (SELECT row_count, partition_count, stored_bytes FROM table_versions
              WHERE table_id = t.table_id ORDER BY version DESC LIMIT 1)
          <> (SELECT coalesce(sum(row_count), 0), count(*), coalesce(sum(stored_bytes), 0)
              FROM table_files JOIN files USING (file_id)
              WHERE table_id = t.table_id AND removed_version IS NULL))",

    R"(SELECT name, format('version %d of table "%s" is wrong about when its rows last changed',
                           version, name)
       FROM (SELECT table_id, version, rows_version, row_count,
                    lag(rows_version) OVER w AS earlier_version, lag(row_count) OVER w AS earlier_rows
             FROM table_versions WINDOW w AS (PARTITION BY table_id ORDER BY version))
         JOIN tables USING (table_id)
       WHERE rows_version > version
          OR (rows_version < version
              AND (rows_version <> earlier_version OR row_count <> earlier_rows)))",

    R"(SELECT t.name, format('the versions of %s.partition in table "%s" are out of order',
                             lower(hex(f.name)), t.name)
       FROM table_files m JOIN tables t USING (table_id) JOIN files f USING (file_id)
       WHERE f.version > added_version OR removed_version < added_version
          OR (added_version > purged_version
              AND NOT EXISTS (SELECT 1 FROM table_versions v
                              WHERE v.table_id = m.table_id AND v.version = added_version)))",

    R"(SELECT table_name, format('the row ids of %s.partition in table "%s" are not its own',
                                 lower(hex(file_name)), table_name)
       FROM (SELECT t.name AS table_name, f.name AS file_name, first_row_id, row_count,
                    lead(first_row_id, 1, next_row_id)
                      OVER (PARTITION BY table_id ORDER BY first_row_id) AS next_taken
             FROM table_files JOIN tables t USING (table_id) JOIN files f USING (file_id)
             WHERE removed_version IS NULL)
       WHERE first_row_id < 0 OR first_row_id + row_count > next_taken)",

    R"(SELECT '', format('no table lists %s.partition', lower(hex(name)))
       FROM files WHERE file_id NOT IN (SELECT file_id FROM table_files))",

    R"(SELECT t.name, format('table "%s" has lost history that was never purged', t.name)
       FROM tables t
       WHERE (dropped_version IS NULL OR dropped_version > purged_version)
          AND (SELECT count(*) FROM table_files
               WHERE table_id = t.table_id AND added_version <= max(purged_version, created_version)
                 AND coalesce(removed_version > max(purged_version, created_version), 1))
           <> (SELECT iif(is_absent, NULL, partition_count) FROM table_versions
               WHERE table_id = t.table_id AND version <= max(purged_version, created_version)
               ORDER BY version DESC LIMIT 1))",

    R"(SELECT '', format('"%s" is there twice, or outlives its schema or database', o.name)
       FROM (SELECT schema_id, name, folded_name, session_id, dropped_version FROM tables
             UNION ALL SELECT schema_id, name, folded_name, '', dropped_version FROM views
             UNION ALL SELECT schema_id, name, folded_name, '', dropped_version FROM streams) o
         JOIN schemas s USING (schema_id) JOIN databases d USING (database_id)
       WHERE o.dropped_version IS NULL GROUP BY schema_id, o.folded_name, session_id
       HAVING count(*) > 1 OR coalesce(s.dropped_version, d.dropped_version) IS NOT NULL)",

    R"(SELECT '', format('the offset of stream "%s" is from before its table', m.name)
       FROM streams m JOIN tables t USING (table_id) WHERE offset_version < t.created_version)",
};

using Breaches = std::vector<std::pair<std::string, std::string>>;

// All at once: a page that fails its checksum ends the query with a clearer error than its first
// rows.
Breaches BreachesOf(SqliteConnection& sql, std::string_view rule) {
  Breaches breaches;
  for (SqliteRows rows = sql.Query(rule); rows.Next();) {
    breaches.emplace_back(rows.Text(0), rows.Text(1));
  }
  return breaches;
}

}  // namespace

void CheckCatalogConsistency(
    SqliteConnection& sql,
    const std::function<void(const std::string& table, const std::string& fault)>& report) {
  // Pages that this connection holds would not be read from the disk.
  sql.RunScript("PRAGMA shrink_memory");
  for (const std::string_view rule : kRules) {
    // SQLite's own check also reports a page that it lacked the memory to read, or failed to read
    // once. Damage is still there at a second look.
    if (BreachesOf(sql, rule).empty()) continue;
    for (const auto& [table, fault] : BreachesOf(sql, rule)) report(table, fault);
  }
}

void RequireConsistentCatalog(SqliteConnection& sql, const std::string& path,
                              const char* consequence) {
  CheckCatalogConsistency(sql, [&](const std::string& /*table*/, const std::string& fault) {
    Fail(ErrorKind::kCorruption, "{} is damaged, so {}: {}", path, consequence, fault);
  });
}

}  // namespace drumlin
