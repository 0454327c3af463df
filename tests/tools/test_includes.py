"""Includes flow one way: between folders, between the sub-folders of each, and between headers."""

import graphlib
import itertools
import re
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# A folder may include these, and what they may include. "drumlin" is include/drumlin/.
USES = {
    "drumlin": [],
    "core": [],
    "kernels": ["core"],
    "cuda": ["kernels"],
    "functions": ["kernels"],
    "storage": ["kernels"],
    "planner": ["storage", "functions"],
    "exec": ["planner", "cuda"],
    "layout": ["exec"],
    "io": ["storage"],
    "engine": ["layout", "io", "drumlin"],
    "capi": ["drumlin"],
    "datasets": ["drumlin"],
    "report": ["drumlin"],
    "cli": ["drumlin", "datasets", "report"],
    "python": ["drumlin"],
}
# Public headers of plain types, each with the lowest folder that shares them with users.
SHARED_HEADERS = {
    "drumlin/advice.h": "layout",
    "drumlin/arrow_c.h": "io",
    "drumlin/clustering.h": "layout",
    "drumlin/csv_options.h": "io",
    "drumlin/error.h": "core",
    "drumlin/forecast.h": "layout",
    "drumlin/parameter.h": "planner",
    "drumlin/plain_text.h": "storage",
}
# All that the rest sees of cuda/, and all that cuda/ sees of kernels/.
DEVICE_INTERFACE = {"cuda/batch.h", "cuda/device.h", "cuda/program.h"}
FORMAT_HEADERS = {"kernels/chunk_layout.h"}
# The folders that may see a library.
LIBRARIES = {"arrow": {"io"}, "parquet": {"io"}, "sqlite3.h": {"storage"}, "nanobind": {"python"}}
LIBRARIES |= dict.fromkeys(
    ["thrust", "cub", "cuda_runtime.h", "cuda_runtime_api.h"], frozenset({"cuda"})
)
THREADS_AND_FILES = {"oneapi", "tbb", "thread", "future", "fcntl.h", "filesystem", "fstream"}
# The includes that go against the flow between sub-folders.
BACKWARD = {
    # An operator hands itself to a device, whose steps are made of the same parts.
    ("exec/aggregate/aggregate.cc", "exec/offload/offloaded_steps.h"),
    ("exec/sort/sort.cc", "exec/offload/offloaded_steps.h"),
    # An input may be an object in a store, which is read as an Arrow file.
    ("io/arrow/files.cc", "io/remote/remote_file.h"),
    # A secondary refuses commits, and maintenance spares the files that a refresh has copied.
    ("storage/commit/commit.cc", "storage/replication/role.h"),
    ("storage/maintenance/leftovers.cc", "storage/replication/incoming_files.h"),
}
NOT_LAYERS = {"bench", "build", "examples", "tests"}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)', re.MULTILINE)
QUOTED_INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)', re.MULTILINE)
# What a CUDA toolkit and the C library bring. The C++ library's headers have no dot.
TOOLKIT_HEADER = re.compile(r"(thrust|cub|cuda)/.*|cuda_runtime(_api)?\.h|unistd\.h|\w+")


def reachable(folder):
    return {folder}.union(*map(reachable, USES[folder]))


def may_include(folder, header):
    top = header.partition("/")[0]
    if top == "cuda" != folder and header not in DEVICE_INTERFACE:
        return False
    if folder == "cuda" and top == "kernels":
        return header in FORMAT_HEADERS
    if top in USES or top in NOT_LAYERS:
        return bool({top, SHARED_HEADERS.get(header)} & reachable(folder))
    if folder == "kernels" and top in THREADS_AND_FILES:
        return False
    return folder in LIBRARIES.get(top, USES)


def sources(folder):
    return [file for file in folder.rglob("*") if file.suffix in (".h", ".cc")]


def includes_of(folder, pattern=INCLUDE):
    """Each file of the folder, as an include would name it, with each header that it includes."""
    base = ROOT / "include" if folder == "drumlin" else ROOT
    files = sources(base / folder)
    assert files
    return [
        (file.relative_to(base).as_posix(), header)
        for file in files
        for header in pattern.findall(file.read_text(encoding="utf-8"))
    ]


def sibling_folders(file, header):
    """The two sub-folders at which the paths part. None if either is a file of the folder above:
    those files hold what its sub-folders share, and what ties them together."""
    ours, theirs = file.split("/")[:-1], header.split("/")[:-1]
    for depth, (one, other) in enumerate(zip(ours, theirs, strict=False), start=1):
        if one != other:
            return None if depth == 1 else ("/".join(ours[:depth]), "/".join(theirs[:depth]))
    return None


def find_cycle(edges):
    graph = defaultdict(set)
    for user, used in edges:
        graph[used].add(user)
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


