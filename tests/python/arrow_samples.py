"""Seeded Arrow arrays of every type and layout, and their values in a form that can be compared."""

import json
import struct

import pyarrow as pa

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
DAY = 86_400 * 10**9
INDEX_TYPES = [pa.type_for_alias(f"{u}int{bits}") for u in ("", "u") for bits in (8, 16, 32, 64)]
TEXTS = [
    "",
    "a",
    "é",
    "twelve bytes",
    "thirteen byte",
    "日本語のテキストです",
    "\0",
    'q"\\\n',
    "x" * 300,
]


def _between(low, high):
    return lambda rng: rng.choice([low, high, rng.randint(low, high), rng.randint(max(low, -3), 3)])


def _integer(kind):
    half = 2 ** (kind.bit_width - 1)
    return (
        _between(-half, half - 1) if pa.types.is_signed_integer(kind) else _between(0, 2 * half - 1)
    )


def _floating(code):
    special = [float("nan"), float("inf"), float("-inf"), -0.0]
    return lambda rng: rng.choice(
        [*special, *struct.unpack(f"4{code}", rng.randbytes(4 * struct.calcsize(code)))]
    )


def _digits(count):
    return _between(1 - 10**count, 10**count - 1)


def _instant(unit):
    return _between(-(2**63 - 1) // NANOSECONDS[unit] + 1, (2**63 - 1) // NANOSECONDS[unit])


def _text(rng):
    return rng.choice(TEXTS) + rng.choice(["", str(rng.random())])


def _list(rng):
    return [rng.choice([None, rng.randint(-9, 9)]) for _ in range(rng.randint(0, 3))]


def _timestamp_type(unit, zone):
    return ("TIMESTAMP_TZ" if zone else "TIMESTAMP") + ("(9)" if unit == "ns" else "")


_INTEGERS = [
    "TINYINT",
    "SMALLINT",
    "INTEGER",
    "BIGINT",
    "SMALLINT",
    "INTEGER",
    "BIGINT",
    "DECIMAL(20,0)",
]
_LISTS = [pa.list_, pa.large_list, pa.list_view, pa.large_list_view]
_RECORD = pa.struct([("n", pa.uint64()), ("s", pa.string_view())])
_DAYS = _between(-719_162, 2_932_896)

# Each Arrow type, with the SQL type that it loads as, and a maker of its values.
TYPES = [
    (pa.null(), "VARCHAR", lambda rng: None),
    (pa.bool_(), "BOOLEAN", lambda rng: rng.random() < 0.5),
    *((kind, sql, _integer(kind)) for kind, sql in zip(INDEX_TYPES, _INTEGERS, strict=True)),
    (pa.float16(), "FLOAT", _floating("e")),
    (pa.float32(), "FLOAT", _floating("f")),
    (pa.float64(), "DOUBLE", _floating("d")),
    (pa.decimal32(9, 2), "DECIMAL(9,2)", _digits(9)),
    (pa.decimal32(3, -2), "DECIMAL(5,0)", _digits(3)),
    (pa.decimal64(18, 18), "DECIMAL(18,18)", _digits(18)),
    (pa.decimal64(18, -5), "DECIMAL(23,0)", _digits(18)),
    (pa.decimal128(10, 3), "DECIMAL(10,3)", _digits(10)),
    (pa.decimal128(3, 7), "DECIMAL(7,7)", _digits(3)),
    (pa.decimal128(38, 10), "DECIMAL(38,10)", _digits(38)),
    (pa.decimal256(12, 1), "DECIMAL(12,1)", _digits(12)),
    (pa.decimal256(76, 4), "DECIMAL(38,4)", _digits(38)),
    (pa.date32(), "DATE", _DAYS),
    (pa.date64(), "DATE", lambda rng: _DAYS(rng) * 86_400_000),
    *((pa.time32(unit), "TIME", _between(0, DAY // NANOSECONDS[unit] - 1)) for unit in ("s", "ms")),
    (pa.time64("us"), "TIME", _between(0, DAY // 1000 - 1)),
    (pa.time64("ns"), "TIME(9)", _between(0, DAY - 1)),
    *(
        (pa.timestamp(unit, zone), _timestamp_type(unit, zone), _instant(unit))
        for unit in NANOSECONDS
        for zone in (None, "Asia/Kolkata", "-03:30")
    ),
    *((pa.duration(unit), "BIGINT", _integer(pa.int64())) for unit in NANOSECONDS),
    *((kind, "VARCHAR", _text) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    *(
        (kind, "BINARY", lambda rng: rng.randbytes(rng.randint(0, 20)))
        for kind in (pa.binary(), pa.large_binary(), pa.binary_view())
    ),
    (pa.binary(3), "BINARY", lambda rng: rng.randbytes(3)),
    (pa.binary(0), "BINARY", lambda rng: b""),
    (pa.uuid(), "VARCHAR", lambda rng: rng.randbytes(16)),
    (pa.bool8(), "BOOLEAN", _integer(pa.int8())),
    (pa.json_(), "VARCHAR", lambda rng: json.dumps(_list(rng))),
    *((make(pa.int8()), "VARCHAR", _list) for make in _LISTS),
    (pa.list_(pa.string(), 2), "VARCHAR", lambda rng: [_text(rng), None]),
    (pa.list_(pa.list_(pa.int8())), "VARCHAR", lambda rng: [_list(rng), None, _list(rng)]),
    (_RECORD, "VARCHAR", lambda rng: {"n": rng.getrandbits(64), "s": _text(rng)}),
    (pa.map_(pa.string(), pa.int8()), "VARCHAR", lambda rng: [(_text(rng), 1), ("k", None)]),
]


def _flat(rng, kind, make, rows):
    nulls = rng.choice([0, 0, 0.1, 0.5, 1])
    values = [None if rng.random() < nulls else make(rng) for _ in range(rows)]
    if isinstance(kind, pa.BaseExtensionType):
        return pa.ExtensionArray.from_storage(kind, pa.array(values, kind.storage_type))
    if pa.types.is_decimal(kind):
        stored = b"".join((n or 0).to_bytes(kind.byte_width, "little", signed=True) for n in values)
        validity = pa.array([None if n is None else 0 for n in values], pa.int8()).buffers()[0]
        return pa.Array.from_buffers(kind, rows, [validity, pa.py_buffer(stored)])
    return pa.array(values, kind)


def random_layers(rng):
    """Dictionaries and runs to put over a column's values, outermost first."""
    coded = ("dictionary", rng.choice(INDEX_TYPES))
    runs = ("runs", rng.choice(INDEX_TYPES[1:4]))
    return rng.choice([[], [], [coded], [runs], [runs, coded]])


def random_array(rng, kind, make, layers, rows):
    """Each of its layers is a slice of a longer one."""
    skipped = rng.choice([0, 1, 3, 8, 13, 67])
    total = skipped + rows + rng.choice([0, 5])
    if not layers:
        return _flat(rng, kind, make, total).slice(skipped, rows)
    (layer, integer), *inner = layers
    if layer == "dictionary":
        values = random_array(rng, kind, make, inner, rng.randint(1, 127))
        indices = _flat(rng, integer, lambda rng: rng.randrange(len(values)), total)
        return pa.DictionaryArray.from_arrays(indices, values).slice(skipped, rows)
    ends = sorted({total + 1, *(rng.randint(1, total + 1) for _ in range(rng.randint(0, 40)))})
    values = random_array(rng, kind, make, inner, len(ends))
    return pa.RunEndEncodedArray.from_arrays(pa.array(ends, integer), values).slice(skipped, rows)


def comparable(scalar):
    """pyarrow's value as Drumlin means it: times in nanoseconds, and nested values as JSON."""
    while isinstance(scalar, pa.DictionaryScalar | pa.RunEndEncodedScalar) and scalar.is_valid:
        scalar = scalar.value
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_duration(kind):
        return scalar.value
    if pa.types.is_date(kind):
        return scalar.value * (DAY if kind == pa.date32() else NANOSECONDS["ms"])
    if pa.types.is_temporal(kind):
        return scalar.value * NANOSECONDS[kind.unit]
    if pa.types.is_floating(kind):
        return repr(float(scalar.as_py()))
    if pa.types.is_nested(kind):
        value = scalar.as_py(maps_as_pydicts="strict")
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return str(scalar.as_py()) if kind == pa.uuid() else scalar.as_py()
