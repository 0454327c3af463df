"""A killed worker, a slow one and a resize change no answer. Errors and cancellation work."""

import _thread
import time

import dask.config
import pytest
from distributed import Status

import drumlin

from .support import (
    ENDLESS,
    MANY_GROUPS,
    TOTALS,
    WORKERS,
    assert_same,
    in_background,
    run,
    wait_until,
)


def test_a_worker_killed_in_mid_query(warehouse, shop, workers):
    before = workers.addresses()
    killed = workers.kill_at_task(3)
    assert_same(warehouse, shop, MANY_GROUPS)
    assert killed.exists()
    # Its nanny starts another, which gets an engine and the same partitions.
    wait_until(lambda: set(workers.addresses()) - set(before))
    workers.wait_for(WORKERS)
    (new,) = set(workers.addresses()) - set(before)
    with workers.without_stealing():
        assert assert_same(warehouse, shop, TOTALS)[new]["bytes_scanned"] > 0


def test_a_worker_that_is_slow_to_restart_is_not_given_up(warehouse, shop, workers):
    before = workers.addresses()
    workers.kill_at_task(1)
    with dask.config.set({"distributed.deploy.lost-worker-timeout": "0s"}):
        assert_same(warehouse, shop, TOTALS)
        wait_until(lambda: set(workers.addresses()) - set(before))
    workers.wait_for(WORKERS)
    nannies = workers.client.cluster.workers.values()
    assert [nanny.status for nanny in nannies] == [Status.running] * WORKERS


def test_work_is_stolen_from_a_slow_worker(warehouse, shop, workers):
    slow = workers.addresses()[0]
    workers.before_each_task(lambda kinds: time.sleep(0.7 if len(kinds) < 3 else 0), [slow])
    profiles = assert_same(warehouse, shop, TOTALS)
    others = [profile for address, profile in profiles.items() if address != slow]
    assert sum(profile["tasks_stolen"] for profile in others) > 0
    assert sum(profile["bytes_stolen"] for profile in others) > 0


def test_a_fourth_worker_takes_a_quarter_of_the_cache_hits_and_leaves_in_mid_query(
    warehouse, shop, workers
):
    def hit_share():
        profiles = assert_same(warehouse, shop, TOTALS).values()
        return sum(p["bytes_from_cache"] for p in profiles) / sum(
            p["bytes_scanned"] for p in profiles
        )

    try:
        with workers.without_stealing():
            hit_share()
            assert hit_share() == 1
            workers.resize(WORKERS + 1)
            # Of 240 partitions with random names, 60 move, give or take 7.
            assert 0.6 < hit_share() < 0.9
            assert hit_share() == 1
        workers.hold_at_task(2)
        with in_background(run, warehouse, MANY_GROUPS) as answer, workers.while_held():
            workers.client.cluster.scale(WORKERS)
            wait_until(lambda: len(workers.addresses()) == WORKERS)
        assert answer.result()[0] == shop.sql(MANY_GROUPS).fetchall()
    finally:
        workers.resize(WORKERS)


def test_an_error_keeps_its_kind_text_and_place(warehouse, shop, workers):
    sql = "SELECT 'é', SUM(amount / (order_id - 60000)) FROM orders"
    raised = []
    workers.record()
    for session in (shop, warehouse):
        with pytest.raises(drumlin.DataError, match="division by zero") as caught:
            session.sql(sql).fetchall()
        raised.append((str(caught.value), caught.value.position))
    assert raised[0] == raised[1]
    assert any(workers.kinds_run().values())
    workers.wait_until_idle()


@pytest.mark.parametrize(
    ("fault", "kind", "text"),
    [
        (RuntimeError("no luck"), drumlin.IoError, "RuntimeError: no luck"),
        (MemoryError(), drumlin.OutOfMemoryError, "ran out of memory"),
        (ModuleNotFoundError("No module named 'drumlin'"), drumlin.UnsupportedError, "pip install"),
        (
            drumlin.errors.TaskError(7, b"\xff" + b"x" * 20_000 + b" --null"),
            drumlin.CorruptionError,
            "^\ufffdx{20000} null=$",
        ),
    ],
)
def test_whatever_a_task_raises_is_an_error_of_ours(warehouse, workers, fault, kind, text):
    def fail(kinds):
        raise fault

    workers.before_each_task(fail)
    with pytest.raises(kind, match=text):
        warehouse.sql(TOTALS).fetchall()


@pytest.mark.parametrize("raised", [drumlin.CancelledError, KeyboardInterrupt])
def test_cancelling_stops_the_tasks_that_are_running(warehouse, shop, workers, raised):
    def stop():
        try:
            wait_until(lambda: all("scan" in kinds for kinds in workers.kinds_run().values()))
        finally:
            _thread.interrupt_main() if raised is KeyboardInterrupt else warehouse.cancel()

    workers.record()
    with in_background(stop) as stopping, pytest.raises(raised):
        warehouse.sql(ENDLESS).fetchall()
    stopping.result()
    workers.wait_until_idle()
    assert_same(warehouse, shop, TOTALS)


def test_a_result_that_is_closed_unread_frees_its_parts_and_spares_the_client(warehouse, workers):
    for _ in range(5):
        with warehouse.sql("SELECT order_id FROM orders") as result:
            assert result.fetchone() == (1,)
    workers.wait_until_idle()
    assert workers.client.submit(abs, -1).result() == 1
