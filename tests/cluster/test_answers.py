"""The workers give the local answers, from a folder and from S3, with and without encryption."""

import json
import os
import random
import shutil
import subprocess

import pyarrow as pa
import pytest
from sql.random_queries import tables
from sql.random_queries.joins import JoinMaker
from sql.random_queries.queries import QueryMaker, Sampler
from sql.random_queries.terms import Unsuitable

import drumlin
from bench.answers import find_difference
from bench.engines import connect_duckdb
from drumlin.dask import Warehouse

from .support import (
    ALL_ROWS,
    MANY_GROUPS,
    NO_REUSE,
    ROWS,
    TOTALS,
    WORKERS,
    assert_same,
    in_background,
    run,
)

SEED = int(os.environ.get("DRUMLIN_SEED", "1"))
RANDOM_QUERIES = int(os.environ.get("DRUMLIN_QUERIES", "600")) // 30
QUERIES = [
    TOTALS,
    MANY_GROUPS,
    ALL_ROWS,
    "SELECT COUNT(DISTINCT customer_id), AVG(amount), STDDEV(amount) FROM orders",
    "SELECT * FROM orders WHERE tenant_id = 7 ORDER BY order_id",
    "SELECT order_id, amount FROM orders ORDER BY amount DESC, order_id LIMIT 10",
    "SELECT plan, SUM(amount) FROM orders JOIN tenants USING (tenant_id) GROUP BY 1 ORDER BY 1",
]


@pytest.mark.parametrize("sql", QUERIES)
def test_over_a_folder(warehouse, shop, sql):
    assert_same(warehouse, shop, sql)


def test_rows_far_larger_than_the_links_buffers_come_in_order(warehouse, shop):
    sql = "SELECT *, REPEAT(status, 20) FROM orders"
    assert warehouse.sql(sql).to_arrow() == shop.sql(sql).to_arrow()


def test_the_profile_shares_the_bytes_out_among_the_workers(warehouse, workers):
    with workers.without_stealing():
        run(warehouse, TOTALS)
        result = warehouse.sql(TOTALS)
        result.fetchall()
    listed = result.profile["workers"]
    assert [worker["address"] for worker in listed] == workers.addresses()
    assert sum(worker["bytes_scanned"] for worker in listed) == result.profile["bytes_scanned"]
    for worker in listed:
        assert worker["bytes_scanned"] > result.profile["bytes_scanned"] / WORKERS / 2
        assert worker["bytes_from_cache"] == worker["bytes_scanned"]
        assert (worker["tasks_stolen"], worker["bytes_stolen"]) == (0, 0)


def load_and_compare(warehouse, local, shop, order_files):
    assert warehouse.load("orders", order_files, partition_rows=5000).rows == ROWS
    local.load("tenants", shop.sql("SELECT * FROM tenants").to_arrow())
    local.sql(NO_REUSE)
    for sql in (TOTALS, MANY_GROUPS, QUERIES[-1]):
        assert_same(warehouse, shop, sql)
    assert local.sql(ALL_ROWS).fetchall() == shop.sql(ALL_ROWS).fetchall()
    assert local.check().ok


def test_over_s3(client, shop, order_files, s3, tmp_path):
    subprocess.run(["drumlin", "init", tmp_path / "db", "--store", s3.url()], check=True)
    with drumlin.connect(tmp_path / "db") as local:
        warehouse = Warehouse(client, local)
        load_and_compare(warehouse, local, shop, order_files)
    assert len(s3.names("data")) > ROWS // 5000 and not (tmp_path / "db/data").exists()


