"""Statements that outgrow both memory and the local spill limit, on a real S3 server."""

import shutil
import threading

import pytest
from conftest import PATIENCE_S, Drumlin
from fault_proxy import FaultProxy

ROWS = 120_000
# Some 50 MB of rows, which no encoding shrinks while they are sorted.
WIDE = "SELECT i * 7919 % 120011 AS k, REPEAT(CAST(i + 1000000 AS VARCHAR), 60) AS s FROM t"
SORT = f"CREATE TABLE sorted CLUSTER BY (k) AS {WIDE}"
TIGHT = ["--memory-limit", "32MiB", "--threads", "2", "--local-spill-limit", "4MiB"]


@pytest.fixture
def remote(drumlin, s3):
    drumlin.run("init", "--store", s3.url())
    drumlin.numbers(ROWS, "--partition-rows", 4096)
    return drumlin


def test_a_sort_overflows_to_the_store_and_cleans_up(remote, s3):
    profile = remote.json("sql", SORT, *TIGHT)["profile"]
    assert profile["bytes_spilled_to_local_storage"] > 0
    assert profile["bytes_spilled_to_remote_storage"] > 16 << 20
    assert s3.names("spill") == []
    assert remote.rows("SELECT COUNT(*) FROM sorted") == [[ROWS]]
    assert remote.rows(f"{WIDE} EXCEPT SELECT k, s FROM sorted") == []


def test_maintain_removes_spill_only_after_its_process_has_died(remote, s3, monkeypatch):
    uploads, held, released = [], threading.Event(), threading.Event()

    def hold_second_upload(request):
        if request.startswith("PUT") and ".spill" in request:
            uploads.append(request)
            if len(uploads) > 1:
                held.set()
                released.wait(PATIENCE_S)
                return "reset"
        return None

    proxy = FaultProxy(s3.endpoint)
    proxy.fault = hold_second_upload
    with monkeypatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", proxy.endpoint)
        patch.setenv("AWS_MAX_ATTEMPTS", "100")
        statement = remote.start("sql", SORT, *TIGHT)
    try:
        assert held.wait(PATIENCE_S)
        remote.run("maintain")
        assert list(s3.sizes("spill").values()) == [8 << 20]
    finally:
        statement.kill()
        statement.communicate()
        released.set()
        proxy.stop()
    remote.run("check")
    remote.run("maintain")
    assert s3.names("spill") == []


def test_a_copied_folder_may_not_spill_to_the_store(remote, s3, tmp_path):
    copy = Drumlin(tmp_path / "copy")
    shutil.copytree(remote.db, copy.db)
    error = copy.run("sql", f"{WIDE} ORDER BY k", *TIGHT, status=1).stderr
    assert "cannot spill to the remote store" in error
    assert s3.names("spill") == []


def test_a_local_database_fails_at_the_limit(drumlin):
    drumlin.numbers(ROWS, "--partition-rows", 4096)
    assert "local spill limit of 4.0 MiB" in drumlin.run("sql", SORT, *TIGHT, status=1).stderr
