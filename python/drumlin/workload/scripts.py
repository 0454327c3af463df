"""SQL as text, for what must be known without a parser: where statements and comments are."""

import re
from typing import NamedTuple

# Where a backslash is an ordinary character in a string.
_PLAIN_STRINGS = {"postgres", "duckdb", "tsql", "oracle", "sqlite", "trino", "presto", "athena"}
_COMMENT = r"--[^\r\n]*|/\*.*?(?:\*/|\Z)"
_LEADING = re.compile(rf"(?:\s+|{_COMMENT}|//[^\r\n]*)*", re.DOTALL)
_LABEL = re.compile(
    r"^[^\S\n]*--[^\S\n]*(name|weight|at)[^\S\n]*:(.*)", re.IGNORECASE | re.MULTILINE
)


class Statement(NamedTuple):
    line: int
    text: str
    labels: dict[str, str]  # `-- name:`, `-- weight:` and `-- at:`.


def without_leading_comments(text: str) -> str:
    leading = _LEADING.match(text)
    return text[leading.end() :] if leading else text


def split_script(script: str, dialect: str) -> list[Statement]:
    """Lines end in a line feed. A quote that is never closed runs to the end."""
    string = r"'[^']*" if dialect in _PLAIN_STRINGS else r"'[^'\\]*(?:\\.[^'\\]*)*"
    slashes = r"|//[^\n]*" if dialect == "snowflake" else ""
    token = rf"""{string}(?:'|\Z)|"[^"]*"|`[^`]*`|\$\$.*?\$\$|\w+://|{_COMMENT}{slashes}|;"""
    ends = [match.start() for match in re.finditer(token, script, re.DOTALL) if match[0] == ";"]
    start, line = 0, 1
    statements: list[Statement] = []
    for end in [*ends, len(script)]:
        whole = script[start:end]
        text = without_leading_comments(whole)
        before = whole[: len(whole) - len(text)]
        first_line = line + before.count("\n")
        if statements:
            # A comment on the line where a statement ends is about that statement.
            beside, _, before = before.partition("\n")
            statements[-1].labels.update(_labels(beside))
        if text:
            statements.append(Statement(first_line, text.rstrip(), _labels(before)))
        start, line = end + 1, line + whole.count("\n")
    return statements


def _labels(comments: str) -> dict[str, str]:
    return {key.lower(): value.strip() for key, value in _LABEL.findall(comments)}
