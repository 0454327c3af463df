"""A table as a DuckDB relation. DuckDB 1 and 2 hand filters to a source in different ways."""

import warnings

import duckdb

from drumlin.errors import ArgumentTypeError
from drumlin.hosts.feed import Feed
from drumlin.hosts.predicate import quoted
from drumlin.table import Table


def _source(feed: Feed) -> object | None:
    if duckdb.__version__.startswith("1."):
        from drumlin.hosts.duckdb1 import Dataset

        return Dataset(feed)
    try:
        from drumlin.hosts.duckdb2 import Source
    except ImportError:
        return None
    return Source(feed)


def relation(table: Table, connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
    if not isinstance(connection, duckdb.DuckDBPyConnection):
        kind = type(connection)
        raise ArgumentTypeError(
            f"to_duckdb() takes a DuckDB connection, not {kind.__module__}.{kind.__name__}"
        )
    feed = Feed(table)
    source = _source(feed)
    if source is None:
        warnings.warn(
            f"Drumlin cannot take filters from DuckDB {duckdb.__version__}, so each query will "
            "read the whole table",
            RuntimeWarning,
            stacklevel=3,
        )
        return connection.from_arrow(table)
    return connection.from_arrow(source).project(f"* EXCLUDE ({quoted(feed.filler)})")
