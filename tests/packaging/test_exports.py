"""libdrumlin.so exports what the public headers declare, and nothing else."""

import json
import sys

import pytest
from installed import HEADERS, ROOT, build_folder, exported, run

from tools.lint import implicit_flags

FUNCTIONS = {"FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXDestructorDecl"}
SCOPES = {"NamespaceDecl", "CXXRecordDecl"}
# A program catches the library's exception by these.
ERROR_TYPE = {"typeinfo for drumlin::Error", "typeinfo name for drumlin::Error"}


def demangled(names):
    return set(run("c++filt", *names).splitlines())


def functions_in(node, is_public=True):
    """Each function's symbol, and whether a program that calls it needs the library to have it."""
    if node["kind"] in FUNCTIONS and "mangledName" in node:
        has_body = any(child["kind"] == "CompoundStmt" for child in node.get("inner", []))
        marks = {"isImplicit", "explicitlyDefaulted", "explicitlyDeleted", "inline", "pure"}
        yield node["mangledName"], is_public and not has_body and not marks & node.keys()
    elif node["kind"] in SCOPES:
        is_open = node.get("tagUsed") != "class"
        for child in node.get("inner", []):
            if child["kind"] == "AccessSpecDecl":
                is_open = child["access"] != "private"
            yield from functions_in(child, is_public and is_open)


@pytest.fixture(scope="module")
def declared(tmp_path_factory):
    source = tmp_path_factory.mktemp("exports") / "all.cc"
    source.write_text("".join(f'#include "{header}"\n' for header in HEADERS))
    flags = ["-std=c++20", f"-I{ROOT / 'include'}", *implicit_flags(f"{sys.prefix}/bin/g++")]
    dump = ["-fsyntax-only", "-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=drumlin"]
    text = run("clang-22", *flags, *dump, source)
    # It prints one document for each declaration that has "drumlin" in its name.
    nodes = json.loads("[" + text.replace("\n}\n{", "\n},\n{") + "]")
    return dict(function for node in nodes for function in functions_in(node))


@pytest.fixture(scope="module")
def symbols():
    return demangled(exported(build_folder() / "lib/libdrumlin.so"))


def test_all_that_is_declared_is_exported(declared, symbols):
    needed = demangled(name for name, is_needed in declared.items() if is_needed)
    assert {"drumlin::LibraryVersion()", "drumlin::Connection::~Connection()"} <= needed
    assert any(name.startswith("drumlin_") for name in needed)
    assert sorted((needed | ERROR_TYPE) - symbols) == []


def test_all_that_is_exported_is_declared(declared, symbols):
    assert sorted(symbols - demangled(declared) - ERROR_TYPE) == []
