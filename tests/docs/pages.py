"""Reads the README and the pages of docs/: their blocks of code, their links and their anchors."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RUNNABLE = {"sh", "console", "sql", "python", "pycon"}
COMPILED = {"c", "cpp", "cmake"}

# A fence, with the comment on the line above it and the text block on the line below it.
BLOCK = re.compile(
    r"^(?:<!-- (?P<mark>[^:\n]+): (?P<argument>.+) -->\n)?"
    r"```(?P<language>\w*)\n(?P<text>(?:.*\n)*?)```$"
    r"(?:\n```text\n(?P<shown>(?:.*\n)*?)```$)?",
    re.MULTILINE,
)
CODE_SPAN = re.compile(r"`([^`]+)`")
LINK = re.compile(r"\]\(([^)\s]+)\)")


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str
    shown: str | None
    marks: dict

    @property
    def runs(self):
        """./dev would build the tree, and run these very tests."""
        is_excused = "not run" in self.marks or "./dev " in self.text
        return self.language in RUNNABLE and not is_excused


class Page:
    def __init__(self, name, text):
        self.name = name
        self.text = text

    @cached_property
    def blocks(self):
        return [self.block_of(found) for found in BLOCK.finditer(self.text)]

    def block_of(self, found):
        line = self.text.count("\n", 0, found.start("language")) + 1
        marks = {found["mark"]: found["argument"]} if found["mark"] else {}
        return Block(f"{self.name}:{line}", found["language"], found["text"], found["shown"], marks)

    @cached_property
    def prose(self):
        return BLOCK.sub("", self.text)

    @cached_property
    def code_spans(self):
        return [" ".join(span.split()) for span in CODE_SPAN.findall(self.prose)]

    @cached_property
    def links(self):
        """Each link within the project, as a path and an anchor, which may be empty."""
        path = ROOT / self.name
        targets = [each.partition("#") for each in LINK.findall(CODE_SPAN.sub("", self.prose))]
        return [
            ((path.parent / target).resolve() if target else path, anchor)
            for target, _, anchor in targets
            if "://" not in target
        ]

    @cached_property
    def anchors(self):
        """As GitHub makes them of headings."""
        found = []
        for heading in re.findall(r"^#+ (.+)", self.prose, re.MULTILINE):
            anchor = re.sub(r"[^\w\- ]", "", LINK.sub("", heading).lower()).replace(" ", "-")
            found.append(anchor)
        return {
            f"{anchor}-{found[:i].count(anchor)}" if anchor in found[:i] else anchor
            for i, anchor in enumerate(found)
        }


PAGES = {
    str(path.relative_to(ROOT)): Page(str(path.relative_to(ROOT)), path.read_text(encoding="utf-8"))
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
}
