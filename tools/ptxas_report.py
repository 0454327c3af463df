"""Prints what ptxas said of each hot kernel of a build, and fails if one uses local memory."""

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# In mangled names: the namespace of nvcc's build, and the project's outermost one.
DEVICE_CODE = "7drumlin3gpu7on_cuda"
OWN_FUNCTION = re.compile(r"_ZZ?N[KRO]*7drumlin")
SECTION = re.compile(
    r"Compiling entry function '\S+' for '(?P<architecture>\w+)'"
    r"|Function properties for (?P<name>\S+)\s+(?P<stack>\d+) bytes stack frame, "
    r"(?P<stores>\d+) bytes spill stores, (?P<loads>\d+) bytes spill loads"
    r"(?:\s+ptxas info\s*: Used (?P<registers>\d+) registers(?P<rest>.*))?"
)


@dataclass(frozen=True)
class Function:
    name: str
    architecture: str
    registers: int
    stack_bytes: int  # With what it calls.
    spill_bytes: int

    @property
    def is_hot(self) -> bool:
        """The project's own code, as against Thrust's sorts and reductions of the results."""
        is_loop = "for_each" in self.name and DEVICE_CODE in self.name
        return is_loop or OWN_FUNCTION.match(self.name) is not None

    @property
    def uses_local_memory(self) -> bool:
        return self.stack_bytes > 0 or self.spill_bytes > 0


def parse(report: str) -> list[Function]:
    functions = []
    architecture = ""
    for match in SECTION.finditer(report):
        if match["architecture"]:
            architecture = match["architecture"]
            continue
        stacks = [match["stack"], *re.findall(r"(\d+) bytes cumulative stack", match["rest"] or "")]
        spills = int(match["stores"]) + int(match["loads"])
        registers = int(match["registers"] or 0)
        functions.append(
            Function(match["name"], architecture, registers, max(map(int, stacks)), spills)
        )
    if len(functions) != report.count("Function properties for"):
        raise ValueError("ptxas's report has a form that this script cannot read")
    return functions


def hot_functions(build: Path) -> list[Function]:
    """Of the sources that still exist, since a build leaves the reports of others behind."""
    sources = Path(__file__).resolve().parent.parent / "cuda"
    folder = build / "cuda" / "nvcc" if (build / "cuda").is_dir() else build / "nvcc"
    return [
        function
        for report in sorted(folder.rglob("*.ptxas"))
        if (sources / report.relative_to(folder).with_suffix("")).exists()
        for function in parse(report.read_text())
        if function.is_hot
    ]


def describe(function: Function) -> str:
    name = subprocess.check_output(["c++filt", "-p", function.name], text=True).strip()
    _, found, functor = name.replace("(anonymous namespace)::", "").partition("gpu::on_cuda::")
    functor = functor.partition(", thrust::")[0]
    short = re.sub(r"drumlin::gpu::(on_cuda::)?", "", functor).rstrip("> ") if found else name
    short += ">" * (short.count("<") - short.count(">"))
    return (
        f"{function.architecture} {function.registers:3} registers, {function.stack_bytes} stack "
        f"bytes, {function.spill_bytes} spilled: {short}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, nargs="?", default=Path("build/release"))
    build = parser.parse_args().build
    functions = hot_functions(build)
    if not functions:
        parser.error(f"nvcc has built no kernel in {build}")
    print("\n".join(map(describe, functions)))
    return any(function.uses_local_memory for function in functions)


if __name__ == "__main__":
    sys.exit(main())
