"""The demo, at a small size."""

import json
import re
import subprocess
import sys
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[2] / "tools"


def test_the_demo_applies_the_advised_key_and_scans_less(tmp_path):
    folder = tmp_path / "a demo"
    shown = subprocess.check_output([TOOLS / "demo.sh", folder, "40000"], text=True, timeout=300)
    assert re.findall(r"^(\d)\. ", shown, re.MULTILINE) == list("12345")
    key = re.search(r"^Cluster events by (.+)$", shown, re.MULTILINE)[1]
    assert f'"ALTER TABLE events CLUSTER BY ({key})"' in shown
    before, after = re.search(r"whole workload +120 +([\d.]+) +([\d.]+)", shown).groups()
    assert float(after) < float(before) / 3
    assert f"{folder}/advice.html\n" in shown
    assert "<h1" in (folder / "advice.html").read_text(encoding="utf-8")


def test_the_demo_fails_if_an_answer_changes(tmp_path):
    for name, count in [("before", 1), ("after", 2)]:
        (tmp_path / name).write_text(json.dumps([{"rows": [[count]]}]))
    command = [sys.executable, TOOLS / "demo_queries.py", "compare", "before", "after"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "The answers differ after reclustering.\n")


def test_the_demo_spares_a_database_that_it_did_not_make(tmp_path):
    (tmp_path / "shop").mkdir()
    done = subprocess.run([TOOLS / "demo.sh", tmp_path], capture_output=True, text=True)
    assert done.returncode == 1
    assert "shop is not from an earlier demo" in done.stderr
    assert (tmp_path / "shop").exists()
