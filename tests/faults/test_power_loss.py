"""The power fails before each step of each scenario, and of a recovery from a kill."""

import re

import pytest

import drumlin
from tests import soak
from tests.faults.disk import Disk
from tests.faults.injection import Watch, preloaded, trial
from tests.faults.scenarios import SCENARIOS
from tests.faults.stage import staged


def images(disk, random):
    return {
        "all unsynced is lost": disk.synced,
        "unsynced bytes are lost": disk.names_only,
        "unsynced names are lost": disk.bytes_only,
        "writes are torn": lambda: disk.torn(random),
    }


def cut_power(stage, what, disk, steps, acknowledged_at):
    """`disk` is as it was before the steps."""
    random = stage.random(what)
    cuts = {*stage.choose(what, steps, short=1), acknowledged_at, len(steps)}
    tried = set()
    for cut in range(len(steps) + 1):
        states = [stage.new] if cut >= acknowledged_at else [stage.old, stage.new]
        ways = list(images(disk, random).items()) if cut in cuts else []
        if ways and not soak.IS_LONG:
            ways = [ways[0] if cut >= acknowledged_at else random.choice(ways[1:])]
        for way, make in ways:
            image = make()
            # The log's index is rebuilt, whatever it holds.
            key = hash((len(states), *(item for item in image.items() if "-shm" not in item[0])))
            if key not in tried:
                tried.add(key)
                with trial(f"{stage.name}: power lost at step {cut} of {what}, and {way}"):
                    stage.recover(*states, image=image)
                soak.tally("different disks after a loss of power")
        if cut < len(steps):
            disk.take(steps[cut])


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


def cut_power_after_a_kill(folder, name, step):
    stage = staged(folder, name)
    found = [n for n in range(stage.acknowledged_at) if str(stage.steps[n]) == step]
    cut_power_in_recovery(stage, found[1] if name == "rekey" else found[-1])


@pytest.mark.parametrize(
    ("name", "step"),
    [
        ("create", "mkdir new/a"),
        ("update", "sync a/catalog.sqlite-wal"),
        ("maintain", "sync a/catalog.sqlite-wal"),
        ("refresh", "sync b/data"),
        ("rekey", "sync a/catalog.sqlite-wal"),
    ],
)
def test_recovery_counts_on_nothing_that_is_unsynced(tmp_path_factory, name, step):
    preloaded(tmp_path_factory, cut_power_after_a_kill, name, step)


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
