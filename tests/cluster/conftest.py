import contextlib
import logging
import os
import subprocess
from unittest import mock

import pytest
from distributed import Client

import drumlin
from drumlin.dask import Warehouse, local_cluster

from .support import NO_REUSE, PARTITION_ROWS, ROWS, WORKERS, Workers


@pytest.fixture(scope="package")
def client():
    with (
        mock.patch.dict(os.environ),  # A nanny sets its workers' variables here too.
        local_cluster(WORKERS, threads=1, silence_logs=logging.CRITICAL) as cluster,
        Client(cluster, set_as_default=False) as connected,
    ):
        with drumlin.connect() as db:
            Warehouse(connected, db).close()  # The workers keep their engines.
        yield connected


@pytest.fixture
def workers(client, tmp_path):
    with contextlib.closing(Workers(client, tmp_path)) as watched:
        yield watched


@pytest.fixture(scope="package")
def shop_folder(tmp_path_factory):
    """A database that no test changes, with the tables orders and tenants."""
    folder = tmp_path_factory.mktemp("shop") / "db"
    flags = [f"--rows={ROWS}", f"--partition-rows={PARTITION_ROWS}"]
    subprocess.run(["drumlin", "generate", folder, "orders", *flags], check=True)
    with drumlin.connect(folder) as db:
        db.sql(
            "CREATE TABLE tenants AS SELECT DISTINCT tenant_id, 'plan ' || tenant_id % 7 AS plan "
            "FROM orders"
        )
    return folder


@pytest.fixture(scope="package")
def order_files(shop_folder, tmp_path_factory):
    """The same orders, as several Parquet files."""
    import pyarrow.parquet as pq

    folder = tmp_path_factory.mktemp("files")
    with drumlin.connect(shop_folder) as db:
        rows = db.sql("SELECT * FROM orders ORDER BY order_id").to_arrow()
    for number in range(6):
        pq.write_table(rows.slice(number * ROWS // 6, ROWS // 6), folder / f"{number}.parquet")
    return folder


@pytest.fixture
def shop(shop_folder):
    with drumlin.connect(shop_folder, threads=2) as db:
        db.sql(NO_REUSE)
        yield db


@pytest.fixture
def warehouse(client, shop):
    with Warehouse(client, shop) as opened:
        yield opened


@pytest.fixture
def empty(client, tmp_path):
    """A warehouse on a new database."""
    with Warehouse(client, tmp_path / "db") as opened:
        opened.sql(NO_REUSE)
        yield opened