def folder_cycle(includes):
    """For each step of one cycle between sub-folders, the includes that make it."""
    steps = defaultdict(list)
    for file, header in includes:
        if step := sibling_folders(file, header):
            steps[step].append(f"{file} includes {header}")
    return [steps[step] for step in itertools.pairwise(find_cycle(steps))]


@pytest.mark.parametrize("folder", USES)
def test_a_folder_includes_only_those_below_it(folder):
    assert [pair for pair in includes_of(folder) if not may_include(folder, pair[1])] == []


@pytest.mark.parametrize("folder", USES)
def test_an_include_names_its_folder(folder):
    known = USES.keys() | {"hwy"}
    assert [
        (file, header)
        for file, header in includes_of(folder, QUOTED_INCLUDE)
        if header.partition("/")[0] not in known or ".." in header
    ] == []


@pytest.mark.parametrize("folder", USES)
def test_sub_folders_and_headers_form_no_cycle(folder):
    includes = set(includes_of(folder))
    assert folder_cycle(includes - BACKWARD) == []
    assert find_cycle(pair for pair in includes if pair[0].endswith(".h")) == []


@pytest.mark.parametrize("backward", sorted(BACKWARD), ids=lambda pair: pair[0])
def test_each_backward_include_is_there_and_closes_a_cycle(backward):
    includes = set(includes_of(backward[0].partition("/")[0]))
    assert folder_cycle(includes - (BACKWARD - {backward})) != []


def test_shared_headers_bring_no_other_public_header():
    brought = {header for file, header in includes_of("drumlin") if file in SHARED_HEADERS}
    public = {header for header in brought if header.startswith("drumlin/")}
    assert public - SHARED_HEADERS.keys() == {"drumlin/export.h"}


def test_every_source_folder_has_a_rule_and_a_row_in_the_docs():
    folders = {path.parent.name for path in ROOT.glob("*/CMakeLists.txt")} - NOT_LAYERS
    assert folders <= USES.keys()
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    table = page.partition("\n## Folders")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| (`\w+/`.*?) \|.*\|(.*)\|$", table, re.MULTILINE)
    documented = {
        folder: set(re.findall(r"\w+", uses)) & USES.keys()
        for names, uses in rows
        for folder in re.findall(r"\w+", names)
    }
    assert documented == {folder: set(USES[folder]) for folder in folders}


def test_the_rule_refuses_upward_and_sideways_includes():
    assert may_include("exec", "core/type.h")
    assert may_include("exec", "cuda/device.h")
    assert may_include("layout", "drumlin/advice.h")
    assert not may_include("core", "kernels/chunk.h")
    assert not may_include("storage", "functions/expression.h")
    assert not may_include("cli", "core/type.h")
    assert not may_include("storage", "drumlin/database.h")
    assert not may_include("storage", "drumlin/advice.h")
    assert not may_include("engine", "arrow/api.h")
    assert not may_include("exec", "cuda/runtime/system.h")
    assert not may_include("cuda", "kernels/chunk.h")
    assert not may_include("kernels", "oneapi/tbb/parallel_for.h")


def test_a_cycle_is_found_at_any_depth_and_named():
    through_parent = [("a/x/1.h", "a/2.h"), ("a/2.cc", "a/x/1.h"), ("a/x/1.h", "b/y/3.h")]
    assert folder_cycle(through_parent) == []
    ring = [("a/x/in/1.cc", "a/y/2.h"), ("a/y/2.cc", "a/z/3.h"), ("a/z/3.cc", "a/x/4.h")]
    assert folder_cycle(ring[:2]) == []
    assert sorted(folder_cycle(ring)) == [[f"{file} includes {header}"] for file, header in ring]
    assert folder_cycle([("a/x/p/1.cc", "a/x/q/2.h"), ("a/x/q/2.cc", "a/x/p/1.h")]) != []


def libraries_reached(files):
    """The headers beyond the toolkit's that these include, directly or through the project's."""
    pending, seen = list(files), set()
    while pending:
        for header in set(INCLUDE.findall(pending.pop().read_text(encoding="utf-8"))) - seen:
            seen.add(header)
            pending += filter(Path.is_file, [ROOT / header, ROOT / "include" / header])
    own = {h for h in seen if (ROOT / h).is_file() or (ROOT / "include" / h).is_file()}
    return {header for header in seen - own if not TOOLKIT_HEADER.fullmatch(header)}


def test_cuda_reaches_neither_highway_nor_any_other_library():
    host_driver = ROOT / "cuda" / "runtime" / "host_driver.cc"
    assert libraries_reached(set(sources(ROOT / "cuda")) - {host_driver}) == set()
    assert {header.split("/")[0] for header in libraries_reached([host_driver])} == {"oneapi"}
    assert "hwy/highway.h" in libraries_reached(sources(ROOT / "kernels"))
