"""A small database with every kind of file, and a judge of what it says once one is damaged."""

import contextlib
import random
import shutil
import sqlite3
from pathlib import Path

import drumlin

BUILD = """
ALTER SESSION SET QUERY_TAG = 'built';
CREATE TABLE orders (id INT NOT NULL, city VARCHAR, amount DECIMAL(9, 2))
  CLUSTER BY (city) PARTITION_ROWS = 3;
INSERT INTO orders VALUES (1, 'Oslo', 10.5), (2, 'Lima', 20), (3, NULL, NULL), (4, 'Kyiv', 40);
CREATE STREAM changes ON TABLE orders;
CREATE TABLE first_orders CLONE orders;
INSERT INTO orders VALUES (5, 'Lima', 50), (6, 'Apia', 60), (7, 'Oslo', 70);
ALTER TABLE orders RECLUSTER;
UPDATE orders SET amount = 25 WHERE id = 2;
DELETE FROM orders WHERE id = 3;
ALTER TABLE orders ADD COLUMN paid BOOLEAN;
CREATE VIEW large AS SELECT id, 'over twenty' AS why FROM orders WHERE amount > 20;
CREATE SCHEMA archive;
CREATE TABLE archive.notes AS SELECT REPEAT('moraine ', 700) AS note;
INSERT INTO main.public.orders VALUES (8, 'Riga', 80, TRUE)
"""
TABLES = ["orders", "first_orders", "MAIN.archive.notes"]

# The first has a slot on a shelf of the result cache, and the second a file.
CACHED = ["SELECT city, SUM(amount) FROM orders GROUP BY city", "SELECT * FROM archive.notes"]
QUERIES = [
    "SELECT * FROM orders",
    "SELECT COUNT(*), MIN(city), SUM(amount) FROM orders",
    "SELECT id FROM orders WHERE city = 'Lima'",
    "SELECT * FROM first_orders",
    "SELECT * FROM archive.notes",
    "SELECT * FROM large",
    "SELECT * FROM changes",
    "SHOW TABLES IN ACCOUNT",
    "SELECT table_name, column_name, data_type, is_nullable FROM information_schema.columns",
]
TIME_TRAVEL = ["SELECT * FROM orders AT(VERSION => 5)"]
HISTORIES = {
    "1.queries": "SELECT query_id, query_text, start_time, rows_inserted "
    "FROM information_schema.query_history WHERE query_tag = 'built'",
    "reclustering.jsonl": "SELECT * FROM information_schema.automatic_clustering_history",
}


class Specimen:
    """A folder that holds `db`, and `key` if that is encrypted.

    It is "closed", "killed" with its commits in the log and its leases left, or a "secondary".
    """

    def __init__(self, folder, state, encrypted):
        self.folder = folder
        self.state = state
        self.encrypted = encrypted
        self.queries = QUERIES + (TIME_TRAVEL if state != "secondary" else [])
        self.queries += HISTORIES.values()
        self.build()
        with self.copy(folder.with_name(folder.name + "-read")) as copy, self.connect(copy) as db:
            self.answers = dict(self.ask(db))
            assert not any(isinstance(each, Exception) for each in self.answers.values())
            assert db.check()
            self.stays, self.versions = read_catalog(copy / "db")
            self.rows_at = {
                (table, version): read(db, f"SELECT * FROM {table} AT(VERSION => {version})")
                for table in TABLES
                for version in self.versions[table]
            }

    def build(self):
        source = self.folder.with_name(self.folder.name + "-source")
        for folder in (source, self.folder):
            folder.mkdir()
            if self.encrypted:
                (folder / "key").write_bytes(random.Random(1).randbytes(32))
        with self.connect(source) as db:
            for sql in BUILD.split(";"):
                db.sql(sql)
            db.sql("USE SCHEMA public")
            db.sql("ALTER SESSION SET QUERY_TAG = ''")
            if self.state == "secondary":
                db.replicate(self.folder / "db")
            for sql in CACHED:
                db.sql(sql).fetchall()
            if self.state == "killed":
                for sql in ("CREATE TEMPORARY TABLE scratch (i INT)", "BEGIN"):
                    db.sql(sql)
                db.sql("INSERT INTO orders VALUES (9, 'Bern', 90, NULL)")
                shutil.copytree(source / "db", self.folder / "db")
        if self.state == "closed":
            shutil.copytree(source / "db", self.folder / "db")

    def connect(self, folder):
        key_file = folder / "key" if self.encrypted else None
        return drumlin.connect(folder / "db", threads=1, key_file=key_file)

    @contextlib.contextmanager
    def copy(self, folder):
        shutil.copytree(self.folder, folder)
        yield folder
        shutil.rmtree(folder)

    def ask(self, db):
        """Gives each query with its answer or its error."""
        for use_cache, queries in (("TRUE", CACHED), ("FALSE", self.queries)):
            db.sql(f"ALTER SESSION SET USE_CACHED_RESULT = {use_cache}")
            for sql in queries:
                try:
                    yield (use_cache, sql), read(db, sql)
                except drumlin.Error as error:
                    yield (use_cache, sql), error


