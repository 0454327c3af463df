"""Results are reused from one process to the next, by the same build alone."""

import json
import os
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

SUM = "SELECT SUM(i) FROM t WHERE i % 2 = 1"


def ask(drumlin, sql=SUM):
    result = drumlin.json("sql", sql)
    return result["rows"], result["profile"]["result_reused"]


def test_a_later_process_reuses_a_result_and_says_so(drumlin):
    drumlin.numbers(100)
    assert ask(drumlin) == ([[2500]], False)
    assert ask(drumlin) == ([[2500]], True)
    text = drumlin.run("sql", SUM, "--profile").stdout
    assert "Result reused" in text
    assert "Scan of" not in text
    assert ask(drumlin, f"ALTER SESSION SET USE_CACHED_RESULT = FALSE; {SUM}") == ([[2500]], False)


def test_another_build_runs_the_query_itself(drumlin):
    drumlin.numbers(100)
    ask(drumlin)
    program = Path(shutil.which("drumlin"))
    image = bytearray((program.parent.parent / "lib" / "libdrumlin.so").read_bytes())
    # The ELF note of a 20-byte build id.
    note = struct.pack("<III4s", 4, 20, 3, b"GNU")
    image[image.index(note) + len(note)] ^= 1
    other = drumlin.folder / "other.so"
    other.write_bytes(image)
    command = [program, "sql", drumlin.db, SUM, "--format", "json"]
    environment = os.environ | {"LD_PRELOAD": str(other)}
    results = [json.loads(subprocess.check_output(command, env=environment)) for _ in range(2)]
    assert [result["profile"]["result_reused"] for result in results] == [False, True]


def test_maintain_removes_expired_results(drumlin):
    drumlin.numbers(1000)
    ask(drumlin, "SELECT i FROM t")
    (entry,) = (drumlin.db / "results").glob("*.result")
    assert drumlin.json("maintain")["cached_results_deleted"] == 0
    os.utime(entry, (0, entry.stat().st_mtime - 86_400))
    assert "Removed 1 expired result" in drumlin.run("maintain").stdout
    assert not entry.exists()


@pytest.mark.skipif(os.geteuid() == 0, reason="root can write to any folder")
def test_a_read_only_cache_serves_what_it_has_and_fails_nothing(drumlin):
    drumlin.numbers(100)
    ask(drumlin)
    for file in (drumlin.db / "results").iterdir():
        file.chmod(0o444)
    (drumlin.db / "results").chmod(0o555)
    try:
        assert ask(drumlin) == ([[2500]], True)
        for _ in range(2):
            assert ask(drumlin, "SELECT MAX(i) FROM t") == ([[99]], False)
    finally:
        (drumlin.db / "results").chmod(0o755)


def test_the_advisor_counts_reused_queries(drumlin):
    drumlin.numbers(1000, "--partition-rows", 100)
    for _ in range(3):
        ask(drumlin, "SELECT i FROM t WHERE i = 5")
    assert drumlin.json("advise", "t")["queries"] == 3
