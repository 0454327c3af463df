"""Fills dist/ with a wheel, the source, and an archive for C and C++. Run by ./dev package."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist"
TOOLS = ["auditwheel>=6.4", "build", "patchelf", "pip"]


def outside_environment(tools: Path) -> dict[str, str]:
    """The variables without the conda environment, whose compiler needs its own libstdc++."""
    own = Path(sys.prefix, "bin")
    folders = [folder for folder in os.get_exec_path() if Path(folder) != own]
    variables = os.environ | {"PATH": os.pathsep.join([str(tools / "bin"), *folders])}
    variables.setdefault("CMAKE_CXX_COMPILER_LAUNCHER", str(own / "ccache"))
    variables.pop("PYTHONPATH", None)
    return variables


def fill_dist(python: str, scratch: Path) -> None:
    tools, built = scratch / "tools", scratch / "built"
    variables = outside_environment(tools) | {"DRUMLIN_ARCHIVE_FOLDER": str(built)}

    def run(*words: str | Path) -> None:
        subprocess.run(words, env=variables, cwd=scratch, check=True)

    # Debian's Python may be unable to put pip in a venv.
    run(python, "-m", "venv", "--without-pip", tools)
    run(sys.executable, "-m", "pip", "--python", tools, "install", "--quiet", *TOOLS)
    run("pyproject-build", "--sdist", "--wheel", "--outdir", built, ROOT)

    shutil.rmtree(DIST, ignore_errors=True)
    # With nothing left to graft, this only names the oldest Linux that the wheel can run on.
    excluded = ["--exclude", "libarrow.so.*", "--exclude", "libparquet.so.*"]
    run("auditwheel", "repair", *excluded, "--wheel-dir", DIST, *built.glob("*.whl"))
    for archive in built.glob("*.tar.gz"):
        shutil.move(archive, DIST)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev package", description=__doc__)
    parser.add_argument(
        "--python",
        default=shutil.which("python3", path=os.defpath) or sys.executable,
        help="the Python that the wheel is for (default: %(default)s)",
    )
    parser.add_argument("--no-check", action="store_true", help="do not try the packages")
    arguments = parser.parse_args()
    python = shutil.which(arguments.python)
    if python is None:
        parser.error(f"{arguments.python} is not a program")
    python = str(Path(python).absolute())
    try:
        with tempfile.TemporaryDirectory() as scratch:
            fill_dist(python, Path(scratch))
        if not arguments.no_check:
            check = [sys.executable, "-m", "pytest", "-m", "dist", "tests/packaging"]
            variables = os.environ | {"DRUMLIN_TEST_PYTHON": python}
            subprocess.run(check, env=variables, cwd=ROOT, check=True)
    except subprocess.CalledProcessError as error:
        print(f"error: this failed: {' '.join(map(str, error.cmd))}", file=sys.stderr)
        return 1
    for file in sorted(DIST.iterdir()):
        print(f"{file.stat().st_size / 1e6:6.1f} MB  {file.relative_to(ROOT)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
