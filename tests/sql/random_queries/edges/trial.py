"""Asks Drumlin every query in each way, and compares the answers with DuckDB's."""

import itertools
import random
import re
import shutil
from collections import Counter
from dataclasses import dataclass

import drumlin
from bench.answers import find_difference
from bench.engines import connect_duckdb

from ..terms import fill, with_nuls
from .batches import BATCH_QUERIES, PARTS, Batch, answered_by_duckdb, make_batch, make_predicate
from .predicates import Terms
from .tables import edge_table

TABLE_BATCHES = 10
TABLE_QUERIES = TABLE_BATCHES * BATCH_QUERIES
# So many of a table's first queries are asked again after a change to it.
REPEATED_QUERIES = 2 * len(PARTS)
# A database is then replaced, so that dropped tables and history do not pile up.
DATABASE_TABLES = 25
# Results are reused only once a whole batch is stored, so that they could be mixed up.
WAYS = ("unpruned", "pruned", "device", "cached")
# The short run takes few queries of each table, so as to meet many tables.
SHORT_RUN = {"queries": 4000, "table_batches": 2}
AGREED = "queries agreed in all five ways"


@dataclass(frozen=True)
class Mismatch:
    number: int
    # The first that disagreed: one of WAYS, or "split".
    way: str
    description: str
    # Rather than an error.
    is_wrong_answer: bool


def has_pruned(zones, profile):
    return any(term[f"{zones}_pruned"] for scan in profile["scans"] for term in scan["predicates"])


class Sessions:
    """One for each way to answer, on one database."""

    def __init__(self, folder):
        self.pruned = drumlin.connect(folder, threads=1)
        self.pruned.sql("CREATE TABLE IF NOT EXISTS placeholder (id BIGINT)")
        self.cached = self.pruned.connect()
        self.unpruned = self.pruned.connect()
        self.unpruned.sql("ALTER SESSION SET USE_CACHED_RESULT = FALSE, USE_PRUNING = FALSE")
        self.device = drumlin.connect(folder, threads=1, device="cuda-host")
        self.device.sql("ALTER SESSION SET USE_CACHED_RESULT = FALSE")

    def close(self):
        for way in WAYS:
            getattr(self, way).close()


