"""A database in S3, behind a proxy that fails its requests."""

import collections
import itertools
import random
import shutil
import threading

import pytest

SUM = "ALTER SESSION SET USE_CACHED_RESULT = FALSE; SELECT SUM(i % 1000) FROM t"


@pytest.fixture
def proxy(proxy, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    return proxy


@pytest.fixture
def remote(drumlin, s3, proxy):
    drumlin.run("init", "--store", s3.url())
    drumlin.numbers(1000, "--partition-rows", 500)
    shutil.rmtree(drumlin.db / "cache", ignore_errors=True)
    proxy.requests.clear()
    return drumlin


def first_tries(fault):
    """Fails every other sending of each request."""
    seen = collections.defaultdict(itertools.count)
    return lambda request: None if next(seen[request]) % 2 else fault


@pytest.mark.parametrize("fault", ["500", "502", "slow_down", "reset", "cut", "lost_answer"])
def test_a_passing_fault_is_retried(remote, proxy, monkeypatch, fault):
    monkeypatch.delenv("AWS_MAX_ATTEMPTS")
    proxy.fault = first_tries(fault)
    assert remote.rows(SUM) == [[499500]]
    remote.run("sql", "INSERT INTO t VALUES (5)")
    proxy.fault = lambda _: None
    assert sum(request.startswith("PUT") for request in proxy.requests) >= (fault != "cut") + 1
    report = remote.json("check")
    assert report["ok"] and report["rows"] == 1001 and report["notes"] == []


def test_a_lost_store_is_named_and_nothing_is_lost(remote, s3, proxy, monkeypatch):
    proxy.stop()
    for command in (["sql", SUM], ["sql", "INSERT INTO t VALUES (5)"], ["check"], ["maintain"]):
        message = remote.run(*command, status=1).stderr
        assert f"the store at {proxy.endpoint} is unreachable" in message and s3.url() in message
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", s3.endpoint)
    assert remote.rows(SUM) == [[499500]]


def test_a_store_that_goes_during_a_load_is_not_tried_for_each_file(remote, proxy):
    uploads = itertools.count()
    gone = threading.Event()

    def go_after_some(request):
        if request.startswith("PUT") and next(uploads) == 30:
            gone.set()
            proxy.requests.clear()
        return "slow_down" if gone.is_set() else None

    proxy.fault = go_after_some
    failed = remote.run("load", "t", "numbers.csv", "--partition-rows", 10, status=1)
    assert "unreachable or failing" in failed.stderr
    assert sum("owners" in request for request in proxy.requests) < 15
    proxy.fault = lambda _: None
    assert remote.json("maintain")["orphans_deleted"] >= 15
    assert remote.rows(SUM) == [[499500]] and remote.json("check")["notes"] == []


def test_uploads_overlap_on_one_thread(remote, proxy):
    together = threading.Barrier(4, timeout=20)

    def wait_for_all(request):
        if request.startswith("PUT"):
            together.wait()

    proxy.fault = wait_for_all
    remote.run("load", "t", "numbers.csv", "--partition-rows", 250, "--threads", 1)
    assert not together.broken


def test_a_large_upload_that_fails_is_aborted(remote, s3, proxy):
    import pyarrow as pa
    from pyarrow import feather

    noise = pa.py_buffer(random.Random(1).randbytes(12 << 20))
    column = pa.Array.from_buffers(pa.int64(), noise.size // 8, [None, noise])
    feather.write_feather(pa.table({"i": column}), remote.folder / "big.arrow", "uncompressed")
    proxy.fault = lambda request: "500" if "partNumber=1" in request else None
    assert "cannot write" in remote.run("load", "big", "big.arrow", status=1).stderr
    assert any(each.startswith("DELETE") and "uploadId" in each for each in proxy.requests)
    assert len(s3.names("data")) == 2


def test_nothing_is_deleted_before_the_snapshot_is_up(remote, s3, proxy):
    remote.run("sql", "CREATE TRANSIENT TABLE u DATA_RETENTION_TIME_IN_DAYS = 0 AS SELECT 1 AS i")
    remote.run("maintain")
    remote.run("sql", "DROP TABLE u")
    before = s3.names("data")
    proxy.fault = lambda request: "500" if request.startswith("PUT") else None
    for _ in ("expired", "now an orphan"):
        assert "/catalog/" in remote.run("maintain", status=1).stderr
        assert s3.names("data") == before
    proxy.fault = lambda _: None
    assert remote.json("maintain")["files_deleted"] == 1


def test_an_init_that_fails_can_be_run_again(drumlin, s3, proxy):
    proxy.fault = lambda request: "500" if "PUT" in request and "/catalog/" in request else None
    drumlin.run("init", "--store", s3.url(), status=1)
    assert not drumlin.db.exists()
    proxy.fault = lambda _: None
    drumlin.run("init", "--store", s3.url())


def test_a_missing_or_short_object_is_named(remote, s3):
    first, second = s3.names("data")
    s3.write(first, s3.read(first)[:40])
    assert f"{s3.url(first)} is damaged" in remote.run("sql", SUM, status=1).stderr
    s3.delete(first)
    assert f"{s3.url(first)} is missing" in remote.run("sql", SUM, status=1).stderr
    (problem,) = remote.json("check", status=1)["problems"]
    assert problem["file"] == s3.url(first) != s3.url(second)


def test_a_missing_bucket_is_named(remote, s3):
    record = remote.db / "store.json"
    record.write_text(record.read_text().replace(s3.url(), "s3://no-such-bucket/db"))
    assert 'no bucket "no-such-bucket"' in remote.run("sql", SUM, status=1).stderr
    shutil.rmtree(remote.db)
    failed = remote.run("init", "--store", "s3://no-such-bucket/db", status=1)
    assert 'no bucket "no-such-bucket"' in failed.stderr and not remote.db.exists()


@pytest.mark.parametrize("variable", ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"])
def test_bad_keys_are_named_and_not_retried(remote, proxy, monkeypatch, variable):
    monkeypatch.setenv(variable, "wrong")
    assert "denied access" in remote.run("maintain", status=1).stderr
    assert len(proxy.requests) == 1
    assert "AWS_SECRET_ACCESS_KEY" in remote.run("sql", SUM, status=1).stderr
