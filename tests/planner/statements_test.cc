#include <gtest/gtest.h>

#include "planner/syntax/parser.h"
#include "tests/planner/sql_errors.h"

namespace drumlin::syntax {
namespace {

using Parts = std::vector<std::string>;

template <typename Tree>
Tree As(std::string_view sql) {
  return std::get<Tree>(ParseStatement(sql));
}

template <typename Action>
Action Altering(const std::string& action) {
  return std::get<Action>(As<AlterTable>("ALTER TABLE t " + action).action);
}

void Parse(const std::string& sql) { ParseStatement(sql); }

TEST(Statements, ChangesKeepTheirParts) {
  const auto update = As<Update>("UPDATE s.t x SET x.a = 1, b = a = 2 FROM u WHERE x.k = u.k");
  EXPECT_EQ(update.target.alias->text, "x");
  EXPECT_EQ(update.assignments.at(0).table, Parts{"x"});
  EXPECT_EQ(update.assignments.at(1).column.text, "b");
  EXPECT_TRUE(update.from && update.where);
  EXPECT_FALSE(As<Update>("UPDATE t SET a = 1").target.alias);

  const auto deletion = As<Delete>("DELETE FROM t USING u, (SELECT 1 k) v WHERE t.k = u.k");
  EXPECT_TRUE(deletion.from && deletion.where && !deletion.target.alias);
  EXPECT_TRUE(As<Truncate>("TRUNCATE TABLE IF EXISTS t").if_exists);
  EXPECT_EQ(As<Truncate>("TRUNCATE t").table.parts, Parts{"t"});
  EXPECT_TRUE(As<Insert>("INSERT OVERWRITE INTO t SELECT 1").overwrite);
}

TEST(Statements, MergeTakesAnyNumberOfClauses) {
  const auto merge = As<Merge>(
      "MERGE INTO t USING (SELECT 1 k) s ON t.k = s.k WHEN MATCHED AND s.k < 0 THEN DELETE "
      "WHEN NOT MATCHED AND s.k > 0 THEN INSERT (k) VALUES (s.k) "
      "WHEN MATCHED THEN UPDATE SET t.k = 2 WHEN NOT MATCHED THEN INSERT VALUES (1, 2)");
  ASSERT_EQ(merge.clauses.size(), 4U);
  EXPECT_EQ(merge.clauses[0].action, MergeClause::Action::kDelete);
  EXPECT_TRUE(merge.clauses[1].condition && merge.clauses[1].columns.size() == 1);
  EXPECT_EQ(merge.clauses[2].assignments.size(), 1U);
  EXPECT_EQ(merge.clauses[3].values.items.size(), 2U);
}

TEST(Statements, TransactionsHaveSeveralSpellings) {
  for (const char* sql : {"BEGIN", "begin work", "BEGIN TRANSACTION", "START TRANSACTION;"}) {
    EXPECT_EQ(As<TransactionControl>(sql), TransactionControl::kBegin) << sql;
  }
  EXPECT_EQ(As<TransactionControl>("COMMIT WORK"), TransactionControl::kCommit);
  EXPECT_EQ(As<TransactionControl>("ROLLBACK"), TransactionControl::kRollback);
}

TEST(Statements, CreateKeepsItsParts) {
  const auto table = As<CreateTable>(
      "CREATE TRANSIENT TABLE t (a INT) DATA_RETENTION_TIME_IN_DAYS = 0 CHANGE_TRACKING = TRUE "
      "MAX_DATA_EXTENSION_TIME_IN_DAYS = 90");
  EXPECT_EQ(table.persistence, Persistence::kTransient);
  EXPECT_EQ(table.properties.retention_days->count, 0);
  EXPECT_EQ(table.properties.max_extension_days->count, 90);
  EXPECT_EQ(As<CreateTable>("CREATE TEMP TABLE t LIKE u").persistence, Persistence::kTemporary);
  EXPECT_TRUE(As<CreateTable>("CREATE TABLE t CLONE u BEFORE(STATEMENT => 'x')").clone->point);

  const auto schema = As<CreateNamespace>("CREATE TRANSIENT SCHEMA IF NOT EXISTS d.s CLONE p");
  EXPECT_TRUE(schema.transient && schema.if_not_exists && !schema.clone->point);

  const auto view = As<CreateView>("CREATE VIEW v (a) AS SELECT 1 -- one\n + 2 /* end */;");
  EXPECT_EQ(view.text, "SELECT 1 -- one\n + 2");
  EXPECT_EQ(view.columns.size(), 1U);

  const auto stream =
      As<CreateStream>("CREATE STREAM s ON TABLE t AT(VERSION => 2) APPEND_ONLY = TRUE");
  EXPECT_TRUE(stream.point && stream.append_only && !stream.show_initial_rows);
  EXPECT_TRUE(As<CreateStream>("CREATE OR REPLACE STREAM s CLONE r").is_clone);
}

TEST(Statements, AlterTableHasOneAction) {
  EXPECT_EQ(Altering<AddColumns>("ADD COLUMN a INT, COLUMN b DATE NOT NULL").columns.size(), 2U);
  EXPECT_TRUE(Altering<AddColumns>("ADD IF NOT EXISTS a INT").if_not_exists);
  EXPECT_EQ(Altering<DropColumns>("DROP COLUMN IF EXISTS a, b").columns.size(), 2U);
  EXPECT_EQ(Altering<RenameColumn>("RENAME COLUMN a TO b").new_name.text, "b");
  EXPECT_EQ(Altering<RenameTable>("RENAME TO s.u").new_name.parts, (Parts{"s", "u"}));
  EXPECT_EQ(Altering<SwapTable>("SWAP WITH u").other.parts, Parts{"u"});
  for (const char* action : {"ALTER COLUMN a SET DATA TYPE BIGINT", "MODIFY a BIGINT",
                             "ALTER a TYPE BIGINT", "MODIFY (COLUMN a BIGINT, b DROP NOT NULL)"}) {
    EXPECT_TRUE(Altering<AlterColumns>(action).columns.at(0).type == Type::BigInt()) << action;
  }
  EXPECT_EQ(Altering<AlterColumns>("ALTER a SET NOT NULL").columns.at(0).not_null, true);
  EXPECT_EQ(Altering<AlterColumns>("ALTER a DROP NOT NULL").columns.at(0).not_null, false);
  EXPECT_EQ(Altering<SetProperties>("SET PARTITION_ROWS = 5").properties.partition_rows, 5U);
  EXPECT_EQ(Altering<UnsetProperties>("UNSET DATA_RETENTION_TIME_IN_DAYS").properties,
            std::vector{TableProperty::kRetentionDays});
}

TEST(Statements, ObjectsAreKnownByKeywordOrByPlace) {
  EXPECT_EQ(As<Use>("USE d").kind, ObjectKind::kDatabase);
  EXPECT_EQ(As<Use>("USE d.s").kind, ObjectKind::kSchema);
  EXPECT_EQ(As<Use>("USE SCHEMA s").kind, ObjectKind::kSchema);
  EXPECT_TRUE(As<Drop>("DROP SCHEMA IF EXISTS s RESTRICT").restrict);
  EXPECT_EQ(As<Undrop>("UNDROP DATABASE d").kind, ObjectKind::kDatabase);
  EXPECT_EQ(As<Describe>("DESC STREAM s").kind, ObjectKind::kStream);
  EXPECT_EQ(As<Describe>("DESC stream").kind, ObjectKind::kTable);

  const auto show = As<Show>("SHOW TABLES HISTORY LIKE 'a%' IN d.s");
  EXPECT_TRUE(show.history && show.like == "a%" && show.scope == Show::Scope::kSchema);
  EXPECT_EQ(As<Show>("SHOW SCHEMAS IN d").scope, Show::Scope::kDatabase);
  EXPECT_EQ(As<Show>("SHOW VIEWS IN ACCOUNT").scope, Show::Scope::kAccount);
  EXPECT_FALSE(As<Show>("SHOW STREAMS IN DATABASE").scope_name);
}

TEST(Statements, ErrorsSayWhereAndWhy) {
  ExpectErrors(
      ErrorKind::kSyntax, Parse,
      {
          {"UPDATE t ^WHERE a = 1", "expected SET"},
          {"UPDATE t ^AT(OFFSET => -1) SET a = 1", "past cannot be changed"},
          {"UPDATE t SET ^a.b.c.d.e = 1", "at most four parts"},
          {"DELETE ^t", "expected FROM"},
          {"MERGE INTO t USING s ON TRUE^", "WHEN"},
          {"MERGE INTO t USING s ON TRUE WHEN MATCHED THEN ^INSERT VALUES (1)", "UPDATE or DELETE"},
          {"MERGE INTO t USING s ON TRUE WHEN MATCHED THEN DELETE ^WHEN MATCHED THEN DELETE",
           "unreachable"},
          {"CREATE TABLE t (a INT) DATA_RETENTION_TIME_IN_DAYS = ^91", "from 0 to 90"},
          {"ALTER TABLE t SET MAX_DATA_EXTENSION_TIME_IN_DAYS = ^-1", "from 0 to 90"},
          {"ALTER TABLE t ADD (^a, b INT)", "needs a type"},
          {"CREATE DATABASE ^a.b", "has one part"},
          {"USE ^a.b.c", "at most two parts"},
          {"CREATE ^STRAEM s ON TABLE t", "did you mean \"STREAM\"?"},
          {"CREATE STREAM s ON TABLE t APPEND_ONLY = ^1", "TRUE or FALSE"},
      });
  ExpectErrors(ErrorKind::kUnsupported, Parse,
               {
                   {"^GRANT ALL ON t TO r", "GRANT is not supported"},
                   {"CREATE ^TEMPORARY VIEW v AS SELECT 1", "CREATE TEMPORARY VIEW"},
                   {"CREATE ^MATERIALIZED VIEW v AS SELECT 1", "CREATE MATERIALIZED"},
                   {"CREATE STREAM s ON ^VIEW v", "a stream ON VIEW"},
                   {"UNDROP ^VIEW v", "UNDROP VIEW"},
                   {"ALTER ^SCHEMA s RENAME TO r", "ALTER SCHEMA"},
                   {"USE ^ROLE r", "USE ROLE"},
                   {"ROLLBACK ^TO SAVEPOINT a", "savepoint"},
                   {"EXPLAIN ANALYZE ^DELETE FROM t", "anything but a query"},
               });
}

}  // namespace
}  // namespace drumlin::syntax
