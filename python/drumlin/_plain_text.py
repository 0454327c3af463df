"""Keeps names and values from being obeyed, by the rules of drumlin/plain_text.h."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r" *[=+\-@\t\r\n\uff1d\uff0b\uff0d\uff20]")


def printable(text: str, keep: str = "") -> str:
    """With each control character spelt out as in a literal, but for those in `keep`."""
    return _CONTROL.sub(lambda found: found[0] if found[0] in keep else repr(found[0])[1:-1], text)


def json_printable(json: str) -> str:
    """The same for one line of JSON, which keeps its meaning."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", json)


def spreadsheet_cell(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text
