"""Checks the given files, or all: clang-format and clang-tidy on C++, ruff and mypy on Python."""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "drumlin" / "tidy"
COMPILE_COMMANDS = ROOT / "build" / "release" / "compile_commands.json"
OUTPUT_FOLDERS = {"build", "dist"}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
# One Highway target has the same source lines as five, at a fraction of the cost.
EXTRA_FLAGS = ["-DHWY_COMPILE_ONLY_STATIC", "-Wno-unknown-warning-option"]
# .clang-tidy makes every warning an error, however the build is configured. The rest are GCC's own.
DROPPED_FLAGS = {"-Werror", "-mstringop-strategy=libcall", "-fpeel-loops"}
# Parsing these is a third of clang-tidy's time, so units with the same flags share one parse.
COMMON_HEADERS = (
    "algorithm array atomic chrono cmath filesystem functional map memory mutex optional span "
    "string thread unordered_map variant vector fmt/format.h"
)
UNITS_WORTH_PRECOMPILING = 4


def source_files(path: Path) -> list[Path]:
    """The file at `path` or those below it, relative to the root."""
    if path.is_file():
        return [path.relative_to(ROOT)]
    return [
        file
        for child in sorted(path.iterdir())
        if not child.name.startswith(".") and str(child.relative_to(ROOT)) not in OUTPUT_FOLDERS
        for file in source_files(child)
    ]


@functools.cache
def direct_includes(file: Path) -> list[Path]:
    names = INCLUDE.findall(file.read_text(encoding="utf-8"))
    folders = (file.parent, Path(), Path("include"))
    return [folder / name for name in names for folder in folders if (folder / name).is_file()]


@functools.cache
def files_read_by(unit: Path) -> set[Path]:
    """The unit and every project header that it may include, under any #if."""
    found = {unit}
    pending = [unit]
    while pending:
        new = {Path(os.path.normpath(file)) for file in direct_includes(pending.pop())} - found
        found |= new
        pending.extend(new)
    return found


@functools.cache
def implicit_flags(compiler: str) -> list[str]:
    """Where the environment's GCC finds headers without being told."""

    def ask(option: str) -> Path:
        return Path(subprocess.check_output([compiler, option], text=True).strip()).resolve()

    return [
        f"--gcc-install-dir={ask('-print-libgcc-file-name').parent}",
        f"--sysroot={ask('-print-sysroot')}",
        f"-isystem{Path(sys.prefix, 'include')}",
    ]


def compile_commands() -> dict[Path, list[str]]:
    """The flags of each translation unit."""
    commands = {}
    for entry in json.loads(COMPILE_COMMANDS.read_text()):
        unit = Path(entry["file"]).resolve()
        if not unit.is_relative_to(ROOT):  # nanobind's own sources.
            continue
        words = shlex.split(entry["command"])
        flags = [word for word in words[1 : words.index("-o")] if word not in DROPPED_FLAGS]
        flags += implicit_flags(words[0]) + EXTRA_FLAGS
        commands[unit.relative_to(ROOT)] = flags
    return commands


def units_covering(files: list[Path], units: list[Path]) -> set[Path]:
    """Each source file itself, and for each header one unit that includes it, else the header."""
    chosen = {file for file in files if file in units}
    for file in files:
        if not any(file in files_read_by(unit) for unit in chosen):
            readers = [unit for unit in units if file in files_read_by(unit)]
            chosen.add(min(readers, key=lambda unit: len(files_read_by(unit)), default=file))
    return chosen


def cache_key(unit: Path, command: list[str]) -> str:
    """A hash of all that clang-tidy's verdict depends on, but for the checkout's path."""
    digest = hashlib.sha256()
    # These names hold the versions of clang-tidy and of every third-party header.
    packages = sorted(file.name for file in Path(sys.prefix, "conda-meta").glob("*.json"))
    digest.update(repr(packages + command).replace(str(ROOT), "").encode())
    configurations = [folder / ".clang-tidy" for folder in unit.parents]
    for file in [unit, *sorted(files_read_by(unit)), *filter(Path.exists, configurations)]:
        digest.update(f"\0{file}\0".encode() + file.read_bytes())
    return digest.hexdigest()


