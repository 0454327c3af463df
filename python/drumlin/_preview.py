"""The first rows of a table or a result, as HTML for a notebook."""

from __future__ import annotations

import html
from collections.abc import Sequence

from drumlin._handle import Column
from drumlin._plain_text import printable

ROWS = 10
_MAX_CHARACTERS = 80
_NUMBERS = ("integer", "decimal", "floating")
# No colour is set, so that it suits a light theme and a dark one.
_FAINT = "opacity:.6;font-weight:normal"
# Keeps MathJax from reading "$" in names and values as mathematics.
_NO_MATHS = 'class="tex2jax_ignore mathjax_ignore"'


def table(columns: Sequence[Column], rows: Sequence[Sequence[object]], caption: str) -> str:
    styles = [
        f'style="text-align:{"right" if column.family in _NUMBERS else "left"}"'
        for column in columns
    ]
    head = "".join(
        f'<th {style}>{_text(column.name)}<br><small style="{_FAINT}">{column.type}</small></th>'
        for column, style in zip(columns, styles, strict=True)
    )
    body = "".join(
        "<tr>"
        + "".join(f"<td {s}>{_cell(value)}</td>" for value, s in zip(row, styles, strict=True))
        + "</tr>"
        for row in rows
    )
    return (
        f'<div {_NO_MATHS} style="overflow-x:auto"><table><thead><tr>{head}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>"
        f'<small {_NO_MATHS} style="{_FAINT}">{_text(caption)}</small>'
    )


def _text(text: str) -> str:
    return html.escape(printable(text))


def _cell(value: object) -> str:
    if value is None:
        return f'<span style="{_FAINT}">NULL</span>'
    text = value[:_MAX_CHARACTERS].hex().upper() if isinstance(value, bytes) else str(value)
    if len(text) > _MAX_CHARACTERS:
        text = text[: _MAX_CHARACTERS - 1] + "…"
    return _text(text)
