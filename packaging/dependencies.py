"""Gathers what a package is compiled against, in the user's cache folder.

pip builds in new folders each time. These paths last, so that a compiler cache can serve it.
"""

import asyncio
import fcntl
import hashlib
import importlib.metadata
import os
import shutil
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import rattler

# Only these are installed, and not what they depend on, since the C++ runtime must be the system's.
# Later builds of oneTBB, RE2 and Abseil need a newer one than GCC 12 has.
CONDA_PACKAGES = [
    "cccl 3.2.*",
    "cli11 2.7.*",
    "fmt 12.2.*",
    "libabseil 20240116.*",
    "libedit 3.1.*",
    "libhwy 1.4.*",
    "libre2-11 2023.09.01",
    "libsqlite[version='3.*', build_number='>=100']",  # The builds without ICU.
    "libutf8proc 2.11.*",
    "lz4-c 1.10.*",
    "mimalloc 3.2.*",
    "ncurses 6.*",
    "nlohmann_json 3.12.*",
    "openssl 3.6.*",
    "pkg-config",
    "re2 2023.09.01",
    "tbb 2021.11.*",
    "tbb-devel 2021.11.*",
    "xxhash 0.8.*",
    "zstd 1.5.*",
]


@dataclass(frozen=True)
class Dependencies:
    conda: Path  # A prefix.
    pyarrow: Path
    nanobind: Path
    python_headers: Path


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "drumlin/package"


def gather() -> Dependencies:
    return Dependencies(
        conda=_conda_prefix(CONDA_PACKAGES),
        pyarrow=_mirror("pyarrow", ("include/", "libarrow.so", "libparquet.so")),
        nanobind=_mirror("nanobind", ("cmake/", "ext/", "include/", "src/", "stubgen.py")),
        python_headers=_python_headers(),
    )


def _python_headers() -> Path:
    """Debian and Fedora pack them apart from Python. Any build of the same version has its ABI."""
    own = Path(sysconfig.get_path("include"))
    if (own / "Python.h").exists():
        return own
    version = sysconfig.get_python_version()
    return _conda_prefix([f"python {version}.*"]) / f"include/python{version}"


def _conda_prefix(packages: list[str]) -> Path:
    digest = hashlib.sha256(" ".join(packages).encode()).hexdigest()[:8]
    return _make_once(f"conda-{digest}", lambda prefix: asyncio.run(_install(packages, prefix)))


def _make_once(name: str, fill: Callable[[Path], None]) -> Path:
    folder = cache_folder() / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with (folder.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".finished").exists():
            shutil.rmtree(folder, ignore_errors=True)
            fill(folder)
            (folder / ".finished").touch()
    return folder


async def _install(packages: list[str], prefix: Path) -> None:
    specs = [rattler.MatchSpec(text) for text in packages]
    solved = await rattler.solve(
        ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    records = [record for record in solved if any(spec.matches(record) for spec in specs)]
    downloads = prefix / "downloads"
    # Some libraries hold their prefix, to find terminfo or settings on the machine that runs them.
    await rattler.install(
        records, prefix, cache_dir=downloads, alternative_target_prefix="/usr", show_progress=False
    )
    for record in records:
        name = record.name.normalized
        texts = downloads / f"{name}-{record.version}-{record.build}" / "info/licenses"
        if texts.is_dir():
            shutil.copytree(texts, prefix / "licenses" / name)
    shutil.rmtree(downloads)


def _mirror(name: str, parts: tuple[str, ...]) -> Path:
    """Copies a Python package's licences, and its files that start with one of `parts`."""
    package = importlib.metadata.distribution(name)

    def fill(folder: Path) -> None:
        for file in package.files or []:
            inner = "/".join(file.parts[1:])
            if inner.startswith((*parts, "licenses/")):
                (folder / inner).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file.locate(), folder / inner)

    return _make_once(f"{name}-{package.version}", fill)