class Trial:
    """A query depends on the seed and its number alone, so any one can be run again by itself.

    `counts` says what the queries that agreed exercised. `tamper(folder)` may change the database
    after each table is stored.
    """

    def __init__(self, seed, folder, tamper=None):
        self.seed, self.folder, self.tamper = seed, folder, tamper
        self.counts = Counter()
        self.duck = connect_duckdb()
        # The oracle then evaluates each predicate as written, on every row, and prunes nothing.
        self.duck.execute("PRAGMA disable_optimizer")
        self.sessions = self.table = self.terms = None

    def close(self):
        if self.sessions:
            self.sessions.close()
        self.duck.close()

    def mismatches(self, queries, table_batches=TABLE_BATCHES):
        """Goes on, a table at a time, until so many queries have been compared."""
        for number in itertools.count():
            if self.counts[AGREED] + self.counts["mismatches"] >= queries:
                return
            first = number * TABLE_QUERIES
            yield from self.try_table(number, range(first, first + table_batches * BATCH_QUERIES))

    def mismatches_of(self, number):
        """Of one query, and of the two others of its predicate."""
        first = number - number % len(PARTS)
        return self.try_table(number // TABLE_QUERIES, range(first, first + len(PARTS)))

    def set_up(self, number):
        self.table = edge_table(self.seed, number)
        self.duck.execute(f"DROP TABLE IF EXISTS {self.table.name}")
        self.duck.from_arrow(self.table.data).create(self.table.name)
        self.terms = Terms(random.Random(f"{self.seed}/terms/{number}"), self.table, self.duck)
        if self.sessions and number % DATABASE_TABLES == 0:
            self.sessions.close()
            shutil.rmtree(self.folder)
            self.sessions = None
        self.sessions = self.sessions or Sessions(self.folder)
        self.table.store(self.sessions.pruned)
        if self.tamper:
            self.sessions.close()
            self.tamper(self.folder)
            self.sessions = Sessions(self.folder)
        self.counts["tables"] += 1

    def try_table(self, table_number, numbers):
        self.set_up(table_number)
        asked, repeated = set(), None
        for number in range(numbers[0] // BATCH_QUERIES, numbers[-1] // BATCH_QUERIES + 1):
            batch = make_batch(self.seed, number, self.terms, asked)
            batch.queries = [query for query in batch.queries if query.number in numbers]
            yield from self.try_batch(batch, self.counts)
            if early := [q for q in batch.queries if q.number % TABLE_QUERIES < REPEATED_QUERIES]:
                repeated = Batch(batch.shape, early)
        if repeated and not self.table.may_overflow:
            yield from self.try_after_change(table_number, repeated)

    def try_after_change(self, table_number, batch):
        """The change prunes too, and leaves the stored results stale."""
        rng = random.Random(f"{self.seed}/change/{table_number}")
        change = rng.choice(["DELETE FROM {} WHERE {}", "UPDATE {} SET mark = mark + 1 WHERE {}"])
        statement = fill(
            change, self.table.name, make_predicate(rng, self.terms, self.terms.stored)
        )
        self.duck.execute(with_nuls(statement.theirs))
        self.sessions.pruned.sql(statement.ours)
        counts = Counter()
        yield from self.try_batch(batch, counts, f"after {statement.ours!r}\n")
        self.counts["agreed again after a DELETE or an UPDATE"] += counts[AGREED]
        self.counts["mismatches"] += counts["mismatches"]

    def try_batch(self, unanswered, counts, preface=""):
        batch = answered_by_duckdb(self.duck, self.table.name, unanswered)
        counts["left out, as DuckDB overflowed"] += len(unanswered.queries) - len(batch.queries)
        profiles, faults = {query.number: {} for query in batch.queries}, {}

        def attempt(query, way, find_fault, *arguments):
            try:
                fault = find_fault(*arguments)
            except drumlin.Error as error:
                fault = None if self.allows(error) else (repr(error), False)
                faults.setdefault(query.number, None)
            if fault and not faults.get(query.number):
                faults[query.number] = self.mismatch(query, way, preface, *fault)

        for way, query in itertools.product(WAYS, batch.queries):
            attempt(query, way, self.find_fault, way, batch.shape, query, profiles[query.number])
        if not batch.shape.shows_every_row:
            for triple in batch.triples():
                attempt(triple[0], "split", self.find_split_fault, triple)
        for query in batch.queries:
            if query.number not in faults:
                counts.update(self.exercised(query, profiles[query.number]))
            elif faults[query.number] is None:
                counts["left out, as Drumlin overflowed where it may"] += 1
            else:
                counts["mismatches"] += 1
                yield faults[query.number]
        for triple in batch.triples():
            if faults.keys().isdisjoint(query.number for query in triple):
                counts["predicates split their table"] += 1
                counts["predicates had rows in all three parts"] += all(q.kept[0] for q in triple)

    def allows(self, error):
        is_overflow = re.search("overflow|out of range", str(error))
        return self.table.may_overflow and isinstance(error, drumlin.DataError) and is_overflow

    def find_fault(self, way, shape, query, profiles):
        result = getattr(self.sessions, way).sql(query.sql)
        rows = result.fetchall()
        profiles[way] = result.profile
        if rows == query.rows or (not shape.order and Counter(rows) == Counter(query.rows)):
            return None
        tolerances = [item.tolerance for item in shape.items]
        difference = find_difference(rows, query.rows, shape.order is not None, tolerances)
        return difference and (difference, True)

    def find_split_fault(self, triple):
        select = f"SELECT COUNT(*), SUM(mark) FROM {self.table.name} WHERE "
        sql = " UNION ALL ".join(select + part.format(triple[0].predicate.ours) for part in PARTS)
        parts, expected = self.sessions.pruned.sql(sql).fetchall(), [query.kept for query in triple]
        return parts != expected and (f"{sql!r}\nDrumlin: {parts}\nDuckDB:  {expected}", True)

    def mismatch(self, query, way, preface, fault, is_wrong_answer):
        description = (
            f"{preface}{way}, on {self.table.describe()}\n"
            f"query: {query.sql!r}\np in DuckDB: {query.predicate.theirs!r}\n{fault}"
        )
        return Mismatch(query.number, way, description, is_wrong_answer)

    def exercised(self, query, profiles):
        """The names of the counts that a query adds to, by what its profiles say."""
        pruned, unpruned = profiles["pruned"], profiles["unpruned"]
        facts = {
            AGREED: True,
            "kept some rows, but not all": 0 < query.kept[0] < self.table.data.num_rows,
            "pruned a partition": has_pruned("partitions", pruned),
            "pruned a block": has_pruned("blocks", pruned),
            "answered a partition from statistics": pruned["partitions_from_statistics"],
            "read every block with pruning off": not unpruned["partitions_from_statistics"]
            and unpruned["partitions_scanned"] == unpruned["partitions_total"]
            and not has_pruned("blocks", unpruned),
            "ran on the device": profiles["device"]["device"] == "cuda-host",
            "ran, and then reused the result": profiles["cached"]["result_reused"]
            and not pruned["result_reused"],
        }
        return [name for name, holds in facts.items() if holds]
