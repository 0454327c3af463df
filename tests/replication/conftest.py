"""Database folders that replicate to one another."""

import pyarrow as pa
import pytest

import drumlin


class Site:
    """A database folder, and one connection to it that stays open."""

    def __init__(self, path, **options):
        self.path = path
        self.db = drumlin.connect(path, threads=2, **options)

    def __fspath__(self):
        return str(self.path)

    def run(self, script):
        """Gives the id of the last statement."""
        return [self.db.sql(statement).statement_id for statement in script.split(";")][-1]

    def rows(self, sql):
        return sorted(self.db.sql(sql).fetchall())

    def values(self, sql):
        return [value for (value,) in self.rows(sql)]

    def numbers(self, table, rows):
        """One column i from 0 up, in a partition for each row."""
        self.db.load(table, pa.table({"i": range(rows)}), partition_rows=1)

    def files(self):
        return sorted(path.name for path in (self.path / "data").iterdir())

    def while_copying(self, action):
        """Calls `action` once, when the next refresh from here has copied its first file."""
        pending = [action]
        self.db.on_progress = lambda _: pending and pending.pop()()
        return pending


@pytest.fixture
def site(tmp_path):
    opened = []

    def open_site(name, **options):
        opened.append(Site(tmp_path.resolve() / name, **options))
        return opened[-1]

    yield open_site
    for each in opened:
        each.db.close()


@pytest.fixture
def a(site):
    return site("a")


@pytest.fixture
def b(site):
    return site("b")