def test_of_an_encrypted_database(client, shop, order_files, tmp_path):
    keys = {name: tmp_path / name for name in ("key", "copy", "wrong", "next")}
    for name in ("key", "wrong", "next"):
        subprocess.run(["drumlin", "keys", "new", keys[name]], check=True)
    shutil.copy(keys["key"], keys["copy"])
    with drumlin.connect(tmp_path / "db", key_file=keys["key"]) as local:
        load_and_compare(Warehouse(client, local), local, shop, order_files)
        assert_same(Warehouse(client, local, key_file=keys["copy"]), shop, TOTALS)
        for path, text in ((keys["wrong"], "wrong key"), (tmp_path / "absent", "absent")):
            with pytest.raises(drumlin.IoError, match=text):
                Warehouse(client, local, key_file=path).sql(TOTALS).fetchall()
    assert not any(b"delivered" in file.read_bytes() for file in tmp_path.glob("db/data/*"))

    rotate = ["keys", "rotate", "db", "--key-file=key", "--new-key-file=next"]
    subprocess.run(["drumlin", *rotate], check=True, cwd=tmp_path)
    flags = ["--key-file=next", "--format=json", "--cluster", client.scheduler.address]
    printed = subprocess.check_output(["drumlin", "sql", "db", ALL_ROWS, *flags], cwd=tmp_path)
    answer = json.loads(printed)
    assert [tuple(row) for row in answer["rows"]] == shop.sql(ALL_ROWS).fetchall()
    assert any(worker["bytes_scanned"] for worker in answer["profile"]["workers"])


@pytest.mark.parametrize(("maker", "share"), [(QueryMaker, 1), (JoinMaker, 0.4)])
def test_random_queries(empty, maker, share):
    table = tables.varied_table(SEED, "varied", 4200)
    local = drumlin.connect(empty.path)
    local.load("varied", table.data, partition_rows=500)
    local.sql(NO_REUSE)
    on_workers, queries = 0, int(RANDOM_QUERIES * share)
    with connect_duckdb() as duck, local:
        duck.from_arrow(table.data).create("varied")
        for number in range(queries):
            try:
                query = maker(random.Random(f"{SEED}/{number}"), table, Sampler(duck)).query()
                expected = comparable(local.sql(query.sql.ours))
            except (Unsuitable, drumlin.DataError):
                continue
            result = empty.sql(query.sql.ours)
            tolerances = [column.tolerance for column in query.columns]
            difference = find_difference(comparable(result), expected, query.ordered, tolerances)
            assert difference is None, f"DRUMLIN_SEED={SEED}: {query.sql.ours}"
            on_workers += any(worker["tasks"] for worker in result.profile["workers"])
    assert on_workers > queries // 2


def comparable(result):
    """Its rows, with times as numbers, since Python's own do not reach as far."""

    def plain(column):
        if pa.types.is_temporal(column.type):
            column = column.cast(pa.int32() if column.type.bit_width == 32 else pa.int64())
        return column.to_pylist()

    return list(zip(*map(plain, result.to_arrow().columns), strict=True))


def test_workers_need_nothing_of_the_folder_but_its_partitions(
    client, workers, shop, shop_folder, tmp_path
):
    folder, hidden = shutil.copytree(shop_folder, tmp_path / "db"), tmp_path / "hidden"
    hidden.mkdir()
    with Warehouse(client, folder) as warehouse:
        warehouse.sql(NO_REUSE)
        workers.hold_at_task(1)
        with in_background(run, warehouse, TOTALS) as answer, workers.while_held():
            moved = [p.rename(hidden / p.name) for p in folder.iterdir() if p.name != "data"]
        assert answer.result()[0] == shop.sql(TOTALS).fetchall()
    assert any(path.name.startswith("catalog") for path in moved)
    assert not list(folder.glob("catalog*"))


def test_a_pinned_version_is_read_while_the_table_changes(empty, workers, order_files):
    empty.load("orders", order_files, partition_rows=5000)
    before = empty.sql(TOTALS).fetchall()
    workers.hold_at_task(1)
    with drumlin.connect(empty.path) as other, in_background(run, empty, TOTALS) as answer:
        with workers.while_held():
            other.sql("ALTER TABLE orders SET DATA_RETENTION_TIME_IN_DAYS = 0")
            other.sql("DELETE FROM orders")
            other.maintain()
        assert answer.result()[0] == before
    assert empty.sql(TOTALS).fetchall() == []
