"""Ctrl-C, threads, and the interpreter's exit."""

import _thread
import contextlib
import itertools
import os
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from api_support import (
    ENDLESS_CHANGE,
    ENDLESS_QUERY,
    ROWS,
    load_numbers,
    one,
    run_python,
    sigint_handler,
)

import drumlin


@pytest.fixture
def db(db):
    load_numbers(db)
    # A background job inherits an ignored Ctrl-C.
    with sigint_handler(signal.default_int_handler):
        yield db


def ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


@contextlib.contextmanager
def soon(action):
    """That the timer fires at all shows that the work has let go of the GIL."""
    timer = threading.Timer(0.05, action)
    timer.start()
    try:
        yield
    finally:
        timer.join()


def endless_load(db):
    batch = pa.record_batch({"n": [1]})
    db.load("numbers", pa.RecordBatchReader.from_batches(batch.schema, itertools.repeat(batch)))


def blocked_load(db):
    def batches():
        yield time.sleep(60)

    db.load("numbers", pa.RecordBatchReader.from_batches(db.table("numbers").schema, batches()))


def foreign_read(db):
    with contextlib.suppress(OSError):
        pa.table(db.sql(ENDLESS_QUERY))
    time.sleep(0)


WORK = {
    "change": lambda db: db.sql(ENDLESS_CHANGE),
    "fetchone": lambda db: db.sql(ENDLESS_QUERY).fetchone(),
    "to_arrow": lambda db: db.sql(ENDLESS_QUERY).to_arrow(),
    "foreign read": foreign_read,
    "load": endless_load,
    "blocked load": blocked_load,
}


def leave(*_):
    raise SystemExit


@pytest.mark.parametrize("work", WORK)
@pytest.mark.parametrize(
    ("handler", "raised"), [(signal.default_int_handler, KeyboardInterrupt), (leave, SystemExit)]
)
def test_ctrl_c_stops_work_and_changes_nothing(db, work, handler, raised):
    with sigint_handler(handler):
        with pytest.raises(raised), soon(ctrl_c):
            WORK[work](db)
        assert signal.getsignal(signal.SIGINT) is handler
        assert signal.set_wakeup_fd(-1) == -1
        assert one(db, "SELECT COUNT(*) FROM numbers WHERE n % 1 = 0") == ROWS


def test_an_interrupted_result_stays_cancelled_and_others_go_on(db):
    result, other = db.sql(ENDLESS_QUERY), db.sql("SELECT n FROM numbers")
    with pytest.raises(KeyboardInterrupt), soon(_thread.interrupt_main):
        result.fetchall()
    with pytest.raises(drumlin.CancelledError):
        result.fetchall()
    assert len(other.fetchall()) == ROWS


@pytest.mark.parametrize("is_ignored", [False, True])
def test_a_handler_that_does_not_raise_lets_work_finish(db, is_ignored):
    writer = db.connect()
    writer.sql("BEGIN")
    writer.sql("DELETE FROM numbers WHERE n = 0")

    def signal_then_unlock():
        ctrl_c()
        time.sleep(0.05)
        writer.close()

    # The DELETE waits for the writer's lock, so the handler has to run in the midst of it.
    handler = signal.SIG_IGN if is_ignored else lambda *_: writer.close()
    with sigint_handler(handler), soon(signal_then_unlock if is_ignored else ctrl_c):
        assert db.sql("DELETE FROM numbers WHERE n < 5").rows_changed == 5


def test_an_event_loops_wakeup_file_still_hears_of_signals(db):
    loop_end, signal_end = socket.socketpair()
    with loop_end, signal_end:
        signal_end.setblocking(False)
        signal.set_wakeup_fd(signal_end.fileno())
        try:
            with pytest.raises(KeyboardInterrupt), soon(ctrl_c):
                db.sql(ENDLESS_CHANGE)
        finally:
            assert signal.set_wakeup_fd(-1) == signal_end.fileno()
        assert loop_end.recv(9, socket.MSG_DONTWAIT) == bytes([signal.SIGINT])


def test_ctrl_c_ends_the_wait_for_a_turn_and_cancel_ends_another_threads_work(db):
    started = threading.Event()

    def batches():
        started.set()
        yield from itertools.repeat(pa.record_batch({"n": [1]}))

    source = pa.RecordBatchReader.from_batches(db.table("numbers").schema, batches())
    with ThreadPoolExecutor() as pool:
        running = pool.submit(db.load, "numbers", source)
        started.wait()
        with pytest.raises(KeyboardInterrupt), soon(ctrl_c):
            db.sql("SELECT 1")
        assert running.running()
        db.cancel()
        assert isinstance(running.exception(), drumlin.CancelledError)


def test_threads_take_turns_with_a_connection_and_a_result(db):
    result = db.sql("SELECT n FROM numbers")

    def work(n):
        assert one(db, "SELECT n FROM numbers WHERE n = ?", [n]) == n
        return result.fetchmany(ROWS // 100)

    with ThreadPoolExecutor(4) as pool:
        rows = itertools.chain.from_iterable(pool.map(work, range(100)))
        assert sorted(rows) == [(n,) for n in range(ROWS)]


def test_exit_with_everything_open_and_daemon_threads_at_work(tmp_path):
    script = """
        import atexit, itertools, sys, threading, time
        atexit.register(lambda: print(idle.sql("SELECT 7").fetchone()))
        import drumlin, pyarrow as pa

        db, idle = drumlin.connect(threads=8), drumlin.connect()
        batch = pa.record_batch({"n": range(100_000)})
        db.load("numbers", batch)
        table, result = db.table("numbers"), db.sql("SELECT * FROM numbers")
        kept = [result.fetchone(), result.to_reader(), table.scan().__arrow_c_stream__()]

        def slowly():
            while True:
                time.sleep(0.01)
                yield batch.slice(0, 1)

        def fail(own):
            try:
                own.sql("SELECT nothing")
            except drumlin.BindingError:
                pass

        def repeat(work):
            own = db.connect(on_progress=lambda progress: None)
            ready.wait()
            while True:
                work(own)

        jobs = [
            lambda own: own.sql(sys.argv[1]).fetchall(),
            lambda own: own.sql("SELECT * FROM numbers LIMIT 5000").fetchall(),
            lambda own: own.load("t", pa.RecordBatchReader.from_batches(batch.schema, slowly())),
            fail,
        ]
        ready = threading.Barrier(len(jobs) + 1)
        for job in jobs:
            threading.Thread(target=repeat, args=[job], daemon=True).start()
        ready.wait()
        time.sleep(0.1)
    """
    assert run_python(script, ENDLESS_QUERY, TMPDIR=str(tmp_path)) == "(7,)\n"
    assert list(tmp_path.iterdir()) == []
