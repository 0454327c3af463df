"""The Warehouse as an object: its session, its settings, its end and its link."""

import asyncio
import ctypes
import gc
import json
import socket
from pathlib import Path

import dask.config
import psutil
import pytest
from distributed import Client
from python.api_support import run_python

import drumlin
from drumlin import _native
from drumlin.dask import Warehouse, link

from .support import (
    ENDLESS,
    NO_REUSE,
    TOTALS,
    WORKERS,
    assert_same,
    in_background,
    run,
    wait_until,
)


def test_it_shares_the_session_and_leaves_the_connection_local(warehouse, shop):
    shop.sql("CREATE TEMPORARY TABLE few AS SELECT * FROM orders WHERE tenant_id = 7")
    assert_same(warehouse, shop, "SELECT SUM(amount * 2) FROM few")
    assert "workers" not in shop.sql(TOTALS).profile
    warehouse.sql("BEGIN")
    assert shop.in_transaction
    with warehouse.connect() as other:
        assert isinstance(other, Warehouse) and not other.in_transaction
    assert other.closed and not warehouse.closed


def test_threads_share_one_link(warehouse, shop):
    sql = "SELECT SUM(amount + {}) FROM orders"
    results = [warehouse.sql(sql.format(number)) for number in range(2)]
    with in_background(results[0].fetchall) as first:
        rows = [results[1].fetchall(), first.result()]
    assert rows == [shop.sql(sql.format(number)).fetchall() for number in (1, 0)]


def test_a_result_outlives_its_warehouse_and_the_link_ends_with_it(client, shop):
    gc.collect()
    wait_until(lambda: not link._ERRANDS)
    with Warehouse(client, shop) as warehouse:
        result = warehouse.sql(TOTALS)
    with pytest.raises(drumlin.UsageError, match="the warehouse is closed"):
        warehouse.sql(TOTALS)
    assert result.fetchall() == shop.sql(TOTALS).fetchall()
    assert len(result.profile["workers"]) == WORKERS
    result.close()
    wait_until(lambda: not link._ERRANDS)


def test_only_new_settings_replace_the_engines(client, shop, workers, tmp_path):
    def is_warm(**settings):
        profiles = run(Warehouse(client, shop, **settings), TOTALS)[1].values()
        return all(p["bytes_from_cache"] == p["bytes_scanned"] for p in profiles)

    with workers.without_stealing():
        assert not is_warm(memory_limit="300MB")
        assert is_warm(memory_limit="300MB") and is_warm()
        with pytest.raises(drumlin.IoError, match=r"cannot start its engine.*memory limit"):
            Warehouse(client, shop, memory_limit=5)
        assert not is_warm() and is_warm(memory_limit="300MB")


def test_a_worker_takes_its_settings_from_arguments_then_configuration_then_dask(client):
    def options(dask_worker, settings, configured):
        with dask.config.set({"drumlin": configured}):
            found = drumlin.dask.worker.engine_options(settings, dask_worker)
        return found, dask_worker.memory_manager.memory_limit, dask_worker.local_directory

    def ask(settings, configured):
        return client.run(options, settings=settings, configured=configured).popitem()[1]

    found, limit, folder = ask({}, {})
    assert (found["threads"], found["memory_limit"]) == (1, limit // 2)
    assert found["folder"] == f"{folder}/drumlin".encode()
    found, limit, _ = ask({"threads": 3}, {"threads": 2, "memory-limit": "9TB", "folder": "/f"})
    assert (found["threads"], found["folder"]) == (3, b"/f")
    assert found["memory_limit"] == int(limit * 0.6)


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"client": "tcp://127.0.0.1:1"}, "client must be a distributed.Client, not str"),
        ({"db": None}, "db must be a drumlin.Connection or a path"),
        ({"threads": 0}, "threads must be at least 1"),
        ({"memory_limit": "much"}, "memory_limit must be a size"),
        ({"folder": "cache"}, "folder is a path on the workers, so it must be absolute"),
    ],
)
def test_a_wrong_argument_is_named(client, shop, arguments, text):
    with pytest.raises(drumlin.UsageError, match=text):
        Warehouse(**{"client": client, "db": shop} | arguments)


def test_closing_the_client_fails_the_running_query_and_later_ones(client, shop, workers):
    own = Client(client.scheduler.address, set_as_default=False)
    warehouse = Warehouse(own, shop)
    workers.hold_at_task(1)
    with in_background(run, warehouse, TOTALS) as answer, workers.while_held():
        own.close()
        with pytest.raises(drumlin.IoError, match="client"):
            answer.result()
    with pytest.raises(drumlin.UsageError, match="Dask client is closed"):
        warehouse.sql(TOTALS)
    workers.wait_until_idle()


