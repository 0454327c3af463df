"""The set-up of ./dev on machines that lack something. Every installer here is a stand-in."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BASIC_TOOLS = ["cp", "df", "flock", "mkdir", "rm", "sed", "touch", "uname"]
# Makes the prefix, its fifth argument, with a Python that has nothing to install.
MICROMAMBA = """
echo "$1" >> "$HOME/calls"
mkdir -p "$5/bin" "$5/lib/python3.12/site-packages"
cp "$HOME/python" "$5/bin/python"
"""
PYTHON = 'if [ "$1" = -I ]; then echo "${0%/bin/python}/lib/python3.12/site-packages"; fi'


class Machine:
    def __init__(self, home):
        self.home = home
        self.bin = home / "bin"
        self.bin.mkdir()
        for name in BASIC_TOOLS:
            (self.bin / name).symlink_to(shutil.which(name))
        self.program("df", "echo heading; echo disk 9 9 90000000 1% /")
        self.program("../python", PYTHON)

    def program(self, name, script):
        path = self.bin / name
        path.unlink(missing_ok=True)
        if script is not None:
            path.write_text(f"#!/bin/sh\n{script}\n")
            path.chmod(0o755)

    def set_up(self, status=0, **variables):
        script = 'set -euo pipefail; source "$root/tools/environment.sh"; ensure_environment'
        done = subprocess.run(
            [shutil.which("bash"), "-c", script],
            env={"PATH": self.bin, "HOME": self.home, "root": ROOT} | variables,
            cwd=self.home,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stdout) == (status, ""), done.stderr
        return done.stderr

    def calls(self):
        return (self.home / "calls").read_text().split()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize(
    ("program", "script", "message"),
    [
        ("uname", "echo Darwin", "needs Linux, and this is Darwin"),
        ("uname", '[ "$1" = -s ] && echo Linux || echo riscv64', "this is riscv64"),
        ("ldd", "echo musl libc >&2; exit 1", "needs glibc"),
        ("flock", None, "util-linux"),
        ("df", "echo heading; echo disk 9 9 1000000 1% /", "which has 1024 MB free"),
        ("python3", None, "needs Python 3 or a conda tool"),
        ("python3", "exit 1", "has neither pip nor a venv"),
        ("python3", 'case "$*" in *--version) echo Python 3.5;; *) exit 1;; esac', "Python 3.5"),
    ],
)
def test_what_is_missing_is_named(machine, program, script, message):
    machine.program(program, script)
    said = machine.set_up(status=1)
    assert message in said
    assert "not found" not in said


def test_a_cache_that_cannot_serve_is_named(machine):
    for folder, cause in [("my cache", "has a space"), ("python/cache", "cannot write")]:
        said = machine.set_up(status=1, XDG_CACHE_HOME=machine.home / folder)
        assert cause in said
        assert "Set XDG_CACHE_HOME" in said


def test_a_failed_set_up_starts_over_and_a_finished_one_is_kept(machine):
    machine.program("micromamba", MICROMAMBA + "exit 1")
    assert "The next run tries again" in machine.set_up(status=1)
    machine.program("micromamba", MICROMAMBA)
    machine.set_up()
    assert machine.set_up() == ""
    assert machine.calls() == ["create", "create"]


def test_a_relative_cache_is_ignored(machine):
    machine.program("micromamba", MICROMAMBA)
    assert f"in {machine.home}/.cache/drumlin/env" in machine.set_up(XDG_CACHE_HOME="cache")
