"""Drumlin: a columnar engine that finds the layout that makes a table cheapest to query.

    db = drumlin.connect("warehouse")
    db.load("flights", "flights.parquet")
    db.sql("SELECT AVG(arr_delay) FROM flights WHERE dest = ?", ["SEA"]).fetchall()

Importing it loads neither the engine nor pyarrow, pandas, Polars or DuckDB.
"""

from drumlin._handle import Column, Progress
from drumlin.database import Connection, LoadReport, connect
from drumlin.errors import (
    ArgumentTypeError,
    BindingError,
    CancelledError,
    ConflictError,
    CorruptionError,
    DataError,
    Error,
    InternalError,
    IoError,
    Notice,
    OutOfMemoryError,
    SqlSyntaxError,
    UnsupportedError,
    UsageError,
)
from drumlin.result import Result
from drumlin.table import Scan, Table

__version__ = "0.1.0"

__all__ = [
    "ArgumentTypeError",
    "BindingError",
    "CancelledError",
    "Column",
    "ConflictError",
    "Connection",
    "CorruptionError",
    "DataError",
    "Error",
    "InternalError",
    "IoError",
    "LoadReport",
    "Notice",
    "OutOfMemoryError",
    "Progress",
    "Result",
    "Scan",
    "SqlSyntaxError",
    "Table",
    "UnsupportedError",
    "UsageError",
    "connect",
]
