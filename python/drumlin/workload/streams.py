"""Opens a file by what its first bytes say, not by its name: unpacked, then decoded."""

import bz2
import codecs
import gzip
import io
import lzma
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, cast

_ARROW_CODECS = {b"\x28\xb5\x2f\xfd": "zstd", b"\x04\x22\x4d\x18": "lz4"}
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SNIFFED_BYTES = 4096
_CHECKED_BYTES = 1 << 20
_AS_WINDOWS_1252 = "drumlin_windows_1252"


class HistoryError(Exception):
    """The history cannot be read. The text says where and why."""


def _decode_as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_AS_WINDOWS_1252, _decode_as_windows_1252)


def peek(file: IO[bytes]) -> bytes:
    start = file.read(_SNIFFED_BYTES)
    file.seek(0)
    return start


def open_bytes(path: str, stack: ExitStack) -> IO[bytes]:
    """The file's unpacked bytes, in a stream that can go back to its start. `-` is the input."""
    file = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
    if not file.seekable() or file.tell():
        file = _spool(file, stack)
    start = peek(file)
    if start.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb"))
    if start.startswith(b"BZh") and start[4:10] == b"1AY&SY":
        return bz2.BZ2File(file)
    if start.startswith(b"\xfd7zXZ\0"):
        return lzma.LZMAFile(file)
    if start.startswith(b"PK\3\4"):
        return _only_member(zipfile.ZipFile(file))
    if start[:4] in _ARROW_CODECS:
        import pyarrow

        return _spool(pyarrow.CompressedInputStream(file, _ARROW_CODECS[start[:4]]), stack)
    return file


def _spool(source: IO[bytes], stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(source, copy)
    copy.seek(0)
    return copy


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    names = [n for n in archive.namelist() if not n.endswith("/") and not n.startswith("__MACOSX/")]
    if "[Content_Types].xml" in names:
        raise HistoryError("it is an Excel workbook; save it as CSV")
    if len(names) != 1:
        raise HistoryError(f"the archive holds {len(names)} files; unpack it, and give one")
    return archive.open(names[0])


def open_text(file: IO[bytes], encoding: str | None, on_notice: Callable[[str], None]) -> IO[str]:
    """Keeps line ends as they are. If no encoding is given or shown, what is not UTF-8 is taken for
    Windows-1252."""
    start = peek(file)
    marked = next((name for mark, name in _MARKS if start.startswith(mark)), None)
    if encoding is None and marked is None and start.count(0) * 4 > len(start):
        encoding = "utf-16le" if start[1::2].count(0) > start[::2].count(0) else "utf-16be"
    if chosen := encoding or marked:
        text = io.TextIOWrapper(file, chosen, newline="")
        if text.read(1) != "\ufeff":
            text.seek(0)
        return text
    if not _is_utf_8(file):
        on_notice("the text is not UTF-8, and is read as Windows-1252 (see --encoding)")
    return io.TextIOWrapper(file, "utf-8-sig", _AS_WINDOWS_1252, newline="")


def _is_utf_8(file: IO[bytes]) -> bool:
    try:
        for _ in codecs.iterdecode(iter(lambda: file.read(_CHECKED_BYTES), b""), "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    finally:
        file.seek(0)
    return True
