"""Loads, reclustering and advice on the workers, each with one commit or none."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import drumlin

from .support import ALL_ROWS, ROWS, WORKERS


def busy_workers(workers):
    return sum(map(bool, workers.kinds_run().values()))


def test_a_load_is_one_commit_even_if_a_worker_dies(empty, shop, workers, order_files):
    killed = workers.kill_at_task(2)
    assert empty.load("orders", order_files, partition_rows=5000).rows == ROWS
    assert killed.exists()
    with drumlin.connect(empty.path) as local:
        assert local.sql(ALL_ROWS).fetchall() == shop.sql(ALL_ROWS).fetchall()
        assert local.table("orders").version == 1
        assert local.check().ok


def test_a_failed_load_commits_nothing(empty, workers, order_files, tmp_path):
    files = shutil.copytree(order_files, tmp_path / "files")
    empty.load("orders", files / "0.parquet")
    before = empty.sql(ALL_ROWS).fetchall(), empty.table("orders").version
    stored = sorted((tmp_path / "db/data").iterdir())
    # Only its values show that it does not fit.
    last = pq.read_table(files / "5.parquet")
    too_large = pa.array([2**40] * last.num_rows)
    place = last.schema.get_field_index("tenant_id")
    pq.write_table(last.set_column(place, "tenant_id", too_large), files / "5.parquet")

    workers.record()
    with pytest.raises(drumlin.DataError, match=r"5\.parquet"):
        empty.load("orders", files, partition_rows=5000)
    assert busy_workers(workers) > 1
    assert (empty.sql(ALL_ROWS).fetchall(), empty.table("orders").version) == before
    workers.wait_until_idle()
    empty.maintain()
    assert sorted((tmp_path / "db/data").iterdir()) == stored


def test_reclustering_sorts_on_the_workers_and_changes_no_row(empty, shop, workers, order_files):
    empty.load("orders", order_files, partition_rows=5000)
    empty.sql("ALTER TABLE orders CLUSTER BY (customer_id)")
    workers.record()
    report = empty.recluster("orders")
    assert busy_workers(workers) == WORKERS
    assert report.rows_rewritten == ROWS and report.depth_after < 3 < report.depth_before
    assert empty.sql(ALL_ROWS).fetchall() == shop.sql(ALL_ROWS).fetchall()
    assert empty.check().ok


def test_advice_from_the_workers_sample_is_the_local_advice(warehouse, shop, workers):
    workload = [f"SELECT SUM(amount) FROM orders WHERE customer_id = {n}" for n in (5, 900, 4000)]
    workers.record()
    advice = warehouse.advise("orders", workload=workload)
    assert busy_workers(workers) > 0
    local = shop.advise("orders", workload=workload)
    assert advice.candidates[0].key == "customer_id"
    assert [(c.key, c.scanned_fraction) for c in advice.candidates] == [
        (c.key, c.scanned_fraction) for c in local.candidates
    ]
