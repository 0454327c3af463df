"""The build back end: scikit-build-core, with dependencies fetched before and grafted after.

If $DRUMLIN_ARCHIVE_FOLDER is set, the same build's archive for C and C++ is written there.
"""

import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_wheel,
)

from dependencies import Dependencies, gather
from graft import graft

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

Settings = dict[str, str | list[str]]
BUILD_FOLDER = "build/package"


def build_wheel(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    if sys.platform != "linux":
        raise SystemExit("error: Drumlin builds only on Linux")
    settings = dict(config_settings or {})
    dependencies = gather()
    settings |= {f"cmake.define.{name}": str(path) for name, path in _paths(dependencies).items()}
    settings["build-dir"] = BUILD_FOLDER
    os.environ["PKG_CONFIG_PATH"] = str(dependencies.conda / "lib/pkgconfig")
    # For ccache, neither pip's folder nor the locale that Python sets makes an object differ.
    os.environ |= {"CCACHE_BASEDIR": str(Path.cwd()), "CCACHE_SLOPPINESS": "locale"}

    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        name: str = build.build_wheel(temporary, settings, metadata_directory)
        release = "-".join(name.split("-")[:2])
        _wheel_tool("unpack", scratch / name, scratch)
        wheel = scratch / release
        graft(wheel / "drumlin", [dependencies.conda / "lib"], outside=[wheel / "pyarrow"])
        _copy_licenses(dependencies, wheel / f"{release}.dist-info/licenses")
        _wheel_tool("pack", wheel, Path(wheel_directory))
        if archive_folder := os.environ.get("DRUMLIN_ARCHIVE_FOLDER"):
            prefix = scratch / f"{release}-linux-{platform.machine()}"
            _write_archive(dependencies, prefix, Path(archive_folder))
    return name


def _paths(dependencies: Dependencies) -> dict[str, Path]:
    """CMake variables."""
    return {
        "CMAKE_PREFIX_PATH": dependencies.conda,
        "DRUMLIN_PYARROW": dependencies.pyarrow,
        "DRUMLIN_PYTHON_OUTPUT": Path(BUILD_FOLDER, "python").absolute(),
        "PKG_CONFIG_EXECUTABLE": dependencies.conda / "bin/pkg-config.bin",
        "Python_INCLUDE_DIR": dependencies.python_headers,
        "nanobind_DIR": dependencies.nanobind / "cmake",
    }


def _wheel_tool(action: str, source: Path, folder: Path) -> None:
    subprocess.run([sys.executable, "-m", "wheel", action, "-d", folder, source], check=True)


def _copy_licenses(dependencies: Dependencies, folder: Path) -> None:
    shutil.copytree(dependencies.conda / "licenses", folder, dirs_exist_ok=True)
    shutil.rmtree(folder / "pkg-config")
    shutil.copytree(dependencies.pyarrow / "licenses", folder / "arrow")
    shutil.copytree(dependencies.nanobind / "licenses", folder / "nanobind")
    shutil.copyfile(Path(__file__).with_name("THIRD_PARTY.md"), folder / "THIRD_PARTY.md")


def _write_archive(dependencies: Dependencies, prefix: Path, folder: Path) -> None:
    for component in ("runtime", "development"):
        install = ["cmake", "--install", BUILD_FOLDER, "--prefix", str(prefix)]
        subprocess.run([*install, "--component", component], check=True)
    graft(prefix, [dependencies.conda / "lib", dependencies.pyarrow])
    _copy_licenses(dependencies, prefix / "share/licenses/drumlin")

    def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        return member

    with tarfile.open(folder / f"{prefix.name}.tar.gz", "w:gz", compresslevel=6) as archive:
        archive.add(prefix, prefix.name, filter=without_owner)
