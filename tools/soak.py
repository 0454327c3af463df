"""Runs the fault tests at full size, the tests under the sanitizers, and the fuzzers."""

import argparse
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
JOBS = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
# Each target's longest input. Longer ones are slower, and reach no more code.
FUZZ_TARGETS = {"sql": 1_000, "query": 400, "partition": 20_000, "chunk": 20_000}
WITH_S3 = [sys.executable, "tools/s3_server.py"]

Command = list[str]


@dataclass(frozen=True)
class Part:
    does: str
    commands: Callable[[argparse.Namespace], Iterator[Command]]


def release_tests(*files: str) -> Callable[[argparse.Namespace], Iterator[Command]]:
    """Python files under tests/, and GoogleTest programs."""

    def commands(_: argparse.Namespace) -> Iterator[Command]:
        yield ["ninja", "--quiet", "-C", "build/release", "-j", JOBS]
        if python := [f"tests/{file}" for file in files if file.endswith(".py")]:
            yield ["pytest", "--quiet", *python]
        yield from ([file, "--gtest_brief=1"] for file in files if not file.endswith(".py"))

    return commands


def sanitized_build(preset: str, target: str) -> Iterator[Command]:
    if not (BUILD / preset / "build.ninja").exists():
        compiler = next(Path(sys.prefix, "bin").glob("clang++-*"))
        yield [
            *("cmake", "--preset", preset, "--fresh", "--log-level=WARNING"),
            f"-DCMAKE_PREFIX_PATH={sys.prefix}",
            f"-DCMAKE_C_COMPILER={compiler.with_name(compiler.name.replace('++', ''))}",
            f"-DCMAKE_CXX_COMPILER={compiler}",
            "-DCMAKE_LINKER_TYPE=MOLD",
        ]
    yield ["ninja", "-C", f"build/{preset}", "-j", JOBS, target]


def sanitized_tests(preset: str) -> Callable[[argparse.Namespace], Iterator[Command]]:
    def commands(_: argparse.Namespace) -> Iterator[Command]:
        yield from sanitized_build(preset, "all")
        ctest = ["ctest", "--preset", preset, "--parallel", JOBS, "--no-tests=error"]
        yield ["env", "-u", "DRUMLIN_SOAK", *WITH_S3, *ctest]

    return commands


def fuzzers(arguments: argparse.Namespace) -> Iterator[Command]:
    yield from sanitized_build("asan", "fuzzer")
    for target, most_bytes in FUZZ_TARGETS.items():
        corpus = f"build/fuzz/{target}"
        (ROOT / corpus).mkdir(parents=True, exist_ok=True)
        yield [
            *("build/asan/bin/fuzzer", f"--target={target}", f"-seed={arguments.seed}"),
            *(f"-max_total_time={arguments.fuzz_seconds}", f"-max_len={most_bytes}"),
            # Leaks are still sought once, at the end.
            *("-detect_leaks=0", "-timeout=60", "-verbosity=0", "-print_final_stats=1"),
            *(f"-artifact_prefix={corpus}-", corpus),
        ]


PARTS = {
    "kills": Part(
        "kill writers at every I/O step, and at random moments",
        release_tests("faults/test_kills.py", "faults/test_random_kills.py"),
    ),
    "power": Part("drop or tear what was not synced", release_tests("faults/test_power_loss.py")),
    "failures": Part(
        "fail each write, sync, rename and allocation; fill the disk",
        release_tests("faults/test_failed_io.py", "faults/test_failed_allocations.py"),
    ),
    "damage": Part(
        "flip, cut, swap or remove each file", release_tests("faults/test_damaged_files.py")
    ),
    "races": Part(
        "race readers, writers, reclustering and maintenance",
        release_tests("faults/test_races.py", "history_test"),
    ),
    "queries": Part("ask a million random queries", release_tests("faults/test_edge_queries.py")),
    "mutants": Part(
        "plant faults in pruning, which the random queries must notice",
        release_tests("faults/test_planted_pruning_faults.py"),
    ),
    "files": Part(
        "load files in mixed spellings, and go to the limits",
        release_tests(
            "io/test_saved_csv.py",
            "io/test_folders.py",
            "cli/test_saved_text.py",
            "python/test_limits.py",
        ),
    ),
    "asan": Part("run the C++ tests under ASan and UBSan", sanitized_tests("asan")),
    "tsan": Part("run the C++ tests under TSan", sanitized_tests("tsan")),
    "fuzz": Part("fuzz the parser, queries, partition files and chunks with libFuzzer", fuzzers),
}


def parse_arguments(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev soak",
        description=__doc__,
        epilog="parts:\n"
        + "".join(f"  {name:10}{part.does}\n" for name, part in PARTS.items())
        + "\nexample:\n  ./dev soak kills power --seed 7",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="by default all, which take hours")
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="default: 1")
    parser.add_argument(
        "--fuzz-seconds", type=int, default=600, metavar="N", help="for each target; default: 600"
    )
    arguments = parser.parse_args(words)
    if unknown := [name for name in arguments.parts if name not in PARTS]:
        parser.error(f"there is no part {unknown[0]}; the parts are {', '.join(PARTS)}")
    if arguments.fuzz_seconds < 1:
        parser.error("--fuzz-seconds must be at least 1")
    return arguments


def passes(part: Part, arguments: argparse.Namespace) -> bool:
    environment = os.environ | {"DRUMLIN_SOAK": "1", "DRUMLIN_SEED": str(arguments.seed)}
    for command in part.commands(arguments):
        print(f"$ {shlex.join(command)}", flush=True)
        if subprocess.run(command, cwd=ROOT, env=environment).returncode != 0:
            return False
    return True


def main(words: list[str]) -> int:
    arguments = parse_arguments(words)
    outcomes = []
    for name in arguments.parts or PARTS:
        start = time.monotonic()
        outcomes.append((name, passes(PARTS[name], arguments), time.monotonic() - start))
    print(f"\nSeed {arguments.seed}:")
    for name, passed, seconds in outcomes:
        print(f"  {name:10}{'passed' if passed else 'FAILED'} in {seconds:,.0f} s")
    return 0 if all(passed for _, passed, _ in outcomes) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
