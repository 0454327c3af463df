"""Allocations fail all through each scenario, once or for good."""

import contextlib

import pytest

import drumlin
from tests import soak
from tests.faults.injection import FOR_GOOD, allocations, preloaded, trial
from tests.faults.scenarios import NOT_ATOMIC, SCENARIOS
from tests.faults.stage import staged

COMMITTED = ("has been committed", "now has the key")
# A commit's last allocations come before its answer, and are all tried in a long run.
LAST = 100


def connect(stage):
    """SQLite's reading of its schema is the same for all, so only "create" has faults there."""
    stage.restore()
    db = stage.connect()
    if stage.scenario.before:
        db.sql("SHOW TABLES").close()
    return db


def count_allocations(stage):
    with connect(stage) as db, allocations() as plan:
        stage.perform(db)
    return plan.allocations


def attempt(stage, number, most_faults):
    """Gives the error, if there was one."""
    done, error = [], None
    with connect(stage) as db:
        try:
            with allocations(number, most_faults) as plan:
                stage.perform(db, done)
        except (drumlin.OutOfMemoryError, MemoryError) as caught:
            error = caught
        # A statement that has been answered is done, even if there is no memory to read the answer.
        if error is not None and not any(words in str(error) for words in COMMITTED):
            stage.expect(db, stage.old)
            stage.perform(db, done if db.in_transaction else [])
        stage.expect(db, stage.new)
        stage.check(db)
    soak.tally(
        f"allocations that failed {'once' if most_faults == 1 else 'for good'}", plan.faults > 0
    )
    return error


def fail_allocations(folder, name):
    stage = staged(folder, name)
    count = count_allocations(stage)
    random = stage.random("allocations")
    for most_faults in (1, FOR_GOOD):
        numbers = random.sample(range(count), min(soak.size(1, 150), count))
        if most_faults == 1:
            numbers += random.sample(range(max(count - LAST, 0), count), soak.size(1, LAST))
        for number in numbers:
            with trial(f"{name}: up to {most_faults} allocations fail from {number} of {count}"):
                attempt(stage, number, most_faults)


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_failed_allocation_is_a_clean_error(tmp_path_factory, name):
    preloaded(tmp_path_factory, fail_allocations, name)


def fail_the_last(folder, name, count):
    stage = staged(folder, name)
    end = count_allocations(stage)
    errors = []
    for number in range(end - count, end, 2):
        with trial(f"{name}: allocations fail from {number} of {end}"):
            errors.append(attempt(stage, number, FOR_GOOD))
    assert any(errors)


@pytest.mark.parametrize(("name", "count"), [("text export", 24), ("insert", 40)])
def test_work_that_is_done_is_not_said_to_have_failed(tmp_path_factory, name, count):
    preloaded(tmp_path_factory, fail_the_last, name, count)


def fail_while_checking(folder):
    stage = staged(folder, "insert")
    with connect(stage) as db:
        db.check()
        with allocations() as plan:
            db.check()
        answers = []
        for number in range(0, plan.allocations, soak.size(8, 1)):
            with contextlib.suppress(drumlin.OutOfMemoryError, MemoryError), allocations(number, 1):
                answers.append(db.check().problems)
    assert set(answers) == {()}


def test_a_lack_of_memory_is_not_taken_for_damage(tmp_path_factory):
    preloaded(tmp_path_factory, fail_while_checking)


def fail_between_two_commits(folder):
    stage = staged(folder, NOT_ATOMIC)
    count = count_allocations(stage)
    with pytest.raises(AssertionError, match="a wrong state"):
        for tenth in range(9, 4, -1):
            attempt(stage, count * tenth // 10, FOR_GOOD)
    soak.TALLIES.clear()


def test_work_that_is_not_atomic_is_noticed(tmp_path_factory):
    preloaded(tmp_path_factory, fail_between_two_commits)
