"""Includes flow one way between folders."""

import re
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
# Public headers of plain types, which the layers below the engine share with users.
SHARED_HEADERS = {
    "drumlin/advice.h",
    "drumlin/arrow_c.h",
    "drumlin/clustering.h",
    "drumlin/csv_options.h",
    "drumlin/error.h",
    "drumlin/export.h",
    "drumlin/forecast.h",
    "drumlin/parameter.h",
}
# The folders that may see a library.
LIBRARIES = {"arrow": {"io"}, "parquet": {"io"}, "sqlite3.h": {"storage"}}
LIBRARIES |= {"nanobind": {"python"}}
LIBRARIES |= dict.fromkeys(
    ["thrust", "cub", "cuda_runtime.h", "cuda_runtime_api.h"], frozenset({"cuda"})
)
NOT_LAYERS = {"bench", "build", "examples", "tests"}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)', re.MULTILINE)
# What a CUDA toolkit and the C library bring. The C++ library's headers have no dot.
TOOLKIT_HEADER = re.compile(r"(thrust|cub|cuda)/.*|cuda_runtime(_api)?\.h|unistd\.h|\w+")


def reachable(folder):
    return {folder}.union(*map(reachable, USES[folder]))


def may_include(folder, header):
    top = header.partition("/")[0]
    if top in USES or top in NOT_LAYERS or top == "..":
        return top in reachable(folder) or header in SHARED_HEADERS
    return folder in LIBRARIES.get(top, USES)


def sources(folder):
    return [file for file in folder.rglob("*") if file.suffix in (".h", ".cc")]


@pytest.mark.parametrize("folder", USES)
def test_a_folder_includes_only_those_below_it(folder):
    files = sources(ROOT / ("include" if folder == "drumlin" else folder))
    assert files
    assert [
        f"{file.relative_to(ROOT)} includes {header}"
        for file in files
        for header in INCLUDE.findall(file.read_text(encoding="utf-8"))
        if not may_include(folder, header)
    ] == []


def test_every_source_folder_has_a_rule():
    folders = {path.parent.name for path in ROOT.glob("*/CMakeLists.txt")}
    assert folders - NOT_LAYERS <= USES.keys()


def test_the_rule_refuses_upward_and_sideways_includes():
    assert may_include("exec", "core/type.h")
    assert not may_include("core", "kernels/chunk.h")
    assert not may_include("storage", "functions/expression.h")
    assert not may_include("cli", "core/type.h")
    assert not may_include("storage", "drumlin/database.h")
    assert not may_include("engine", "arrow/api.h")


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
    assert {header.split("/")[0] for header in libraries_reached([host_driver])} == {"tbb"}
    assert "hwy/highway.h" in libraries_reached(sources(ROOT / "kernels"))
