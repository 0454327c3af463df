"""s3:// paths in `load`, `export`, `clustering`, `advise` and `workload`, on a real server."""

import gzip
import io
import json
import random
import signal
import subprocess

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from conftest import PATIENCE_S

MIB = 1 << 20


def encoded(table, extension, **options):
    out = io.BytesIO()
    if extension == "parquet":
        pq.write_table(table, out, **options)
    elif extension.startswith("csv"):
        pa.csv.write_csv(table, out)
    else:
        with (pa.ipc.new_file if extension == "arrow" else pa.ipc.new_stream)(
            out, table.schema
        ) as writer:
            writer.write_table(table, max_chunksize=1000)
    return gzip.compress(out.getvalue(), 1) if extension == "csv.gz" else out.getvalue()


def numbered(rows, noise_bytes=16):
    """With text that does not compress away."""
    noise = random.Random(1)
    text = ["x" + noise.randbytes(noise_bytes).hex() for _ in range(rows)]
    return pa.table({"i": range(rows), "s": text})


def contents(drumlin, table="t"):
    drumlin.run("export", table, "back.parquet")
    return pq.read_table(drumlin.folder / "back.parquet").to_pydict()


def on_source(*arguments, status=0):
    command = ["drumlin", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert done.returncode == status, done.stderr
    return done


@pytest.fixture
def proxy(proxy, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    return proxy


@pytest.mark.parametrize("extension", ["parquet", "csv", "csv.gz", "arrow", "arrows"])
def test_each_format_loads_in_few_requests_and_exports(drumlin, s3, proxy, extension):
    table = numbered(40_000, noise_bytes=40)
    url = s3.write(f"in put+%20é.{extension}", encoded(table, extension, row_group_size=500))
    assert drumlin.json("load", "t", url)["files_loaded"] == [url]
    assert len(proxy.ranges) <= 10
    assert contents(drumlin) == table.to_pydict()

    name = f"out/t.{extension}"
    assert drumlin.json("export", "t", s3.url(name))["bytes"] == s3.sizes("out")[name]
    (drumlin.folder / f"t.{extension}").write_bytes(s3.read(name))
    drumlin.run("load", "again", f"t.{extension}")
    assert contents(drumlin, "again") == table.to_pydict()


def test_a_row_group_too_large_for_one_task_is_streamed(drumlin, s3):
    rows = 7_000_000
    table = pa.table({"i": pa.arange(0, rows)})
    options = {"use_dictionary": False, "compression": "zstd", "row_group_size": rows}
    drumlin.run("load", "t", s3.write("t.parquet", encoded(table, "parquet", **options)))
    assert drumlin.rows("SELECT COUNT(*), SUM(i) FROM t") == [[rows, rows * (rows - 1) // 2]]


def test_folders_and_globs_give_what_they_give_on_disk(drumlin, s3):
    names = ["d/p-10.csv", "d/p-2.csv", "d/x/p-1.csv", "d/x/y/q.csv", "d/x.csv", "dd/p-3.csv"]
    names += ["d/_SUCCESS", "d/.p.csv", "d/_tmp/p-4.csv", "d/notes.md", "e[1]/p.csv"]
    for name in names:
        s3.write(name, b"i\n1\n")
        (drumlin.folder / name).parent.mkdir(parents=True, exist_ok=True)
        drumlin.write(name, "i\n1\n")
    patterns = [
        "d",
        "d/",
        "d/*.csv",
        "d*/p-?.csv",
        "d/**/p-*.csv",
        "*/x",
        "d/**",
        "d/_tmp/*",
        "e[1]",
    ]
    for pattern in patterns:
        local = drumlin.json("load", "t", pattern)["files_loaded"]
        remote = drumlin.json("load", "t", s3.url(pattern))["files_loaded"]
        assert remote == [s3.url(name) for name in local], pattern
    assert "notes.md: passed over" in drumlin.run("load", "t", s3.url("d")).stderr


def test_skip_loaded_downloads_only_what_is_new(drumlin, s3, proxy):
    def load():
        report = drumlin.json("load", "t", s3.url("d"), "--skip-loaded")
        return [url.rpartition("/")[2] for url in report["files_loaded"]]

    s3.write("d/a.csv", b"i\n1\n")
    assert load() == ["a.csv"]
    proxy.ranges.clear()
    s3.write("d/a.csv", b"i\n1\n")
    s3.write("d/copy.csv", b"i\n1\n")
    assert (load(), proxy.ranges) == ([], [])
    s3.write("d/a.csv", b"i\n2\n")
    s3.write("d/b.csv", b"i\n3\n")
    assert load() == ["a.csv", "b.csv"]
    assert contents(drumlin) == {"i": [1, 2, 3]}


def test_an_object_that_is_replaced_during_a_load_loads_nothing(drumlin, s3, proxy):
    def replace(request):
        if request.is_ranged:
            s3.write("a.csv", b"i\n2\n")

    url = s3.write("a.csv", b"i\n1\n")
    proxy.fault = replace
    assert f"{url}: it changed" in drumlin.run("load", "t", url, status=1).stderr
    drumlin.run("sql", "SELECT * FROM t", status=1)


def test_parquet_in_place_reads_only_footers_and_the_columns_needed(drumlin, s3, proxy):
    data = encoded(numbered(20_000, noise_bytes=100), "parquet", row_group_size=2000)
    assert len(data) > 3 * MIB
    local = drumlin.folder / "t.parquet"
    local.write_bytes(data)
    s3.write("d/t.parquet", data)

    def clustering(source, *flags):
        done = on_source("clustering", source, "--key", "i", *flags, "--format", "json")
        return json.loads(done.stdout) | {"table": ""}

    assert clustering(s3.url("d")) == clustering(local)
    assert proxy.ranges == [64 << 10]
    assert clustering(s3.url("d/*.parquet"), "--exact") == clustering(local, "--exact")
    assert sum(proxy.ranges) < len(data) / 8

    workload = drumlin.write("w.sql", "SELECT COUNT(*) FROM t WHERE i < 100;")
    flags = ["t", "--workload", workload, "--format", "json"]
    advice = [json.loads(on_source("advise", each, *flags).stdout) for each in (local, s3.url("d"))]
    assert [each["baseline"]["scanned_fraction"] for each in advice] == [0.1, 0.1]
    history = drumlin.write("history.sql", "SELECT s FROM t WHERE i = 5;")
    assert "i = 5" in on_source("workload", s3.url("d"), "t", history).stdout


@pytest.mark.parametrize("how", ["refused part", "store lost", "interrupt"])
def test_an_export_that_ends_early_leaves_the_old_object(drumlin, s3, proxy, how):
    drumlin.numbers(25_000)
    drumlin.rows("CREATE TABLE wide AS SELECT i, REPEAT('x', 2000) AS s FROM t")
    url = s3.write("t.csv", b"old")
    requests = []

    def before(request):
        requests.append(request.method)
        parts = requests.count("PUT") if request.method == "PUT" else 0
        if how == "interrupt" and parts == 1:
            export.send_signal(signal.SIGINT)
        if how != "interrupt" and parts > 1:
            return "denied"
        return "slow_down" if how == "store lost" and request.method == "DELETE" else None

    proxy.fault = before
    export = drumlin.start("export", "wide", url)
    error = export.communicate(timeout=PATIENCE_S)[1].decode()
    assert export.returncode == (-signal.SIGINT if how == "interrupt" else 1), error
    assert how == "interrupt" or f"cannot write {url}: " in error
    assert requests[-1] == "DELETE"
    assert (s3.names(), s3.read("t.csv")) == (["t.csv"], b"old")


@pytest.mark.parametrize("extension", ["parquet", "csv", "arrow"])
def test_a_lost_store_is_not_called_a_damaged_file(drumlin, s3, proxy, extension):
    url = s3.write(f"t.{extension}", encoded(numbered(20_000), extension))
    for served in (0, 1):
        proxy.ranges.clear()
        proxy.fault = lambda request, served=served: (
            "slow_down" if request.is_ranged and len(proxy.ranges) >= served else None
        )
        error = drumlin.run("load", "t", url, status=1).stderr
        assert f"cannot read {url}: " in error
        assert "unreachable or failing" in error
        assert "damaged" not in error


def test_errors_name_the_url_and_the_cause(drumlin, s3, monkeypatch):
    drumlin.numbers(1)
    s3.write("empty/_SUCCESS", b"")
    for url, cause in [
        (s3.url("missing.csv"), "no such object or folder"),
        (s3.url("empty"), "holds no file to load"),
        (s3.url("*.orc"), "no object matches"),
        (s3.write("cut.parquet", encoded(numbered(9), "parquet")[:-3]), "truncated"),
        (s3.write("nothing.csv", b""), "the file is empty"),
        ("s3://drumlin-absent/a.csv", 'no bucket "drumlin-absent"'),
    ]:
        error = drumlin.run("load", "u", url, status=1).stderr
        assert url in error and cause in error, error
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
    for command in ("load", "export"):
        error = drumlin.run(command, "t", s3.url("nothing.csv"), status=1).stderr
        assert s3.url("nothing.csv") in error and "denied access" in error, error


def test_a_url_in_the_wrong_place_says_what_to_do(drumlin, monkeypatch):
    monkeypatch.chdir(drumlin.folder)
    drumlin.numbers(1)
    before = sorted(drumlin.folder.iterdir())
    as_db = on_source("sql", "s3://drumlin-test/db", "CREATE TABLE t (a INT)", status=1)
    assert "drumlin init FOLDER --store" in as_db.stderr
    for arguments, advice in [
        (["load", "db", "t", "gs://bucket/a.csv"], "download the files first"),
        (["clustering", "gs://bucket/a.parquet", "--key", "i"], "gs:// URLs are not supported"),
        (["export", "db", "t", "gs://bucket/a.csv"], "export to a local file"),
        (["export", "db", "t", "s3://bucket.csv"], "no object in it"),
        (["advise", "db", "t", "--report", "s3://drumlin-test/r.html"], "name a local path"),
    ]:
        assert advice in on_source(*arguments, status=2).stderr
    assert sorted(drumlin.folder.iterdir()) == before


def test_folder_names_give_columns(drumlin, s3):
    part = encoded(pa.table({"i": [1]}), "parquet")
    s3.write("lake/year=2026/region=a%2Fb/0.parquet", part)
    s3.write("lake/_SUCCESS", b"")
    drumlin.run("load", "t", s3.url("lake"), "--skip-loaded")
    s3.write("lake/year=2027/region=__HIVE_DEFAULT_PARTITION__/0.parquet", part)
    drumlin.run("load", "t", s3.url("lake/year=*/*/*.parquet"), "--skip-loaded")
    assert contents(drumlin) == {"i": [1, 1], "year": [2026, 2027], "region": ["a/b", None]}
    in_place = ["clustering", s3.url("lake"), "--key", "year", "--format", "json"]
    assert json.loads(on_source(*in_place).stdout)["total_constant_partition_count"] == 2
    assert '"year"' in on_source(*in_place, "--no-folder-columns", status=1).stderr
