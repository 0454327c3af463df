"""Flips, cuts, swaps or removes each of a database's files. Every read then gives the right answer
or an error that names the file, and a check finds whatever a read can."""

import contextlib
import random
from collections import defaultdict

import pytest

from tests import soak
from tests.catalog_edits import edited
from tests.faults.specimen import Judge, Specimen

# For each kind of file, with one of each other way to damage it.
ROUNDS = soak.size(1, 4)
FLIPS = 2
# The catalog and its log are most of the bytes, and have most kinds of them.
CATALOG_FLIPS = 8


@pytest.fixture(scope="module")
def specimens(tmp_path_factory):
    made = {}

    def specimen(state, encrypted=False, twin=False):
        key = state, encrypted, twin
        if key not in made:
            made[key] = Specimen(tmp_path_factory.mktemp(state).resolve() / "a", state, encrypted)
        return made[key]

    return specimen


def files_by_kind(folder):
    kinds = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            kinds[path.suffix or path.name].append(path.relative_to(folder))
    return kinds


def overwrite(path, data):
    """In place, as a disk would do it."""
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()


def flip(rng, path, _):
    data = bytearray(path.read_bytes() or b"\0")
    # Most of a catalog's page, or of a shelf, is unused, and most of its text is its schema.
    start = rng.randrange(0, len(data), 4096)
    offsets = rng.choices(range(len(data))[start:][:4096], k=rng.choice([1, 500, 500, 500]))
    offset = next((i for i in offsets if data[i]), offsets[0])
    data[offset] ^= 1 << rng.randrange(8)
    overwrite(path, data)
    return [path], []


def cut(rng, path, _):
    data = path.read_bytes()
    size = rng.choice([0, len(data) - 1, rng.randrange(len(data) or 1)])
    overwrite(path, data[: size - size % 4096 if rng.random() < 0.3 and size > 0 else size])
    return [path], [path]


def remove(_rng, path, _):
    path.unlink()
    return [path], [path]


def swap(rng, path, others):
    """Half the time with one of its own kind, if there is one."""
    data = path.read_bytes()
    others = [other for other in others if other.read_bytes() != data]
    alike = [other for other in others if other.suffix == path.suffix]
    other = rng.choice(alike if alike and rng.random() < 0.5 else others)
    overwrite(path, other.read_bytes())
    overwrite(other, data)
    return [path, other], [each for each in (path, other) if not any(each.read_bytes())]


@pytest.mark.parametrize("encrypted", [False, True], ids=["plain", "encrypted"])
@pytest.mark.parametrize("state", ["closed", "killed", "open", "secondary"])
def test_no_damage_gives_a_wrong_answer(specimens, tmp_path, state, encrypted):
    specimen = specimens("killed" if state == "open" else state, encrypted)
    rng = random.Random(f"{soak.SEED} {state} {encrypted}")
    kinds = files_by_kind(specimen.folder)
    assert {".sqlite", ".mark", ".partition"} <= set(kinds)
    if state == "open":
        del kinds[".sqlite-shm"]  # It is memory that processes share, and not storage.
    cases = [
        (kind, harm)
        for kind in kinds
        for harm in [flip] * (CATALOG_FLIPS if kind in (".sqlite", ".sqlite-wal") else FLIPS)
        + [cut, remove, swap]
    ] * ROUNDS
    # The short run takes a share of the cases, and each of its tests another.
    for kind, harm in cases if soak.IS_LONG else rng.sample(cases, 18):
        with specimen.copy(tmp_path.resolve() / "copy") as folder, contextlib.ExitStack() as stack:
            if state == "open":
                stack.enter_context(specimen.connect(folder)).sql("SHOW TABLES").fetchall()
            everything = [folder / path for paths in kinds.values() for path in paths]
            hurt, shortened = harm(rng, folder / rng.choice(kinds[kind]), everything)
            print(harm.__name__, *hurt)
            outcome = Judge(specimen, folder, hurt, shortened).run()
        soak.tally(f"damaged files: {outcome}")


def test_the_specimens_have_every_kind_of_file(specimens):
    assert set(files_by_kind(specimens("killed", True).folder)) == {
        *(".sqlite", ".sqlite-wal", ".sqlite-shm", ".mark", ".partition", ".lock", "key"),
        *(".queries", ".jsonl", ".shelf", ".result", "tally", ".reader", ".writer", ".session"),
    }


@pytest.mark.parametrize(
    "name", ["catalog.sqlite", "catalog.sqlite-wal", "catalog.mark", "history/1.queries"]
)
def test_a_file_of_a_twin_database_is_named(specimens, tmp_path, name):
    """The twin has had the same statements, and has the same root key."""
    specimen, twin = specimens("killed", True), specimens("killed", True, twin=True)
    if name == "catalog.sqlite":
        specimen, twin = specimens("closed"), specimens("closed", twin=True)
    with specimen.copy(tmp_path.resolve() / "copy") as folder:
        path = folder / "db" / name
        right = path.read_bytes()
        overwrite(path, (twin.folder / "db" / name).read_bytes())
        assert Judge(specimen, folder, [path]).run() == "refused"
        if name.startswith("catalog"):
            overwrite(path, right)
            assert Judge(specimen, folder, []).run() == "harmless"


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE views SET query_text = replace(query_text, '> 20', '> 30')",
        "UPDATE columns SET name = 'citz' WHERE name = 'city' AND table_id = 2",
        "UPDATE streams SET offset_version = 5",
    ],
)
def test_the_judge_notices_a_change_under_a_good_checksum(specimens, tmp_path, edit):
    specimen = specimens("closed")
    with specimen.copy(tmp_path.resolve() / "copy") as folder:
        with edited(folder / "db") as catalog:
            catalog.execute(edit)
        with pytest.raises(AssertionError, match="wrong answer"):
            Judge(specimen, folder, [folder / "db/catalog.sqlite"]).run()


def test_the_judge_notices_an_error_that_names_another_file(specimens, tmp_path):
    specimen = specimens("closed")
    with specimen.copy(tmp_path.resolve() / "copy") as folder:
        for path in (folder / "db/data").iterdir():
            path.unlink()
        with pytest.raises(AssertionError, match="unnamed"):
            Judge(specimen, folder, [folder / "db/catalog.sqlite"]).run()
