"""A prefix, moved from where it was installed or packed, serves C, C++ and Python programs."""

import os
import re
import shlex
import shutil
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from installed import EXAMPLES, HEADERS, HISTORY, ROOT, build_folder, exported, in_dist, run

VERSION = re.search(r"drumlin VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so|ld-linux|linux-vdso")
C_PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(only_c LANGUAGES C)
find_package(drumlin ${wanted} REQUIRED)
add_executable(example example.c)
target_link_libraries(example PRIVATE drumlin::drumlin)
"""
CATCHER = """
#include <drumlin/database.h>
#include <drumlin/error.h>
int main() {
  try {
    drumlin::Database::Temporary().Connect().Execute("SELEC");
  } catch (const drumlin::Error& error) {
    return error.kind() == drumlin::ErrorKind::kSyntax ? 0 : 1;
  }
  return 1;
}
"""


@dataclass
class Prefix:
    path: Path
    compilers: Path  # The folder with the gcc and g++ that built it.

    def run(self, *words, cwd=None, status=0, **variables):
        """With no variable that leads to the development environment's libraries."""
        tools = {"CC": self.compilers / "gcc", "CXX": self.compilers / "g++"}
        variables |= {"PATH": f"{self.compilers}:{os.defpath}"} | tools
        return run(*words, env=variables, cwd=cwd, status=status)

    def configure(self, source, folder, *flags, status=0):
        generator = ["-GNinja", f"-DCMAKE_MAKE_PROGRAM={shutil.which('ninja')}"]
        places = ["-S", source, "-B", folder, f"-DCMAKE_PREFIX_PATH={self.path}"]
        return self.run(shutil.which("cmake"), *generator, *places, *flags, status=status)

    def compile(self, source, folder):
        """Through pkg-config."""
        libraries = next(self.path.glob("lib*/libdrumlin.so")).parent
        question = [shutil.which("pkg-config"), "--cflags", "--libs", f"drumlin = {VERSION}"]
        flags = shlex.split(self.run(*question, PKG_CONFIG_PATH=libraries / "pkgconfig"))
        compiler = ["gcc", "-std=c99"] if source.suffix == ".c" else ["g++", "-std=c++20"]
        self.run(*compiler, source, *flags, f"-Wl,-rpath,{libraries}", "-o", folder / "program")
        return folder / "program"


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", build_folder(), "--prefix", folder / "first")
    return Prefix((folder / "first").rename(folder / "moved"), Path(sys.prefix, "bin"))


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    with tarfile.open(in_dist("*-linux-*.tar.gz")) as packed:
        packed.extractall(folder, filter="data")
    (top,) = folder.iterdir()
    return Prefix(top.rename(folder / "moved"), Path(shutil.which("g++", path=os.defpath)).parent)


@pytest.fixture(params=["installation", pytest.param("archive", marks=pytest.mark.dist)])
def prefix(request):
    return request.getfixturevalue(request.param)


def libraries_loaded(prefix):
    lines = prefix.run("ldd", prefix.path / "bin/drumlin").splitlines()
    return {line.split()[0]: Path(line.split()[-2]).resolve() for line in lines}


