"""Queries in batches, and DuckDB's answers to them.

A predicate p gives three queries, with the filters p, NOT p and p IS NULL. DuckDB puts each row in
just one of the three parts, so answers that equal its own split the table.
"""

import random
from dataclasses import dataclass

import duckdb

from ..expressions import retry
from ..terms import Term, fill, join, with_nuls
from .predicates import Predicates
from .shapes import Shape, ShapeMaker

PARTS = ["{}", "NOT {}", "{} IS NULL"]
BATCH_PREDICATES = 16
BATCH_QUERIES = BATCH_PREDICATES * len(PARTS)
# Of the terms of a predicate, which are joined by AND.
DEPTHS = [[0], [0], [0], [0], [0], [0, 0], [1], [1], [1], [0, 1], [2]]


@dataclass
class Query:
    number: int
    predicate: Term
    sql: str
    # DuckDB's answer, and the count and the sum of the marks of the rows that the filter keeps.
    rows: list | None = None
    kept: tuple = (0, None)


@dataclass
class Batch:
    shape: Shape
    # The three queries of each predicate, one predicate after another.
    queries: list[Query]

    def triples(self):
        return [self.queries[i : i + len(PARTS)] for i in range(0, len(self.queries), len(PARTS))]


def make_predicate(rng, terms, favoured):
    def attempt():
        chosen = terms.some(rng, rng.choice([1, 1, 2, 3]), stored_share=0.55)
        chosen += [rng.choice(favoured)] * (rng.random() < 0.2)
        maker = Predicates(rng, terms, chosen)
        parts = [maker.predicate(depth) for depth in rng.choice(DEPTHS)]
        return fill("({})", join(" AND ", parts)) if len(parts) > 1 else parts[0]

    return retry(attempt)


def make_batch(seed, number, terms, asked):
    """Leaves out the queries whose texts are in `asked`, and adds the others to it."""
    rng = random.Random(f"{seed}/batch/{number}")
    maker = ShapeMaker(rng, terms)
    batch = Batch(maker.shape(), [])
    head, tail = batch.shape.around(terms.table.name)
    for first in range(number * BATCH_QUERIES, (number + 1) * BATCH_QUERIES, len(PARTS)):
        predicate = make_predicate(rng, terms, maker.used)
        texts = [head + part.format(predicate.ours) + tail for part in PARTS]
        if asked.isdisjoint(texts):
            asked.update(texts)
            batch.queries += [Query(first + i, predicate, sql) for i, sql in enumerate(texts)]
    return batch


def ask_duckdb(duck, table, shape, queries):
    """One statement for all, as planning one costs more than the rest of a query's trial."""
    truths = ", ".join(query.predicate.theirs for query in queries[:: len(PARTS)])
    firsts = f"RANGE(0, {len(queries)}, {len(PARTS)})"
    part = f"UNNEST({firsts}) + COALESCE(1 - UNNEST([{truths}])::INTEGER, 2)"
    sql = (
        f"WITH parts AS MATERIALIZED (SELECT *, {part} AS n FROM {table}) "
        "SELECT n, -1 AS place, COUNT(*), SUM(mark) FROM parts GROUP BY n "
        f"UNION ALL BY NAME ({shape.for_each_filter('parts')})"
    )
    found = duck.execute(with_nuls(sql)).fetchall()
    for query in queries:
        query.rows, query.kept = [], (0, None)
    for row in sorted(found, key=lambda row: row[1]):
        if row[1] < 0:
            queries[row[0]].kept = row[2:4]
        else:
            queries[row[0]].rows.append(row[4:])
    for query in queries:
        query.rows = query.rows or shape.of_no_rows()


def answered_by_duckdb(duck, table, batch):
    """The batch with its answers, but for the predicates on which DuckDB overflows."""
    try:
        if batch.queries:
            ask_duckdb(duck, table, batch.shape, batch.queries)
        return batch
    except duckdb.DataError:
        triples = batch.triples() if len(batch.queries) > len(PARTS) else []
        singly = [answered_by_duckdb(duck, table, Batch(batch.shape, each)) for each in triples]
        return Batch(batch.shape, [query for each in singly for query in each.queries])
