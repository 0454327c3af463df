"""Runs a database's work on the workers of a Dask cluster. docs/scaling.md is its manual.

    warehouse = drumlin.dask.Warehouse(client, drumlin.connect("/shared/shop"))
    warehouse.sql("SELECT region, SUM(amount) FROM orders GROUP BY ALL").fetchall()

The engine cuts the work into tasks, and says where each had best run. They flow one way:

    warehouse, command  give the engine one end of a socket: in this process, or as `--cluster`
    link                serves the other end, on the Dask client's event loop
    graph               turns a job's tasks into one Dask graph
    worker              holds the engine of each Dask worker, and runs a task on it
"""

try:
    import distributed  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"drumlin.dask needs {error.name}; install it with: pip install 'drumlin[dask]'",
        name=error.name,
    ) from error

from drumlin.dask.local import local_cluster
from drumlin.dask.warehouse import Warehouse

__all__ = ["Warehouse", "local_cluster"]