def test_the_command_runs_on_the_library_beside_it(prefix, tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1,x\n41,y\n")
    program = prefix.path / "bin/drumlin"
    prefix.run(program, "load", "db", "t", "t.csv", cwd=tmp_path)
    prefix.run(program, "export", "db", "t", "t.parquet", cwd=tmp_path)
    prefix.run(program, "load", "db", "t", "t.parquet", cwd=tmp_path)
    query = "SELECT SUM(a) AS n, MD5(MIN(b)) AS h FROM t WHERE REGEXP_LIKE(b, '[xy]')"
    text = prefix.run(program, "sql", "db", query, "--format", "csv", cwd=tmp_path)
    assert text == "n,h\n84,9dd4e461268c8034f5c8564e155c67a6\n"
    (own,) = (path for name, path in libraries_loaded(prefix).items() if "drumlin.so" in name)
    assert own.is_relative_to(prefix.path)


def test_it_has_the_public_headers_and_no_others(prefix):
    found = sorted(path for path in (prefix.path / "include").rglob("*") if path.is_file())
    assert found == [prefix.path / header.relative_to(ROOT) for header in HEADERS]


def test_the_examples_build_with_find_package(prefix, tmp_path):
    prefix.configure(EXAMPLES, tmp_path)
    prefix.run(shutil.which("ninja"), cwd=tmp_path)
    for name in ("example_c", "example_cpp"):
        assert prefix.run(tmp_path / name, cwd=tmp_path)


@pytest.mark.parametrize("name", ["example.c", "example.cc"])
def test_an_example_builds_with_pkg_config(prefix, tmp_path, name):
    assert prefix.run(prefix.compile(EXAMPLES / name, tmp_path), cwd=tmp_path)


def test_a_c_project_finds_its_version_and_no_other(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(C_PROJECT)
    shutil.copy(EXAMPLES / "example.c", tmp_path)
    build = tmp_path / "build"
    assert f"version: {VERSION}" in prefix.configure(tmp_path, build, "-Dwanted=99", status=1)
    prefix.configure(tmp_path, build, f"-Dwanted={VERSION}")
    prefix.run(shutil.which("ninja"), cwd=build)
    assert prefix.run(build / "example", cwd=tmp_path)


def test_a_program_catches_the_librarys_error(prefix, tmp_path):
    (tmp_path / "catch.cc").write_text(CATCHER)
    prefix.run(prefix.compile(tmp_path / "catch.cc", tmp_path))


def test_the_python_example_runs_on_the_installed_package(installation, tmp_path):
    (site,) = installation.path.glob("lib/python3*/site-packages")
    assert (site / "drumlin/_native.pyi").exists()
    assert installation.run(sys.executable, EXAMPLES / "example.py", cwd=tmp_path, PYTHONPATH=site)
    script = "import drumlin; drumlin.connect(); print(open('/proc/self/maps').read())"
    mapped = installation.run(sys.executable, "-c", script, cwd=tmp_path, PYTHONPATH=site)
    assert str(ROOT) not in mapped
    assert re.search(f"{re.escape(str(installation.path))}/lib.*/libdrumlin.so", mapped)


def test_the_command_finds_the_package_of_its_prefix(installation, tmp_path):
    (tmp_path / "history.csv").write_text(HISTORY)
    program = installation.path / "bin/drumlin"
    installation.run(program, "sql", "db", "CREATE TABLE t (a INTEGER)", cwd=tmp_path)
    assert "= 7" in installation.run(program, "workload", "db", "t", "history.csv", cwd=tmp_path)


@pytest.mark.dist
def test_the_archive_needs_only_the_c_and_cxx_runtimes(archive):
    loaded = libraries_loaded(archive)
    outside = [name for name, path in loaded.items() if not path.is_relative_to(archive.path)]
    assert [name for name in outside if not SYSTEM_LIBRARY.search(name)] == []
    assert (archive.path / "share/licenses/drumlin/arrow/NOTICE.txt").exists()


@pytest.mark.dist
def test_the_archive_shares_no_symbol_with_a_hosts_libraries(archive):
    """The development environment has other builds of all of them."""
    ours = set().union(*map(exported, (archive.path / "lib/drumlin").iterdir()))
    for name in ["arrow", "crypto", "fmt", "hwy", "mimalloc", "re2", "sqlite3", "tbb", "zstd"]:
        theirs = exported(Path(sys.prefix, f"lib/lib{name}.so"))
        strong = {symbol for symbol, kind in theirs.items() if kind in "TDBR"}
        assert {f"_drumlin_{symbol}" for symbol in strong} & ours
        assert strong & ours == set()
