"""Turns a query history into a workload for one table. docs/reference/workloads.md is its manual.

A query flows one way:

    history     a CSV, Parquet or SQL file to queries (streams, start_times, scripts)
    statements  sqlglot's tree to a plan of terms (queries, selects, sources, scopes, expressions)
    pushdown    the plan's conditions to each scan of the table
    filters     those to Drumlin's SQL, at the query's time (functions, date_functions, values)
    output      the workload, the records and the summary

`analysis` takes one text through the middle three, and `batches` a whole history.
"""

from drumlin.workload.analysis import Analyser, Outcome, Status
from drumlin.workload.batches import analyse_history
from drumlin.workload.filters import Scan, Unknown
from drumlin.workload.history import HistoryOptions, Query, read_history
from drumlin.workload.output import write_workload
from drumlin.workload.streams import HistoryError
from drumlin.workload.table import Namespace, Table

__all__ = [
    "Analyser",
    "HistoryError",
    "HistoryOptions",
    "Namespace",
    "Outcome",
    "Query",
    "Scan",
    "Status",
    "Table",
    "Unknown",
    "analyse_history",
    "read_history",
    "write_workload",
]
