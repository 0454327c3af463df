"""Measures how fast some threads can read memory, with the kernel suite's plain read."""

import json
import os
import re
import statistics
import subprocess
from pathlib import Path

# Each outlasts the gap between the readers' starts, so that the middle one is shared by all.
REPETITIONS = 3


def memory_bytes_per_second(threads: int) -> float:
    """One reader for each thread, all at once, and each with memory of its own."""
    command = [
        "kernel_bench",
        "--benchmark_filter=^memory/read",
        f"--benchmark_repetitions={REPETITIONS}",
        "--benchmark_format=json",
    ]
    readers = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(threads)]
    outputs = [reader.communicate()[0] for reader in readers]
    total = 0.0
    for reader, output in zip(readers, outputs, strict=True):
        if reader.returncode != 0:
            raise subprocess.CalledProcessError(reader.returncode, command[0])
        runs = [run for run in json.loads(output)["benchmarks"] if run["run_type"] == "iteration"]
        total += statistics.median(float(run["label"].split()[0]) * 1e9 for run in runs)
    return total


def cpu_cache_bytes() -> int:
    """Of the largest level."""
    folder = Path(f"/sys/devices/system/cpu/cpu{min(os.sched_getaffinity(0))}/cache")
    sizes = (re.sub(r"K\s*", "", file.read_text()) for file in folder.glob("index*/size"))
    return 1024 * max(map(int, sizes), default=0)
