import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def bench_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("bench")


@pytest.fixture(scope="session")
def bench(bench_folder):
    """Runs `./dev bench` on tiny tables."""

    def run(*flags):
        small = ["--scale=0.01", "--runs=1", "--no-kernels", f"--data={bench_folder}"]
        return subprocess.run(
            [sys.executable, "-m", "bench", *small, *flags],
            cwd=ROOT,
            env=os.environ | {"XDG_CACHE_HOME": str(bench_folder)},
            capture_output=True,
            text=True,
        )

    return run
