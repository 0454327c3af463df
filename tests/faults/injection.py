"""Runs tests in a process that has preload/ between it and libc, and gives that its orders."""

import contextlib
import ctypes
import faulthandler
import multiprocessing
import os
import shutil
import signal
import tempfile
import traceback
import warnings
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from unittest import mock

import pytest

import drumlin
from tests import soak
from tests.faults.disk import read_journal

NEVER = -1
FOR_GOOD = 2**62
# Only a hang reaches it.
PATIENCE_S = 120


def _structure(*names):
    fields = [(name, ctypes.c_int64) for name in names]
    return type("Plan", (ctypes.Structure,), {"_fields_": fields})


_FilePlan = _structure(
    "kill_at", "fail_from", "fail_until", "free_blocks", "journal", "steps", "faults"
)
_AllocationPlan = _structure("fail_from", "most_faults", "allocations", "faults")
_process = ctypes.CDLL(None)


class Watch:
    """While it is entered, counts and journals the steps in a folder, and plants faults in them."""

    def __init__(self, folder, *, kill_at=NEVER, failing=range(0), free_blocks=NEVER):
        self.folder = folder
        self.plan = _FilePlan(kill_at, failing.start, failing.stop, free_blocks)

    def __enter__(self):
        self._journal = tempfile.TemporaryFile(dir=self.folder.parent)
        self.plan.journal = self._journal.fileno()
        _process.WatchFiles(bytes(self.folder), ctypes.byref(self.plan))
        return self

    def __exit__(self, *_):
        _process.WatchFiles(None, None)
        with self._journal as journal:
            journal.seek(0)
            self.steps = read_journal(journal, self.folder)

    def mend(self):
        """No later step fails."""
        self.plan.fail_until, self.plan.free_blocks = 0, NEVER


@contextlib.contextmanager
def allocations(fail_from=FOR_GOOD, most_faults=0):
    plan = _AllocationPlan(fail_from, most_faults)
    _process.WatchAllocations(ctypes.byref(plan))
    try:
        yield plan
    finally:
        _process.WatchAllocations(None)


class Child:
    """A forked process, which calls `work(say)` once it is told to go. No database may be open."""

    def __init__(self, work):
        wait, self._go = os.pipe()
        self._words, mouth = os.pipe()
        faulthandler.cancel_dump_traceback_later()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                signal.alarm(PATIENCE_S)
                os.close(self._go)
                if os.read(wait, 1):
                    work(lambda word: os.write(mouth, f"{word} ".encode()))
                os._exit(0)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
        faulthandler.dump_traceback_later(PATIENCE_S, exit=True)
        os.close(wait)
        os.close(mouth)

    def go(self):
        os.write(self._go, b"!")
        os.close(self._go)
        return self

    def finish(self):
        """Waits for its end, and gives what it said."""
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        with os.fdopen(self._words) as words:
            assert status in (0, -signal.SIGKILL), f"the child ended with {status}"
            self.was_killed = status != 0
            return words.read().split()


@contextlib.contextmanager
def trial(what):
    """Names one trial, in case it fails, hangs or ends the process."""
    what = f"{what}, with DRUMLIN_SEED={soak.SEED}"
    _doing.value = what.encode()[: len(_doing) - 1]
    faulthandler.dump_traceback_later(PATIENCE_S, exit=True)
    try:
        yield
    except Exception as error:
        raise AssertionError(f"{what}: {error!r}") from error
    finally:
        faulthandler.cancel_dump_traceback_later()


def _start(doing):
    global _doing
    _doing = doing
    faulthandler.enable()
    warnings.simplefilter("ignore", drumlin.Notice)
    assert _process.PrepareAllocations() == 0


def _call(function, arguments):
    soak.TALLIES.clear()
    function(*arguments)
    return soak.TALLIES


class _Worker:
    """It serves one test after another until one fails, so that they share what they prepare."""

    pool = None

    def start(self, factory):
        library = Path(shutil.which("drumlin")).resolve().parents[1] / "lib/libdrumlin_faults.so"
        assert library.exists(), "build the target drumlin_faults"
        context = multiprocessing.get_context("spawn")
        self.folder = factory.mktemp("faults").resolve()
        self.doing = context.RawArray("c", 400)
        self.pool = ProcessPoolExecutor(1, context, _start, (self.doing,))
        with mock.patch.dict(os.environ, LD_PRELOAD=str(library)):
            self.pool.submit(int).result()

    def run(self, factory, function, *arguments):
        if self.pool is None:
            self.start(factory)
        pool, self.pool = self.pool, None
        try:
            tallies = pool.submit(_call, function, (self.folder, *arguments)).result()
            self.pool = pool
        except BrokenProcessPool:
            pytest.fail(f"the process crashed or hung at: {self.doing.value.decode()}")
        finally:
            if self.pool is None:
                pool.shutdown(wait=False)
        for what, count in tallies.items():
            soak.tally(what, count)


_worker = _Worker()


def preloaded(tmp_path_factory, function, *arguments):
    """Calls `function(folder, *arguments)` in the process that can plant faults."""
    _worker.run(tmp_path_factory, function, *arguments)
