"""Wrong edits of the pruning code, and a scratch copy of the library that has them.

Each edit is built into the copy behind a test of DRUMLIN_MUTANT, so one build serves all. The
source tree and the build folder are only read.
"""

import json
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
SWITCH = """#include <cstdlib>
static bool IsMutant(int number) {
  static const int chosen = std::atoi(std::getenv("DRUMLIN_MUTANT"));
  return number == chosen;
}
"""
NO_MUTANT = -1


@dataclass(frozen=True)
class Mutant:
    name: str
    file: str
    # A piece of the file that occurs once, with an expression marked in it as «this».
    place: str
    wrong: str

    @property
    def source(self):
        return self.place.replace("«", "").replace("»", "")

    def switched(self, number):
        return self.place.replace("«", f"(IsMutant({number}) ? ({self.wrong}) : (").replace(
            "»", "))"
        )


EDITS = {
    "planner/pruning.cc": [
        ("null_rows_pass", "«truth.can_be_false | truth.can_be_null»", "truth.can_be_false"),
    ],
    "planner/pruning/bounds.cc": [
        ("nan_is_unordered", "«!std::isnan(a) && std::isnan(b)»", "false"),
        (
            "touching_is_less",
            "«KnownLess(a.max, a.type, b.min, b.type)»",
            "(a.max.known & b.min.known) - KnownLess(b.min, b.type, a.max, a.type)",
        ),
        ("unknown_is_not_less", "«zones - (a.min.known & b.max.known)»", "Mask{}"),
        ("right_is_never_null", "«left.can_be_null | right.can_be_null»", "left.can_be_null"),
        (
            "list_skips_the_minimum",
            "«Precedes(item.As<T>(), min[zone])»",
            "!Precedes(min[zone], item.As<T>())",
        ),
        ("list_has_no_gaps", "«first[static_cast<ptrdiff_t>(steps)].exact() == max[zone]»", "true"),
        ("prefix_is_whole", "«min[zone].substr(0, prefix.size())»", "min[zone]"),
        ("prefix_ignores_the_maximum", "«max[zone].starts_with(prefix)»", "true"),
        ("first_arm_is_outermost", "(«y_is_outer» | (y.known", "Mask{}"),
    ],
    "planner/pruning/call_bounds.cc": [
        ("no_function_falls", "«slope == Monotonicity::kDecreasing»", "false"),
        ("every_function_rises", "«slope == Monotonicity::kNone»", "false"),
        ("last_corner_is_least", "«std::min(found.min, corner)»", "corner"),
        ("no_function_makes_nulls", "«function.makes_nulls»", "false"),
    ],
    "planner/pruning/zone_analysis.cc": [
        ("one_null_is_none", "«nulls[zone] != 0»", "nulls[zone] > 1"),
        ("one_value_is_none", "«nulls[zone] >= rows[zone]»", "nulls[zone] + 1 >= rows[zone]"),
        ("null_ends_a_case", "«when.can_be_false | when.can_be_null»", "when.can_be_false"),
        ("true_ends_null", "«all.can_be_null & term.can_be_true»", "Mask{}"),
    ],
    "exec/scan/code_filter.cc": [
        ("codes_leave_out_the_constant", "->value, «!or_equal»)", "false"),
        ("codes_reach_one_too_far", "SetRange(codes.begin, «codes.end»,", "codes.end + 1"),
        ("prefix_has_no_end", "past.empty() ? codes : «below(past)»", "UInt128{codes}"),
        ("block_at_the_low_code", "«bounds.high < range_.low»", "bounds.high <= range_.low"),
        ("block_past_the_high_code", "«bounds.high <= range_.high»", "true"),
        (
            "block_lacks_one_code",
            "«passing > bounds.high - bounds.low»",
            "passing >= bounds.high - bounds.low",
        ),
        ("block_has_no_nulls", "«valid == chunk_->RowsIn(block)»", "true"),
    ],
    "exec/scan/block_filter.cc": [
        ("double_is_above_itself", "«or_equal» ? bits : bits + 1", "true"),
    ],
    "exec/scan/inversion.cc": [
        ("inverse_begins_early", "constant->value, «or_equal», values.begin", "true"),
        ("inverse_is_not_mirrored", "«Mirror(comparison->op)»", "comparison->op"),
    ],
    "exec/running_bound.cc": [
        ("top_rows_drop_ties", "«keys_.size() > 1»", "false"),
    ],
    "kernels/codecs/code_stream.cc": [
        ("blocks_only_touch", "«own.high >= range.low»", "own.high > range.low"),
        ("blocks_start_one_below", "«own.low >= range.low»", "own.low + 1 >= range.low"),
    ],
    "kernels/chunk.cc": [
        ("blocks_count_no_nulls", "block < blocks && «has_nulls()»", "false"),
    ],
    "kernels/summary.cc": [
        ("cut_maximum_is_not_raised", "static_cast<char>(«last + 1»)", "int{last}"),
    ],
}
MUTANTS = [Mutant(name, file, *edit) for file, edits in EDITS.items() for name, *edit in edits]


def mutated_source(file):
    text = (ROOT / file).read_text()
    for number, mutant in enumerate(MUTANTS):
        if mutant.file == file:
            assert text.count(mutant.source) == 1, f"{mutant.name} no longer fits {file}"
            text = text.replace(mutant.source, mutant.switched(number))
    return SWITCH + text


def with_output(command, output):
    place = command.index("-o") + 1
    return [*command[:place], str(output), *command[place + 1 :]]


def compile_mutated(build, file, folder):
    entries = json.loads((build / "compile_commands.json").read_text())
    entry = next(e for e in entries if Path(e["file"]).resolve() == (ROOT / file).resolve())
    source = folder / file.replace("/", "_")
    source.write_text(mutated_source(file))
    output = source.with_suffix(".o")
    command = [
        str(source) if word == entry["file"] else word for word in shlex.split(entry["command"])
    ]
    subprocess.run([*with_output(command, output), "-O0", "-w"], cwd=entry["directory"], check=True)
    return output


def build_mutated_library(build, folder):
    """Links as `build` does, with the mutated objects first, so that their definitions win."""
    objects = [compile_mutated(build, file, folder) for file in EDITS]
    listing = ["ninja", "-C", build, "-t", "commands", "drumlin_library"]
    lines = subprocess.run(listing, check=True, capture_output=True, text=True).stdout.splitlines()
    link = next(
        words
        for line in reversed(lines)
        for words in map(shlex.split, line.split(" && "))
        if "-shared" in words
    )
    library = folder / "libdrumlin.so"
    linker, *flags = (
        word for word in with_output(link, library) if "--dependency-file" not in word
    )
    subprocess.run(
        [linker, *objects, "-Wl,--allow-multiple-definition", *flags], cwd=build, check=True
    )
    return library
