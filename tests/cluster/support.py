"""What the tests of clusters share: queries, and a way to meddle with the workers' tasks."""

import concurrent.futures
import contextlib
import os
import signal
import time

from dask.utils import key_split

from bench.answers import find_difference

WORKERS = 3
ROWS = 120_000
PARTITION_ROWS = 500
NO_REUSE = "ALTER SESSION SET USE_CACHED_RESULT = FALSE"
# Only a hang reaches it.
PATIENCE_S = 60

TOTALS = (
    "SELECT region, COUNT(*), SUM(amount) FROM orders WHERE tenant_id > 1 GROUP BY 1 ORDER BY 1"
)
MANY_GROUPS = (
    "SELECT COUNT(*), HASH_AGG(*) FROM (SELECT customer_id, order_id % 9 AS lot, SUM(amount), "
    "MAX(status) FROM orders GROUP BY ALL)"
)
ALL_ROWS = "SELECT COUNT(*), HASH_AGG(*) FROM orders"
# It would run for hours, on the workers.
ENDLESS = (
    "SELECT COUNT(*) FROM orders a, tenants b, tenants c, tenants d "
    "WHERE (a.order_id + b.tenant_id + c.tenant_id + d.tenant_id) % 1000003 = -1"
)


def run(session, sql):
    """The rows, and the profile of each worker by its address."""
    result = session.sql(sql)
    rows = result.fetchall()
    return rows, {worker["address"]: worker for worker in result.profile.get("workers", [])}


def assert_same(warehouse, local, sql):
    """That the workers give the local answer. Gives their profiles."""
    rows, workers = run(warehouse, sql)
    assert rows and any(worker["bytes_scanned"] for worker in workers.values()), sql
    assert find_difference(rows, local.sql(sql).fetchall(), "ORDER BY" in sql) is None, sql
    return workers


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextlib.contextmanager
def in_background(function, *arguments):
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        yield pool.submit(function, *arguments)


def _intercept(dask_worker, before):
    plugin = dask_worker.plugins["drumlin"]
    vars(plugin).pop("run", None)
    if before is None:
        return
    proper, kinds = plugin.run, []
    plugin.kinds_run = kinds

    def run_after(*arguments):
        kinds.append(key_split(dask_worker.get_current_task()).removeprefix("drumlin-"))
        before(kinds)
        return proper(*arguments)

    plugin.run = run_after


class Workers:
    """Each way of meddling lasts until the next, or the end of the test."""

    def __init__(self, client, folder):
        self.client = client
        self._gate = folder / "gate is open"
        self._arrived = folder / "a task is at the gate"
        self._meddled = False

    def addresses(self):
        return sorted(self.client.nthreads())

    def before_each_task(self, function, addresses=None):
        """It runs on the worker, and gets the kinds of its tasks so far, this one included."""
        self._meddled = True
        self.client.run(_intercept, before=function, workers=addresses)

    def record(self):
        self.before_each_task(lambda kinds: None)

    def kinds_run(self):
        """By address."""
        return self.client.run(lambda dask_worker: dask_worker.plugins["drumlin"].kinds_run)

    def kill_at_task(self, number, kind=None):
        """Of the first worker to get that far. The path that it gives exists once one has died."""
        mark = self._gate.with_name("killed")

        def die(kinds):
            if sum(kind in (None, each) for each in kinds) == number:
                with contextlib.suppress(FileExistsError):
                    mark.touch(exist_ok=False)
                    os.kill(os.getpid(), signal.SIGKILL)

        self.before_each_task(die)
        return mark

    def hold_at_task(self, number):
        gate, arrived = self._gate, self._arrived

        def wait(kinds):
            if len(kinds) == number:
                arrived.touch()
                wait_until(gate.exists)

        self.before_each_task(wait)

    @contextlib.contextmanager
    def while_held(self):
        wait_until(self._arrived.exists)
        try:
            yield
        finally:
            self._gate.touch()

    def resize(self, count):
        self.client.cluster.scale(count)
        self.wait_for(count)

    def wait_for(self, count):
        wait_until(lambda: len(self.addresses()) == count)
        has_engine = lambda dask_worker: "drumlin" in dask_worker.plugins  # noqa: E731
        wait_until(lambda: all(self.client.run(has_engine).values()))

    def wait_until_idle(self):
        """Until no task runs, and Dask holds none and no part of one."""
        held = lambda dask_worker: len(dask_worker.state.tasks)  # noqa: E731
        wait_until(lambda: not any(self.client.run(held).values()))

    @contextlib.contextmanager
    def without_stealing(self):
        def switch(dask_scheduler, action):
            getattr(dask_scheduler.periodic_callbacks["stealing"], action)()

        self.client.run_on_scheduler(switch, action="stop")
        try:
            yield
        finally:
            self.client.run_on_scheduler(switch, action="start")

    def close(self):
        self._gate.touch()
        if self._meddled:
            self.wait_for(WORKERS)
            self.before_each_task(None)
