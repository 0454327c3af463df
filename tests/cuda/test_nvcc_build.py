"""What nvcc made, and how the build copes with a bad nvcc or a bare machine."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tools import ptxas_report

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(shutil.which("drumlin") or ROOT / "build/release/bin/drumlin").parents[1]
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


def run(*command, **options):
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert result.returncode == 0, result.stdout
    return result.stdout


@pytest.fixture(scope="module")
def nvcc():
    """The build's command line."""
    command = (BUILD / "cuda" / "nvcc_command.txt").read_text().splitlines()
    if not any(command):
        assert not (os.environ.get("CI") and shutil.which("nvcc")), "CI left its nvcc unused"
        pytest.skip("this build did not use nvcc")
    return command


def test_no_hot_kernel_spills_or_has_a_stack_frame(nvcc):
    functions = ptxas_report.hot_functions(BUILD)
    assert [ptxas_report.describe(f) for f in functions if f.uses_local_memory] == []
    architectures = re.findall(r"code=(sm_\w+)", " ".join(nvcc))
    assert architectures
    for architecture in architectures:
        assert any(f.architecture == architecture and "Scan" in f.name for f in functions)


def test_the_report_shows_a_stack_frame_and_a_spill(nvcc, tmp_path):
    (tmp_path / "kernels.cc").write_text("""
        namespace drumlin::gpu::on_cuda {
        __global__ void Clean(int* p) { p[threadIdx.x] += 1; }
        __global__ void Indexed(int* p) {
          int local[64] = {};
          for (int i = 0; i < p[0]; ++i) local[p[i] & 63] += i;
          p[0] = local[p[1] & 63];
        }
        __global__ void __launch_bounds__(1024, 2) Crowded(volatile int* p) {
          int live[64];
          _Pragma("unroll") for (int i = 0; i < 64; ++i) live[i] = p[i];
          _Pragma("unroll") for (int i = 0; i < 64; ++i) p[i] = live[63 - i];
        }
        }""")
    functions = ptxas_report.parse(run(*nvcc, "-c", "kernels.cc", cwd=tmp_path))
    assert {
        (re.search("Clean|Indexed|Crowded", f.name)[0], f.uses_local_memory, f.spill_bytes > 0)
        for f in functions
        if f.is_hot
    } == {("Clean", False, False), ("Indexed", True, False), ("Crowded", True, True)}


def test_the_two_builds_share_no_symbol_of_thrust_or_of_device_code(nvcc):
    def defined(objects):
        return set(run("nm", "--defined-only", "--extern-only", "-j", *objects).split())

    on_cuda = defined((BUILD / "cuda" / "nvcc").rglob("*.o"))
    on_host = defined((BUILD / "cuda" / "CMakeFiles" / "drumlin_cuda.dir").rglob("*.o"))
    assert any("7on_cuda" in name for name in on_cuda)
    assert any("7on_host" in name for name in on_host)
    library = re.compile("6thrust|3cub|4cuda|7on_cuda|7on_host")
    assert [name for name in on_cuda & on_host if library.search(name)] == []


def test_the_program_needs_no_cuda_library(nvcc):
    assert re.findall(r"libcuda\S*|libnv\S*", run("ldd", BUILD / "bin" / "drumlin")) == []


def find_nvcc(folder, script):
    """What cmake/nvcc.cmake makes of an nvcc that is this shell script."""
    fake = folder / "nvcc"
    fake.write_text(f"#!/bin/sh\n{script}\n")
    fake.chmod(0o755)
    (folder / "find.cmake").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        set(CMAKE_CXX_COMPILER {shutil.which("g++")})
        set(CMAKE_FIND_LIBRARY_PREFIXES lib)
        set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
        include({ROOT}/cmake/nvcc.cmake)
        drumlin_find_nvcc()
        message("${{no_cuda_reason}}${{nvcc_command}}")""")
    options = [f"-DDRUMLIN_NVCC={fake}", "-DDRUMLIN_CUDA_ARCHITECTURES=90"]
    return run("cmake", *options, "-P", "find.cmake", cwd=folder).strip()


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (
            "echo 'Cuda tools, release 11.8, V11.8.89'",
            "its nvcc was 11.8, and 13 or later is needed",
        ),
        ("exit 1", "its nvcc did not run"),
    ],
)
def test_an_unusable_nvcc_is_passed_over(tmp_path, script, reason):
    assert find_nvcc(tmp_path, script) == reason


def test_an_nvcc_that_rejects_every_host_compiler_is_passed_over(nvcc, tmp_path):
    reject = "echo 'error: unsupported GNU version'; exit 1"
    script = f'case "$*" in *probe.cc*) {reject};; esac; exec {nvcc[0]} "$@"'
    assert find_nvcc(tmp_path, script) == "its nvcc did not work (error: unsupported GNU version)"


def test_cuda_builds_alone_with_the_systems_tools(nvcc):
    if not all(shutil.which(tool, path=SYSTEM_PATH) for tool in ("cmake", "c++", "make")):
        pytest.skip("the system lacks CMake, a C++ compiler or make")
    # Kept between runs, for one architecture, and unoptimized: all for speed.
    build = BUILD.parent / "cuda-alone"
    options = [f"-DDRUMLIN_NVCC={nvcc[0]}", "-DDRUMLIN_CUDA_ARCHITECTURES=80"]
    bare = {"PATH": SYSTEM_PATH, "NVCC_APPEND_FLAGS": "--Ofast-compile=max -O0"}
    run("cmake", "-S", ROOT / "cuda", "-B", build, "-DCMAKE_BUILD_TYPE=None", *options, env=bare)
    run("cmake", "--build", build, "--parallel", str(len(os.sched_getaffinity(0))), env=bare)

    program = build / "drumlin-gpu-check"
    assert re.findall(r"lib(?:cuda|tbb|fmt|hwy)\S*", run("ldd", program)) == []
    # It passes on a GPU, and is skipped without one.
    assert "0 tests failed out of 1" in run("ctest", "--test-dir", build, env=bare)
