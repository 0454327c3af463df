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


def rows_and_sizes(db, table):
    sizes = f"SELECT row_count FROM information_schema.partitions WHERE table_name = '{table}'"
    return db.sql(f"SELECT * FROM {table}").to_arrow(), db.sql(sizes).fetchall()


@pytest.mark.filterwarnings("ignore:.*loads as JSON text")
@pytest.mark.parametrize("partition_rows", [700, 4100])
def test_one_parquet_file_is_split_by_row_group(
    empty, workers, tmp_path, monkeypatch, partition_rows
):
    ids = range(60_000)
    rows = pa.table({"id": ids, "tags": [[str(n)] * (n % 3) for n in ids]})
    monkeypatch.chdir(tmp_path)  # The workers are elsewhere.
    with pq.ParquetWriter("one.parquet", rows.schema) as writer:
        writer.write_table(rows[:9000], row_group_size=1000)
        writer.write_table(rows[:0])
        writer.write_table(rows[9000:], row_group_size=2300)
    workers.record()
    empty.load("b", "one.parquet", partition_rows=partition_rows)
    assert sum(kinds.count("load") for kinds in workers.kinds_run().values()) >= WORKERS
    with drumlin.connect(empty.path) as local:
        local.load("a", "one.parquet", partition_rows=partition_rows)
        assert rows_and_sizes(local, "b") == rows_and_sizes(local, "a")

    empty.sql("CREATE TABLE narrow (id SMALLINT, tags VARCHAR)")
    with pytest.raises(drumlin.DataError, match=r'^one\.parquet, row 32769, column "id"'):
        empty.load("narrow", "one.parquet", partition_rows=partition_rows)


@pytest.mark.filterwarnings("ignore:.*loads as NULL")
def test_objects_in_s3_are_split_and_remembered(empty, workers, s3, tmp_path):
    lines = (f'{n},"a\n{n % 7}"\n' for n in range(80_000))
    s3.write("in/a.csv", ("id,note\n" + "".join(lines)).encode())
    pq.write_table(pa.table({"id": range(50_000)}), tmp_path / "b.parquet", row_group_size=4000)
    s3.write("in/b.parquet", (tmp_path / "b.parquet").read_bytes())
    workers.record()
    empty.load("b", s3.url("in"), partition_rows=5000)
    assert sum(kinds.count("survey") for kinds in workers.kinds_run().values()) > 1
    with drumlin.connect(empty.path) as local:
        local.load("a", s3.url("in"), partition_rows=5000)
        assert rows_and_sizes(local, "b") == rows_and_sizes(local, "a")
        assert local.load("b", s3.url("in"), skip_loaded=True).rows == 0


def test_a_sorted_load_outlives_a_worker_that_holds_some_of_its_rows(empty, workers, order_files):
    killed = workers.kill_at_task(2, kind="sort")
    options = {"cluster_by": "HILBERT(tenant_id, customer_id)", "partition_rows": 2000}
    empty.load("b", order_files, **options)
    assert killed.exists()
    workers.wait_until_idle()
    with drumlin.connect(empty.path) as local:
        report = local.load("a", order_files, **options)
        assert rows_and_sizes(local, "b")[0] == rows_and_sizes(local, "a")[0]
        assert len(rows_and_sizes(local, "b")[1]) <= 1.2 * report.partitions
        local.maintain()
        assert local.check().ok and not local.check().notes


def test_advice_on_parquet_in_place_is_sampled_by_workers(warehouse, shop, workers, order_files):
    options = {
        "files": order_files,
        "workload": [f"SELECT SUM(amount) FROM o WHERE customer_id = {n}" for n in (5, 900)],
        "verify": 1,
    }
    workers.record()
    found, local = (db.advise("o", **options).candidates[0] for db in (warehouse, shop))
    assert any("sample" in kinds for kinds in workers.kinds_run().values())
    assert found == local


@pytest.mark.filterwarnings("ignore::drumlin.Notice")
def test_folder_names_reach_the_workers(empty, workers, tmp_path):
    lake = tmp_path / "lake"
    rows = pa.table({"n": range(4000), "zip": [f"0{n // 1000}" for n in range(4000)]})
    pq.write_to_dataset(rows, lake, partition_cols=["zip"])
    workload = ["SELECT n FROM t WHERE zip = '01'", "SELECT n FROM t WHERE n = 7"]
    assert empty.advise("t", workload, files=lake).floor_fraction == pytest.approx(0.125, abs=0.01)
    assert len(empty.advise("t", workload, files=lake, folder_columns=False).skipped) == 1
    (lake / "zip=04").mkdir()
    (lake / "zip=04" / "0.csv").write_text("n,\n,\n4000,\n")
    workers.record()
    empty.load("t", lake, partition_rows=500, keep_empty_rows=True)
    assert busy_workers(workers) > 0
    expected = [*zip(*rows.to_pydict().values(), strict=True), (None, "04"), (4000, "04")]
    assert empty.sql("SELECT * FROM t").fetchall() == expected
