"""A scenario on a disk of its own: its state before and after, and what must hold in between."""

import functools
import random
import tempfile
from pathlib import Path

import drumlin
from tests import soak
from tests.faults.disk import Disk, read_image, write_image
from tests.faults.injection import Watch, trial
from tests.faults.scenarios import PLANTED, SCENARIOS, write_inputs

# The table that the next write makes, which is no part of the state.
NEXT = "next_write"
# The writes to a spill file are many and alike, and the file ends with its process.
SPILL_STRIDE = 40


@functools.cache
def staged(folder, name):
    if not (folder / "old.key").exists():
        write_inputs(folder)
    with trial(f"{name}, with no fault"):
        return Stage(folder, name)


class Stage:
    def __init__(self, inputs, name):
        self.name, self.scenario = name, (SCENARIOS | PLANTED)[name]
        self.inputs, self.root = inputs, Path(tempfile.mkdtemp(dir=inputs))
        with self.connect("a", threads=1) as db:
            for action in self.scenario.before:
                self.do(action, db)
        self.start = read_image(self.root)
        with self.connect() as db:
            self.old = self.look(db)

        self.restore()
        with Watch(self.root) as watch, self.connect() as db:
            self.answers = [self.do(action, db) for action in self.scenario.actions]
            self.acknowledged_at = watch.plan.steps
        self.steps = watch.steps
        assert Disk(self.start, self.steps).cached() == read_image(self.root), "a step went unseen"
        assert any(self.scenario.reaches in str(step) for step in self.steps)
        with self.connect() as db:
            self.new = self.look(db)
        assert (self.old != self.new) == self.scenario.changes

    def random(self, purpose):
        return random.Random(f"{soak.SEED} {self.name} {purpose}")

    def choose(self, purpose, steps, short):
        """Every step's number. A short run gets a few, and one at a commit."""
        if soak.IS_LONG:
            return [
                n for n, step in enumerate(steps) if not step.is_unnamed or n % SPILL_STRIDE == 0
            ]
        chance = self.random(purpose)
        commits = [number for number, step in enumerate(steps) if step.commits]
        return chance.sample(range(len(steps)), short) + chance.sample(commits, bool(commits))

    def restore(self, image=None):
        write_image(self.root, self.start if image is None else image)

    def connect(self, folder=None, **options):
        path = self.root / (folder or self.scenario.folders[0])
        options = options or self.scenario.options
        if not self.scenario.is_encrypted:
            return drumlin.connect(path, **options)
        return drumlin.connect(path, key_file=self.key(path), **options)

    def key(self, path):
        """The one that opens the database."""
        try:
            drumlin.connect(path, key_file=self.inputs / "old.key", threads=1).close()
            return self.inputs / "old.key"
        except drumlin.IoError as error:
            if "key" not in str(error).replace(str(self.inputs), ""):
                raise
            return self.inputs / "new.key"

    def databases(self, db):
        """A new session with each one that exists. The first shares all else with `db`."""
        for number, folder in enumerate(self.scenario.folders):
            if (self.root / folder / "catalog.sqlite").exists():
                with self.connect(folder) if number else db.connect() as session:
                    yield folder, session

    def do(self, action, db):
        if callable(action):
            return action(db, self)
        with db.sql(action) as result:
            return result.fetchall() if action.startswith("SELECT") else None

    def perform(self, db, done=None):
        """Does the actions that are not among those `done`, and adds them there."""
        done = [] if done is None else done
        for number in range(len(done), len(self.answers)):
            answer = self.do(self.scenario.actions[number], db)
            assert answer == self.answers[number], f"a wrong answer: {answer}"
            done.append(number)

    def look(self, db):
        """All that a user can tell of the state."""
        state = {path.name: path.read_bytes() for path in self.root.glob("t.*")}
        for folder, session in self.databases(db):
            tables = [row[1] for row in session.sql("SHOW TABLES").fetchall() if row[1] != NEXT]
            for table in tables:
                what = "COUNT(*), SUM(k), MAX(v)" if table == "wide" else "*"
                state[folder, table] = _answer(session, f"SELECT {what} FROM {table}")
            for probe in self.scenario.probes:
                try:
                    state[folder, probe] = _answer(session, probe)
                except drumlin.Error as error:
                    state[folder, probe] = error.kind
            if self.scenario.is_encrypted:
                state[folder, "key"] = self.key(self.root / folder).name
        return state

    def expect(self, db, *states):
        seen = self.look(db)
        if seen not in states:
            name = {repr(self.old): "the old one", repr(self.new): "the new one"}
            raise AssertionError(f"a wrong state: {name.get(repr(seen), seen)}")
        return seen

    def check(self, db):
        for _, session in self.databases(db):
            problems = session.check().problems
            assert not problems, problems

    def maintain(self, db):
        for _, session in self.databases(db):
            foreign = session.maintain().foreign_files
            assert not foreign, f"files stay for ever: {foreign}"

    def carry_on(self, db, seen):
        """What a user does after a fault: maintenance, the work if it is lost, and a new write."""
        self.maintain(db)
        if seen == self.old:
            self.perform(db)
            if self.name == "failback":
                self.maintain(db)  # For the files of the commits that it has discarded.
        db.sql(f"CREATE OR REPLACE TABLE {NEXT} AS SELECT 1 AS i").close()

    def recover(self, *states, image=None):
        """The database opens in one of the states, is sound, takes writes, and loses its litter."""
        if image is not None:
            self.restore(image)
        with self.connect() as db:
            seen = self.expect(db, *states)
            self.check(db)
            self.carry_on(db, seen)
            self.expect(db, self.new)
            for folder, session in self.databases(db):
                report = session.check()
                assert report.ok, report.problems
                assert len(self.data_files(folder)) == report.partitions, report.notes
        assert not list(self.root.glob("**/leases/*")), "a lease stays"
        return seen

    def data_files(self, folder):
        return {path.name for path in (self.root / folder).glob("data/*")}


def _answer(db, sql):
    return sorted(db.sql(sql).fetchall(), key=repr)
