"""SIGKILL before each step of each scenario, and then before each step of the recovery."""

import pytest

from tests import soak
from tests.faults.disk import read_image
from tests.faults.injection import Child, Watch, preloaded, trial
from tests.faults.scenarios import NOT_ATOMIC, READING, SCENARIOS
from tests.faults.stage import staged


def doomed(stage, step, work):
    def run(say):
        with Watch(stage.root, kill_at=step), stage.connect() as db:
            work(db)
            say("acknowledged")

    return Child(run)


def states_after(stage, child):
    return (stage.new,) if child.go().finish() else (stage.old, stage.new)


def kill_alone(stage, step):
    stage.restore()
    child = doomed(stage, step, stage.perform)
    states = states_after(stage, child)
    image = read_image(stage.root)
    soak.tally("kills at a step", child.was_killed)
    return image, stage.recover(*states)


def kill_beside_another(stage, step):
    """The other process keeps SQLite from recovering its log. It maintains, and is killed too."""
    stage.restore()
    child = doomed(stage, step, stage.perform)
    with stage.connect() as db:
        stage.expect(db, stage.old)
        states = states_after(stage, child)
        assert child.was_killed
        seen = stage.expect(db, *states)
        stage.maintain(db)
        image = read_image(stage.root)
    stage.recover(*(states if seen == stage.old else [seen]), image=image)
    soak.tally("kills at a step, beside another process")


def kill_in_recovery(stage, first, image, seen):
    def recover(db):
        stage.carry_on(db, seen)

    stage.restore(image)
    with Watch(stage.root) as watch, stage.connect() as db:
        recover(db)
    for step in stage.choose(f"recovery {first}", watch.steps, short=1)[: soak.size(1, None)]:
        with trial(f"{stage.name}: killed at {first}, and in recovery at {watch.steps[step]}"):
            stage.restore(image)
            child = doomed(stage, step, recover)
            stage.recover(*([stage.new] if child.go().finish() else [seen, stage.new]))
            soak.tally("kills at a step of a recovery", child.was_killed)


def kill_at_steps(folder, name):
    stage = staged(folder, name)
    steps = stage.choose("kills", stage.steps, short=1)
    # Recovery has most to do where the last commit is written, but not yet synced or announced.
    commits = [step for step in steps if stage.steps[step].commits and step < stage.acknowledged_at]
    for step in steps:
        what = f"step {step} ({stage.steps[step]})"
        with trial(f"{name}: killed at {what}"):
            image, seen = kill_alone(stage, step)
        if step in (commits or steps)[-1:]:
            kill_in_recovery(stage, what, image, seen)


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_kill_leaves_the_old_state_or_the_new(tmp_path_factory, name):
    preloaded(tmp_path_factory, kill_at_steps, name)


def kill_before_commits_show(folder, name):
    stage = staged(folder, name)
    stage.restore()
    # The steps differ from those of a process that is alone.
    with stage.connect() as other:
        stage.look(other)
        with Watch(stage.root) as watch, stage.connect() as db:
            stage.perform(db)
            count = watch.plan.steps
    commits = [number for number, step in enumerate(watch.steps[:count]) if step.commits]
    assert commits
    for step in soak.size(commits[-1:], commits):
        with trial(f"{name}: killed at step {step}, beside another process"):
            kill_beside_another(stage, step)


COMMITTING = [name for name in SCENARIOS if name not in READING]


@pytest.mark.parametrize("name", soak.size(["update", "recluster"], COMMITTING))
def test_a_crash_does_not_revive_a_commit_whose_files_were_cleared_away(tmp_path_factory, name):
    preloaded(tmp_path_factory, kill_before_commits_show, name)


def kill_between_two_commits(folder):
    stage = staged(folder, NOT_ATOMIC)
    step = max(n for n, step in enumerate(stage.steps) if str(step).startswith("create a/data"))
    with pytest.raises(AssertionError, match="a wrong state"):
        kill_alone(stage, step)
    soak.TALLIES.clear()


def test_work_that_is_not_atomic_is_noticed(tmp_path_factory):
    preloaded(tmp_path_factory, kill_between_two_commits)
