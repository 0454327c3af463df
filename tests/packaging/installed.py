"""What the tests of an installed Drumlin share."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
HEADERS = sorted((ROOT / "include/drumlin").glob("*.h"))
HISTORY = "START_TIME,QUERY_TEXT\n2026-03-18 10:00:00,SELECT 1 FROM t WHERE a = 7\n"


def build_folder():
    return Path(shutil.which("drumlin")).resolve().parent.parent


def in_dist(pattern):
    found = list((ROOT / "dist").glob(pattern))
    assert len(found) == 1, f"run ./dev package: dist/{pattern} is {found}"
    return found[0]


def run(*words, env=None, cwd=None, status=0):
    """What it printed: to standard output if it should succeed, and else to standard error."""
    words = list(map(os.fspath, words))
    done = subprocess.run(
        words, env=env, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == status, f"{words}\n{done.stdout}{done.stderr}"
    return done.stderr if status else done.stdout


def exported(binary):
    """Its mangled symbols, each with nm's letter for its kind."""
    lines = run("nm", "--dynamic", "--defined-only", "--portability", binary).splitlines()
    return {name.partition("@")[0]: kind for name, kind, *_ in map(str.split, lines)}
