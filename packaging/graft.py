"""Gives a package private copies of the libraries that its binaries load.

A new file name is not enough: the loader binds a symbol to the first library in the process that
has it, which may be the host's own oneTBB or SQLite. So every symbol of a copy is renamed too.
"""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

SYMBOL_PREFIX = "_drumlin_"
# The symbol versions of glibc, libstdc++ and libgcc.
SYSTEM_VERSION = re.compile(r"(GLIBC|GLIBCXX|CXXABI|GCC)_")


def graft(prefix: Path, sources: Sequence[Path], outside: Sequence[Path] = ()) -> None:
    """Strips the binaries in `prefix`, and copies what they need from `sources` to lib/drumlin/.

    They then look for libraries only in `prefix` and in `outside`, relative to themselves.
    """
    own = [path for path in sorted(prefix.rglob("*")) if _is_binary(path)]
    private = prefix / "lib/drumlin"
    private.mkdir()
    copies = {}
    for name, source in _libraries_needed(own, sources).items():
        copies[name] = private / name.replace("lib", "libdrumlin_", 1)
        shutil.copyfile(source, copies[name])

    binaries = [*own, *copies.values()]
    _run("strip", "--strip-unneeded", *binaries)
    _rename_symbols(binaries, list(copies.values()))
    for name, copy in copies.items():
        _run("patchelf", "--set-soname", copy.name, copy)
        for binary in binaries:
            if name in _needed(binary):
                _run("patchelf", "--replace-needed", name, copy.name, binary)
    for binary in binaries:
        folders = [prefix / "lib", private, *outside] if binary in own else [private]
        path = ":".join(f"$ORIGIN/{os.path.relpath(folder, binary.parent)}" for folder in folders)
        _run("patchelf", "--set-rpath", path, binary)


def _run(*words: str | Path) -> str:
    return subprocess.check_output(words, text=True)


def _is_binary(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def _needed(binary: Path) -> list[str]:
    return _run("patchelf", "--print-needed", binary).split()


def _libraries_needed(binaries: list[Path], sources: Sequence[Path]) -> dict[str, Path]:
    """Those in `sources` that the binaries load, directly or not, by the name that they ask for."""
    found: dict[str, Path] = {}
    pending = list(binaries)
    while pending:
        for name in _needed(pending.pop()):
            for folder in sources:
                if name not in found and (folder / name).exists():
                    found[name] = folder / name
                    pending.append(folder / name)
    return found


def _symbols(binaries: list[Path], which: str) -> list[tuple[str, str]]:
    """The name and version of each dynamic symbol, but for those that only name a version."""
    symbols = []
    for binary in binaries:
        for line in _run("nm", "--dynamic", "--portability", which, binary).splitlines():
            symbol, kind = line.split()[:2]
            name, _, version = symbol.partition("@")
            if kind != "A":
                symbols.append((name, version.lstrip("@")))
    return symbols


def _rename_symbols(binaries: list[Path], copies: list[Path]) -> None:
    names = {name for name, _ in _symbols(copies, "--defined-only")}
    # A copy may hold an instance of a template that libstdc++ has too.
    imports = _symbols(binaries, "--undefined-only")
    names -= {name for name, version in imports if SYSTEM_VERSION.match(version)}
    with tempfile.NamedTemporaryFile("w") as table:
        table.writelines(f"{name} {SYMBOL_PREFIX}{name}\n" for name in sorted(names))
        table.flush()
        _run("patchelf", "--rename-dynamic-symbols", table.name, *binaries)
