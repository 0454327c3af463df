"""The package as a whole: what it imports, its stubs, its page and its example."""

import shutil

from api_support import ROOT, run_python

import drumlin
from drumlin import _native


def test_neither_importing_nor_querying_loads_a_data_frame_library():
    script = """
        import sys, drumlin
        print("drumlin._native" in sys.modules)
        print(drumlin.connect().sql("SELECT ?", [1]).fetchall())
        print({"pyarrow", "pandas", "polars", "duckdb", "numpy"} & sys.modules.keys())
    """
    assert run_python(script) == "False\n[(1,)]\nset()\n"


def test_without_the_compiled_module_connect_says_how_to_build_it(tmp_path):
    unbuilt = shutil.ignore_patterns("*.so")
    shutil.copytree(ROOT / "python/drumlin", tmp_path / "drumlin", ignore=unbuilt)
    script = """
        import drumlin.workload
        try:
            drumlin.connect()
        except ImportError as error:
            print(error)
    """
    assert "run `./dev build`" in run_python(script, PYTHONPATH=str(tmp_path))


def test_the_package_and_the_library_have_one_version():
    assert drumlin.__version__ == _native.library_version()


def test_the_stubs_match_the_module(tmp_path):
    # Apart from the package, whose annotations would have mypy read pandas and Polars.
    (tmp_path / "drumlin").mkdir()
    (tmp_path / "drumlin/__init__.pyi").touch()
    shutil.copy(ROOT / "python/drumlin/_native.pyi", tmp_path / "drumlin")
    script = """
        import ast, re, sys
        from drumlin import _native
        from mypy import stubtest

        def letter(unnamed):
            return "abcdefgh"[int(unnamed[1] or 0)] + ":"

        # stubtest cannot see into nanobind's functions, so each gives way to a plain look-alike.
        for owner in [_native, *(c for c in vars(_native).values() if isinstance(c, type))]:
            for name, function in list(vars(owner).items()):
                for signature, *_ in getattr(function, "__nb_signature__", ()):
                    # One without a name is positional only, and a single letter matches any name.
                    signature = re.sub(r"(?<=[( ])arg(\\d?):", letter, signature)
                    tree = ast.parse(f"from __future__ import annotations\\n{signature}: ...")
                    given = tree.body[1].args
                    if any(len(argument.arg) == 1 for argument in given.args):
                        given.posonlyargs, given.args = given.posonlyargs + given.args, []
                    made = {"__name__": _native.__name__}
                    exec(compile(tree, name, "exec"), made)
                    setattr(owner, name, made[name])
        sys.exit(stubtest.test_stubs(stubtest.parse_options(["drumlin._native"])))
    """
    assert "Success" in run_python(script, cwd=tmp_path, MYPYPATH=str(tmp_path))


def test_the_example_runs(tmp_path):
    printed = run_python((ROOT / "examples/example.py").read_text(encoding="utf-8"), cwd=tmp_path)
    assert "scanned 1 of 10 partitions" in printed