def test_on_the_clients_own_loop_it_is_refused_and_does_not_hang(client, shop):
    async def use():
        async with Client(client.scheduler.address, asynchronous=True, set_as_default=False) as own:
            Warehouse(own, shop)

    with pytest.raises(drumlin.UsageError, match="asynchronous=True"):
        asyncio.run(use())


def test_the_interpreter_exits_quietly_in_mid_query(client, shop_folder, workers):
    script = """
        import sys, threading, time, distributed, drumlin
        client = distributed.Client(sys.argv[1])
        warehouse = drumlin.dask.Warehouse(client, sys.argv[2])
        unread = warehouse.connect().sql("SELECT * FROM orders")
        unread.fetchone()

        def query():
            try:
                warehouse.sql(sys.argv[3]).fetchall()
            except drumlin.Error:
                pass

        threading.Thread(target=query, daemon=True).start()
        while not any("broadcast" in str(keys) for keys in client.has_what().values()):
            time.sleep(0.01)
    """
    assert run_python(script, client.scheduler.address, shop_folder, ENDLESS) == ""
    workers.wait_until_idle()


def test_everything_listens_on_loopback_alone(client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    listening = [c for p in processes for c in p.net_connections() if c.status == "LISTEN"]
    assert len(listening) > WORKERS
    assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("sent", "kind", "text"),
    [
        (b"", drumlin.IoError, "its Dask client has ended"),
        (b"HTTP/1.1 400 Bad Request\r\n", drumlin.IoError, "not drumlin.dask"),
        (b"DCL\x02\0\0\0\0", drumlin.UnsupportedError, "version 2 .* version 1"),
        (b"DCL\x01\2\0\0\0" + b"\xff" * 16, drumlin.IoError, "malformed"),
        (b"DCL\x01\1\0\0\0" + b"\x7f" * 8, drumlin.IoError, "has ended"),
        (b"DCL\x01\0\0\0\0", drumlin.IoError, "malformed"),
        (b"".join(link.encode({"op": "workers", "workers": [1]})), drumlin.IoError, "malformed"),
    ],
)
def test_a_link_to_something_else_is_an_error(sent, kind, text):
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            theirs.sendall(sent)
        with pytest.raises(kind, match=text):
            _native.link_to_cluster(ours.fileno())


def test_the_c_api_links_to_a_cluster_and_lists_its_workers(client, shop_folder, workers):
    word = ctypes.c_uint64

    class Worker(ctypes.Structure):
        counts = ("bytes_scanned", "bytes_from_cache", "tasks", "tasks_stolen", "bytes_stolen")
        _fields_ = (("size", word), ("address", ctypes.c_char_p), *((n, word) for n in counts))

    maps = Path("/proc/self/maps").read_text().split()
    library = ctypes.CDLL(next(path for path in maps if "/libdrumlin.so" in path))
    library.drumlin_last_error_message.restype = ctypes.c_char_p

    def call(name, *arguments, status=0):
        outcome = getattr(library, f"drumlin_{name}")(*arguments)
        assert outcome == status, library.drumlin_last_error_message()

    database, connection, result, has_row = word(), word(), word(), ctypes.c_int(1)
    call("open", bytes(shop_folder), None, ctypes.byref(database))
    call("connect", database, None, ctypes.byref(connection))
    call("execute", connection, NO_REUSE.encode(), None, word(0), None)
    with Path(__file__).open() as no_socket:
        call("connection_use_cluster", connection, no_socket.fileno(), status=2)
    ours, theirs = socket.socketpair()
    with ours:
        client.sync(link.serve_in_background, link.Server(client, {}), theirs)
        call("connection_use_cluster", connection, ours.fileno())
    call("query", connection, TOTALS.encode(), None, word(0), ctypes.byref(result))
    while has_row:
        call("result_next_row", result, ctypes.byref(has_row))

    profile, text = (word * 11)(88), ctypes.c_char_p()
    call("result_profile", result, profile)
    call("result_profile_json", result, ctypes.byref(text))
    listed = [Worker(ctypes.sizeof(Worker)) for _ in range(profile[10])]
    for index, worker in enumerate(listed):
        call("result_worker_profile", result, word(index), ctypes.byref(worker))
    assert [worker.address.decode() for worker in listed] == workers.addresses()
    for worker, expected in zip(listed, json.loads(text.value)["workers"], strict=True):
        assert worker.bytes_scanned + worker.tasks_stolen > 0
        assert [getattr(worker, n) for n in Worker.counts] == [expected[n] for n in Worker.counts]
    call("result_worker_profile", result, word(WORKERS), ctypes.byref(listed[0]), status=2)
    library.drumlin_free(text)
    call("connection_use_cluster", connection, -1)
    for kind, handle in (("result", result), ("connection", connection), ("database", database)):
        call(f"{kind}_close", handle)
