"""The power fails before each step of each scenario, and of a recovery from a kill."""

import itertools
import re

import pytest

import drumlin
from tests import soak
from tests.faults.disk import Disk
from tests.faults.injection import Watch, preloaded, trial
from tests.faults.scenarios import SCENARIOS
from tests.faults.stage import staged

ALL_LOST, BYTES_LOST, NAMES_LOST, TORN = WAYS = (
    "all that is unsynced is lost",
    "unsynced bytes are lost",
    "unsynced names are lost",
    "writes are torn",
)


def image_of(disk, way, random):
    if way == TORN:
        return disk.torn(random)
    return {ALL_LOST: disk.synced, BYTES_LOST: disk.names_only, NAMES_LOST: disk.bytes_only}[way]()


def choose_cuts(stage, what, steps, acknowledged_at):
    """Pairs of the step before which the power fails, and the way."""
    chosen = stage.choose(what, steps, short=1)
    if soak.IS_LONG:
        return set(itertools.product([*chosen, acknowledged_at, len(steps)], WAYS))
    random = stage.random(what)
    deletions = [n + 1 for n, step in enumerate(steps) if re.match(r"remove .*/data/", str(step))]
    return {
        (acknowledged_at, ALL_LOST),
        *((cut, random.choice(WAYS[1:])) for cut in chosen),
        *((cut, BYTES_LOST) for cut in deletions[:1]),
    }


def cut_power(stage, what, disk, steps, acknowledged_at):
    """`disk` is as it was before the steps."""
    random, taken, tried = stage.random(what), 0, set()
    for cut, way in sorted(choose_cuts(stage, what, steps, acknowledged_at)):
        for step in steps[taken:cut]:
            disk.take(step)
        taken, image = cut, image_of(disk, way, random)
        states = [stage.new] if cut >= acknowledged_at else [stage.old, stage.new]
        # The log's index is rebuilt, whatever it holds.
        key = hash((len(states), *(item for item in image.items() if "-shm" not in item[0])))
        if key not in tried:
            tried.add(key)
            with trial(f"{stage.name}: power lost at step {cut} of {what}, and {way}"):
                stage.recover(*states, image=image)
            soak.tally("different disks after a loss of power")


def cut_power_in_recovery(stage, killed_at):
    """What the killed process had not synced can still be lost."""
    disk = Disk(stage.start, stage.steps[:killed_at])
    stage.restore(disk.cached())
    with Watch(stage.root) as watch, stage.connect() as db:
        stage.carry_on(db, stage.expect(db, stage.old, stage.new))
    what = f"the recovery from a kill at step {killed_at} ({stage.steps[killed_at]})"
    cut_power(stage, what, disk, watch.steps, len(watch.steps))


def cut_power_at_steps(folder, name):
    stage = staged(folder, name)
    cut_power(stage, "the work", Disk(stage.start), stage.steps, stage.acknowledged_at)


@pytest.mark.parametrize("name", SCENARIOS)
def test_power_loss_leaves_the_old_state_or_the_new(tmp_path_factory, name):
    preloaded(tmp_path_factory, cut_power_at_steps, name)


def cut_power_after_a_kill(folder, name, step, index):
    stage = staged(folder, name)
    found = [n for n in range(stage.acknowledged_at) if str(stage.steps[n]) == step]
    cut_power_in_recovery(stage, found[index])


@pytest.mark.parametrize(
    ("name", "step", "index"),
    [
        ("create", "sync new", 0),
        ("update", "sync a/catalog.sqlite-wal", -1),
        ("maintain", "sync a/catalog.sqlite-wal", -1),
        ("refresh", "sync b/data", -1),
        # After those of the log's header and of the new key, that of the new files.
        ("rekey", "sync a/catalog.sqlite-wal", 2),
    ],
)
def test_recovery_counts_on_nothing_that_is_unsynced(tmp_path_factory, name, step, index):
    preloaded(tmp_path_factory, cut_power_after_a_kill, name, step, index)


def ignore_syncs(folder, path):
    stage = staged(folder, "insert")
    steps = stage.steps[: stage.acknowledged_at]
    kept = [step for step in steps if step.kind != "sync" or not re.search(path, step.path)]
    assert len(kept) < len(steps)
    with pytest.raises((AssertionError, drumlin.CorruptionError)):
        stage.recover(stage.new, image=Disk(stage.start, kept).synced())


@pytest.mark.parametrize("path", ["partition$", "data$", "-wal$", "^a$"])
def test_a_missing_sync_is_noticed(tmp_path_factory, path):
    preloaded(tmp_path_factory, ignore_syncs, path)
