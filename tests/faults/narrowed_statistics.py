"""Falsifies the statistics of a closed database by one step, with every checksum made right.

docs/reference/file_format.md has the layout of a footer.
"""

import ctypes
import math
import struct

from tests.catalog_edits import edited

FIELDS = ["minimum", "maximum", "null_count"]
HEADER_BYTES, ID_BYTES, CHECKSUM_BYTES = 16, 16, 8
HAS_MINIMUM, HAS_MAXIMUM = 1, 2
FLOAT, DOUBLE, VARCHAR, BINARY = 7, 8, 13, 14


def xxh3(data):
    function = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    function.argtypes, function.restype = [ctypes.c_char_p, ctypes.c_size_t], ctypes.c_uint64
    return function(bytes(data), len(data))


class Cursor:
    def __init__(self, data):
        self.rest = memoryview(data)

    def take(self, size):
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def varint_bytes(self):
        return self.take(next(i for i, byte in enumerate(self.rest, 1) if byte < 0x80))

    def varint(self):
        return sum((byte & 0x7F) << 7 * i for i, byte in enumerate(self.varint_bytes()))

    def counted(self):
        return self.take(self.varint())


def entries(frame):
    """For each column, its type id and writable views of FIELDS. A bound may be None."""
    footer = Cursor(frame)
    footer.take(HEADER_BYTES + ID_BYTES)
    _rows, _chunk_bytes, count = (footer.varint() for _ in range(3))
    for _ in range(count):
        entry = Cursor(footer.counted())
        _column_id = entry.varint()
        type_id, _precision, _scale, _codec = entry.take(4)
        _offset, _stored_bytes, _plain_bytes = (entry.varint() for _ in range(3))
        *_checksum, flags = entry.take(CHECKSUM_BYTES + 1)
        null_count, _distinct = entry.varint_bytes(), entry.varint()
        minimum = entry.counted() if flags & HAS_MINIMUM else None
        maximum = entry.counted() if flags & HAS_MAXIMUM else None
        yield type_id, {"minimum": minimum, "maximum": maximum, "null_count": null_count}


def step(type_id, bound, direction):
    """In place, so a bound that would need another length stays as it is."""
    if type_id == DOUBLE:
        value = math.nextafter(struct.unpack("<d", bound)[0], direction * math.inf)
        bound[:] = struct.pack("<d", value)
    elif type_id not in (FLOAT, VARCHAR, BINARY):
        value = int.from_bytes(bound, "little", signed=True) + direction
        if max(value, ~value).bit_length() // 8 + 1 == len(bound):
            bound[:] = value.to_bytes(len(bound), "little", signed=True)


def narrowed(frame, field):
    frame = bytearray(frame)
    # The first two columns only tell the rows apart.
    for type_id, fields in list(entries(frame))[2:]:
        minimum, maximum, null_count = fields.values()
        if minimum is None or maximum is None or minimum == maximum:
            continue
        if field != "null_count":
            step(type_id, fields[field], 1 if field == "minimum" else -1)
        elif null_count[0] == 1:
            null_count[0] = 0
    frame[-CHECKSUM_BYTES:] = struct.pack("<Q", xxh3(frame[:-CHECKSUM_BYTES]))
    return bytes(frame)


def narrow(folder, field):
    """Changes the files of the newest table, and the catalog's copies of their frames."""
    newest = "owner_table_id = (SELECT MAX(owner_table_id) FROM files)"
    with edited(folder) as sql:
        for file_id, name, frame in sql.execute(
            f"SELECT file_id, name, frame FROM files WHERE {newest}"
        ).fetchall():
            changed = narrowed(frame, field)
            path = folder / "data" / f"{name.hex()}.partition"
            tail = changed[HEADER_BYTES:]
            path.write_bytes(path.read_bytes()[: -len(tail)] + tail)
            sql.execute("UPDATE files SET frame = ? WHERE file_id = ?", (changed, file_id))
