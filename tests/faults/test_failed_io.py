"""Each step of each scenario fails, once or for good; and the disk fills up at each block."""

import contextlib
import itertools

import pytest

import drumlin
from tests import soak
from tests.faults.disk import Disk, read_image
from tests.faults.injection import FOR_GOOD, Watch, preloaded, trial
from tests.faults.scenarios import NOT_ATOMIC, SCENARIOS
from tests.faults.stage import staged

IN_DOUBT = "it is not known whether the commit reached the disk"
HALF_DONE = "now has the key"


def states_after(stage, error, may_doubt):
    """Those that the message allows."""
    message = str(error)
    assert isinstance(error, drumlin.IoError), error
    assert str(stage.root) in message, f"no file is named: {message}"
    if HALF_DONE in message:
        return [stage.new]
    if IN_DOUBT not in message:
        return [stage.old]
    assert may_doubt and "rolled back" not in message, message
    return [stage.old, stage.new]


def attempt(stage, watch, may_doubt=False):
    """Does the work under the faults of `watch`, and if that fails, again without them."""
    stage.restore()
    done, error, db = [], None, None
    with watch, contextlib.ExitStack() as open_until_the_end:
        try:
            db = open_until_the_end.enter_context(stage.connect())
            stage.perform(db, done)
        except drumlin.Error as caught:
            error, image = caught, read_image(stage.root)
            states = states_after(stage, error, may_doubt)
            watch.mend()
            db = db or open_until_the_end.enter_context(stage.connect())
            if stage.expect(db, *states) == stage.old:
                # A transaction goes on after a failed statement.
                stage.perform(db, done if db.in_transaction else [])
            stage.expect(db, stage.new)
        acknowledged_at = watch.plan.steps
    # What was acknowledged is on the disk, although a failed sync has dropped what it was to save.
    stage.recover(stage.new, image=Disk(stage.start, watch.steps[:acknowledged_at]).synced())
    if error is None:
        return None
    if any(not step.is_done and step.commits for step in watch.steps):
        stage.recover(*states, image=image)  # As if it had been killed right after the error.
    return error, image


def fail_at_steps(folder, name):
    stage = staged(folder, name)
    steps = stage.choose("failures", stage.steps, short=1)
    turns = itertools.cycle(stage.random("lengths").sample([1, FOR_GOOD], 2))
    for step in steps:
        for length in soak.size([next(turns)], [1, FOR_GOOD]):
            how = "once" if length == 1 else "for good"
            with trial(f"{name}: step {step} ({stage.steps[step]}) fails {how}"):
                watch = Watch(stage.root, failing=range(step, step + length))
                attempt(stage, watch, may_doubt=length > 1)
            soak.tally(f"steps that failed {how}", watch.plan.faults > 0)


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_failed_step_is_a_clean_error(tmp_path_factory, name):
    preloaded(tmp_path_factory, fail_at_steps, name)


def fill_disk_after(stage, blocks):
    """Gives whether it filled up."""
    with trial(f"{stage.name}: the disk has room for {blocks} blocks"):
        watch = Watch(stage.root, free_blocks=blocks)
        if failure := attempt(stage, watch):
            error, image = failure
            assert "No space left on device" in str(error), error
            # A refresh keeps its copies for the next one, upkeep commits as it goes, and an open
            # transaction has the files of its earlier statements.
            is_open = "BEGIN" in stage.scenario.actions and "rolled back" not in str(error)
            if stage.scenario.changes and len(stage.scenario.folders) == 1 and not is_open:
                left = [path for path in image.keys() - stage.start if path.endswith(".partition")]
                assert not left, f"the failed write still fills the disk: {left}"
    soak.tally("full disks", watch.plan.faults > 0)
    return watch.plan.faults > 0


def fill_disk(folder, name):
    stage = staged(folder, name)
    if soak.IS_LONG:
        blocks = 0
        while fill_disk_after(stage, blocks):
            blocks += 1 + blocks // 100
        assert blocks > 0
    else:
        fill_disk_after(stage, stage.random("room").randrange(8, 24))


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_full_disk_is_a_clean_error(tmp_path_factory, name):
    preloaded(tmp_path_factory, fill_disk, name)


def use_full_disk(folder):
    """With a commit that is only in the log, and the files of a write that was killed."""
    stage = staged(folder, "maintain")
    stage.restore()
    with stage.connect() as db:
        db.sql("INSERT INTO t VALUES (20, 'new')")
        state, image = stage.look(db), read_image(stage.root)
    stage.restore({path: data for path, data in image.items() if not path.endswith("-shm")})
    files = stage.data_files("a")
    with Watch(stage.root, free_blocks=0) as watch, stage.connect() as db:
        stage.expect(db, state)
        stage.check(db)
        with pytest.raises(drumlin.IoError, match="No space left on device"):
            db.sql("DELETE FROM t")
        with pytest.raises(drumlin.IoError, match="No space left on device"):
            db.maintain()
        assert len(stage.data_files("a")) == len(files) - 1
        watch.mend()
        db.sql("DELETE FROM t WHERE k = 20")
        stage.expect(db, stage.old)


def test_a_database_on_a_full_disk_can_be_opened_and_queried(tmp_path_factory):
    preloaded(tmp_path_factory, use_full_disk)


def fail_last_sync(folder, name, step, length):
    stage = staged(folder, name)
    number = max(n for n in range(stage.acknowledged_at) if step in str(stage.steps[n]))
    watch = Watch(stage.root, failing=range(number, number + length))
    error, _ = attempt(stage, watch, may_doubt=length > 1)
    assert (IN_DOUBT in str(error)) == (length > 1 and stage.steps[number].commits), error


@pytest.mark.parametrize(
    ("name", "step", "length"),
    [
        ("transaction", "sync a/catalog.sqlite-wal", 1),
        ("transaction", "sync a/catalog.sqlite-wal", FOR_GOOD),
        ("refresh", "sync b/data/", 1),
        ("refresh", "sync b/data/", FOR_GOOD),
    ],
)
def test_a_failed_sync_is_undone_or_said_to_be_in_doubt(tmp_path_factory, name, step, length):
    preloaded(tmp_path_factory, fail_last_sync, name, step, length)


def fail_between_two_commits(folder):
    with pytest.raises(AssertionError, match="a wrong state"):
        fail_last_sync(folder, NOT_ATOMIC, "create a/data", 1)


def test_work_that_is_not_atomic_is_noticed(tmp_path_factory):
    preloaded(tmp_path_factory, fail_between_two_commits)
