"""Drumlin: a columnar engine that finds the layout that makes a table cheapest to query.

    db = drumlin.connect("warehouse")
    db.load("flights", "flights.parquet")
    db.sql("SELECT AVG(arr_delay) FROM flights WHERE dest = ?", ["SEA"]).fetchall()

Importing it loads neither the engine nor pyarrow, pandas, Polars or DuckDB.
"""

import importlib
from typing import TYPE_CHECKING

from drumlin import analysis
from drumlin._handle import Column, Progress
from drumlin.analysis.standalone import advise, clustering, forecast_retention
from drumlin.database import Connection, LoadReport, connect, new_key_file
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

if TYPE_CHECKING:
    from drumlin.analysis import Advice, ClusteringReport, Measurement
else:

    def __getattr__(name: str) -> object:
        """Gives the optional modules, and the classes that drumlin.analysis makes, on first use."""
        if name in ("dask", "dbapi"):
            return importlib.import_module(f"drumlin.{name}")
        if name in __all__:
            return getattr(analysis, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__version__ = "0.1.0"

__all__ = [
    "Advice",
    "ArgumentTypeError",
    "BindingError",
    "CancelledError",
    "ClusteringReport",
    "Column",
    "ConflictError",
    "Connection",
    "CorruptionError",
    "DataError",
    "Error",
    "InternalError",
    "IoError",
    "LoadReport",
    "Measurement",
    "Notice",
    "OutOfMemoryError",
    "Progress",
    "Result",
    "Scan",
    "SqlSyntaxError",
    "Table",
    "UnsupportedError",
    "UsageError",
    "advise",
    "analysis",
    "clustering",
    "connect",
    "forecast_retention",
    "new_key_file",
]