def precompile(flags: tuple[str, ...], folder: Path) -> list[str]:
    """Parses the common headers under `flags`, and returns the flags that use the outcome."""
    names = COMMON_HEADERS.split()
    if any("GTEST" in flag for flag in flags):
        names.append("gmock/gmock.h")
    header = Path(tempfile.mkdtemp(dir=folder), "common.h")
    header.write_text("".join(f"#include <{name}>\n" for name in names))
    parsed = str(header.with_suffix(".pch"))
    compiler = next(Path(sys.prefix, "bin").glob("clang++-*"))
    subprocess.run(
        [compiler, *flags, "-fpch-instantiate-templates", "-xc++-header", header, "-o", parsed],
        check=True,
    )
    return ["-include-pch", parsed]


def tidy_unit(unit: Path, command: list[str], passed_marker: Path) -> bool:
    result = subprocess.run(
        ["clang-tidy", "--quiet", str(unit), "--", *command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if result.returncode != 0:
        print(result.stdout.replace(f"{ROOT}/", ""), end="", flush=True)
        return False
    passed_marker.touch()
    return True


def clang_tidy(files: list[Path]) -> bool:
    commands = compile_commands()
    units = units_covering(files, sorted(commands))
    usual = next(flags for unit, flags in commands.items() if unit.parts[0] == "core")
    commands |= {unit: ["-xc++-header", *usual] for unit in units if unit.suffix == ".h"}
    # The examples are a project of their own, which is built against an installed Drumlin.
    commands |= {unit: usual for unit in units if unit.match("examples/*.cc")}
    unbuilt = sorted(units - commands.keys())
    for file in unbuilt:
        print(f"{file}: no target builds this file, so clang-tidy cannot check it")
    CACHE.mkdir(parents=True, exist_ok=True)
    markers = {unit: CACHE / cache_key(unit, commands[unit]) for unit in units & commands.keys()}
    stale = sorted(unit for unit, marker in markers.items() if not marker.exists())
    print(f"clang-tidy: {len(stale)} to check, {len(markers) - len(stale)} cached", flush=True)
    counts = Counter(tuple(commands[unit]) for unit in stale if unit.suffix == ".cc")
    shared = [flags for flags, count in counts.items() if count >= UNITS_WORTH_PRECOMPILING]
    with (
        tempfile.TemporaryDirectory() as folder,
        ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool,
    ):
        made = pool.map(lambda flags: precompile(flags, Path(folder)), shared)
        precompiled = dict(zip(shared, made, strict=True))

        def check(unit: Path) -> bool:
            flags = commands[unit] + precompiled.get(tuple(commands[unit]), [])
            return tidy_unit(unit, flags, markers[unit])

        passed = list(pool.map(check, stale))
    return all(passed) and not unbuilt


def run(tool: str, files: list[Path]) -> bool:
    return not files or subprocess.run([*tool.split(), *files]).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="FILE", help="files or folders")
    parser.add_argument("--fix", action="store_true", help="reformat the files first")
    arguments = parser.parse_args()
    paths = [path.resolve() for path in arguments.paths] or [ROOT]
    for path in paths:
        if not path.exists() or not path.is_relative_to(ROOT):
            parser.error(f"{path} is not a file or folder of this checkout")
    os.chdir(ROOT)
    files = sorted({file for path in paths for file in source_files(path)})
    cpp = [file for file in files if file.suffix in (".cc", ".h")]
    python = [file for file in files if file.suffix in (".py", ".pyi")]

    if arguments.fix:
        run("clang-format -i", cpp)
        run("ruff check --quiet --select I --fix", python)
        run("ruff format --quiet", python)
    results = {
        "clang-format": run("clang-format --dry-run --Werror", cpp),
        "ruff format": run("ruff format --quiet --diff", python),
        "ruff check": run("ruff check --quiet", python),
        "mypy": run("mypy --no-error-summary", [f for f in python if f.parts[0] != "tests"]),
        "clang-tidy": not cpp or clang_tidy(cpp),
    }
    failed = [tool for tool, passed in results.items() if not passed]
    checked = f"{len(cpp)} C++ and {len(python)} Python files"
    print(f"Lint failed: {', '.join(failed)}" if failed else f"Lint passed on {checked}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
