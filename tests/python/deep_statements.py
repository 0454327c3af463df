"""Statements of any depth. As a program, it runs the deepest that a stack of so many KiB admits."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import drumlin

TABLE = (
    "CREATE TABLE t AS SELECT * FROM "
    "VALUES (1, 'a', 1.5::DOUBLE), (2, 'b', 2), (NULL, NULL, NULL) v(a, s, d)"
)


def nested(around, inner, depth):
    before, after = around.split("@")
    return before * depth + inner + after * depth


def listed(item, count, separator=", "):
    """{i} counts from 0, and {n} from 1."""
    return separator.join(item.format(i=i, n=i + 1) for i in range(count))


def chained(body, count, items="*"):
    """WITH queries, in each of which {p} is the one before."""
    steps = (f", c{i + 1} AS ({body.format(p=f'c{i}')})" for i in range(count))
    return f"WITH c0 AS (SELECT * FROM t){''.join(steps)} SELECT {items} FROM c{count}"


SHAPES = {
    "sum": lambda n: f"SELECT a FROM t WHERE {listed('d', n, '+')} > 3",
    "calls": lambda n: f"SELECT {nested('UPPER(@)', 's', n)} FROM t GROUP BY ALL",
    "case": lambda n: f"SELECT {nested('CASE WHEN a = 7 THEN 1 ELSE @ END', 'a', n)} FROM t",
    "logic": lambda n: f"SELECT 1 FROM t WHERE {nested('a > 0 AND (d = 9 OR (@))', 'a = 2', n)}",
    "aliases": lambda n: f"SELECT d c0, {listed('c{i} + 1 c{n}', n)} FROM t",
    "subqueries": lambda n: nested("SELECT a FROM t WHERE a IN (@)", "SELECT a FROM t", n),
    "values": lambda n: nested("SELECT (@)", "SELECT MAX(a) FROM t", n),
    "joins": lambda n: chained("SELECT x.* FROM {p} x LEFT JOIN t y ON x.a = y.a", n),
    "groups": lambda n: chained("SELECT a, s, SUM(d) d FROM {p} GROUP BY ALL ORDER BY a", n),
    "windows": lambda n: chained("SELECT a, s, MAX(d) OVER (ORDER BY a) d FROM {p}", n),
    "except": lambda n: listed("SELECT a FROM t", n, " EXCEPT "),
    "explain": lambda n: "EXPLAIN ANALYZE " + chained("SELECT a * a % 7 a FROM {p} LIMIT 9", n),
    "update": lambda n: f"UPDATE t SET d = d WHERE {listed('d', n, '+')} > 3",
    "view": lambda n: f"SELECT {nested('ABS(@)', '(SELECT MAX(a) FROM v)', n)}",
}


def deepest(db, shape):
    """Found to within a tenth."""
    runs, fails = 0, 1024
    while fails - runs > max(1, runs // 10):
        depth = (runs + fails) // 2
        try:
            db.sql(shape(depth)).fetchall()
            runs = depth
        except drumlin.UnsupportedError as error:
            if "stack" not in str(error) and "the limit is" not in str(error):
                raise
            fails = depth
    return runs


def read_elsewhere(result):
    try:
        result.fetchall()
    except drumlin.UnsupportedError as error:
        return str(error)
    finally:
        result.close()


def main(stack_kib):
    with drumlin.connect(threads=1) as db:
        db.sql(TABLE)
        db.sql(f"CREATE VIEW v AS SELECT {nested('ABS(@)', 'a', 10)} a FROM t")
        planned_here = db.sql(SHAPES["sum"](900))
        threading.stack_size(stack_kib << 10)
        with ThreadPoolExecutor(1) as thread:
            for name, shape in SHAPES.items():
                print(name, thread.submit(deepest, db, shape).result(), flush=True)
            assert "stack" in thread.submit(read_elsewhere, planned_here).result()


if __name__ == "__main__":
    main(int(sys.argv[1]))