def read(db, sql):
    """The columns' names and types count too."""
    result = db.sql(sql)
    return str(result.columns), sorted(map(repr, result.fetchall()))


def read_catalog(db_folder):
    """Each file's stays as (table, from, until), and each table's versions that can be read."""
    stays, versions = {}, {table: [] for table in TABLES}
    full_name = {table.rpartition(".")[2]: table for table in TABLES}
    with contextlib.closing(sqlite3.connect(db_folder / "catalog.sqlite")) as sql:
        for file, table, added, removed in sql.execute(
            "SELECT lower(hex(f.name)), t.name, added_version, coalesce(removed_version, 1e9) "
            "FROM table_files JOIN files f USING (file_id) JOIN tables t USING (table_id)"
        ):
            stays.setdefault(f"{file}.partition", []).append((full_name[table], added, removed))
        for table, version in sql.execute(
            "SELECT name, version FROM table_versions JOIN tables USING (table_id) "
            "WHERE NOT is_absent AND kind = 0 ORDER BY version"
        ):
            versions[full_name[table]].append(version)
    return stays, versions


class Judge:
    """Fails unless a copy of the specimen, whose files `hurt` were damaged, tells the truth.

    A log of history that was `shortened` may have lost its end, or be all zeros, as after a loss of
    power.
    """

    def __init__(self, specimen, folder, hurt, shortened=()):
        self.specimen = specimen
        self.folder = folder
        self.hurt = hurt
        self.may_lack_rows = {HISTORIES.get(path.name) for path in shortened}

    def run(self):
        """Gives "refused", "found" or "harmless"."""
        try:
            db = self.specimen.connect(self.folder)
        except drumlin.Error as error:
            self.require_named(error)
            return "refused"
        with db:
            answers = list(self.specimen.ask(db))
            refused = [self.judge_answer(*each) for each in answers]
            report = db.check()
            self.judge_report(report, any(refused))
            if all(path.suffix == ".partition" for path in self.hurt):
                self.judge_last_whole_versions(db, report)
            self.judge_maintenance(db)
        found = any(self.is_named(each.message) for each in report.problems + report.notes)
        return "refused" if any(refused) else "found" if found else "harmless"

    def is_named(self, message):
        return any(str(path) in message for path in self.hurt)

    def require_named(self, error):
        expected = (drumlin.CorruptionError, drumlin.UnsupportedError, drumlin.IoError)
        assert isinstance(error, expected) and self.is_named(str(error)), f"unnamed: {error!r}"

    def judge_answer(self, query, answer):
        """Whether it was refused."""
        if isinstance(answer, Exception):
            self.require_named(answer)
            return True
        right = self.specimen.answers[query]
        if query[1] in self.may_lack_rows:
            assert set(answer[1]) <= set(right[1]), f"wrong answer to {query}: {answer}"
        else:
            assert answer == right, f"wrong answer to {query}: {answer}"
        return False

    def judge_report(self, report, was_refused):
        named = [problem for problem in report.problems if self.is_named(problem.message)]
        assert named or not (was_refused or report.problems), f"check missed it: {report.problems}"
        if any("catalog" in path.name for path in self.hurt):
            return
        for path in self.hurt:
            if path.name in self.specimen.stays:
                assert str(path) in {problem.file for problem in named}, "check missed a partition"
        assert all(Path(problem.file) in self.hurt for problem in report.problems), report.problems

    def judge_last_whole_versions(self, db, report):
        stays = [stay for path in self.hurt for stay in self.specimen.stays.get(path.name, [])]
        assert {each.table for each in report.damaged_tables} == {stay[0] for stay in stays}
        for table in report.damaged_tables:
            versions = self.specimen.versions[table.table]
            own = [stay[1:] for stay in stays if stay[0] == table.table]
            whole = [v for v in versions if not any(first <= v < end for first, end in own)]
            assert table.last_whole_version == max(whole, default=None), table
            assert table.version == versions[-1]
            if whole and whole[-1] != table.version and self.specimen.state != "secondary":
                recovery = db.recover(table.recover_table, table.recover_at, "recovered")
                assert (recovery.version, recovery.rows) == (whole[-1], table.rows)
                right = self.specimen.rows_at[table.table, whole[-1]]
                assert read(db, "SELECT * FROM recovered") == right
                db.sql("DROP TABLE recovered")
            else:
                assert table.recover_command is None

    def judge_maintenance(self, db):
        """Nothing has expired, so whatever it deletes is lost."""
        needed = [self.folder / "db/data" / name for name in self.specimen.stays]
        before = [path.exists() for path in needed]
        try:
            db.maintain()
        except drumlin.Error as error:
            self.require_named(error)
        assert [path.exists() for path in needed] == before, "maintenance deleted a needed file"
