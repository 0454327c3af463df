"""The values of each type at which bounds, codes and comparisons tend to go wrong."""

import math
import struct
import sys
from datetime import date

import pyarrow as pa

from ..tables import DAY, DOMAINS, between

# Bounds of longer strings are cut.
BOUND_BYTES = 64
# Among them are the ends of each UTF-8 length, and those whose last byte cannot be raised.
CHARACTERS = "aabbzA %_'\0\x7f¿é\u07ff\ud7ff\uffff\U0010ffff"
BYTES = [b"\0", b"\1", b"a", b"\x7f", b"\x80", b"\xfe", b"\xff", b"\xff"]
POWERS = [2**bits for bits in (7, 8, 15, 16, 24, 31, 32, 33, 53, 62, 63, 64, 126)]
POWERS += [10**digits for digits in (1, 2, 9, 18, 19, 37)]


def as_single(value):
    return struct.unpack("f", struct.pack("f", value))[0]


SINGLES = [0.0, 1e-45, 1.17549435e-38, 0.1, 0.5, 1, 2.5, 2**24, 2**24 + 2, 2**31, 3.4028234e38]
SINGLES = [sign * as_single(x) for x in [*SINGLES, math.inf, math.nan] for sign in (1, -1)]
DOUBLES = [0.0, 5e-324, sys.float_info.min, 0.1, 0.3, 0.1 + 0.2, 0.49999999999999994, 0.5, 1.0]
DOUBLES += [1 + 2**-52, 2.5, 2.0**31, 2.0**53, 2.0**53 + 2, 2.0**63, 1e38, sys.float_info.max]
DOUBLES = [sign * x for x in [*DOUBLES, math.inf, math.nan] for sign in (1, -1)]


def day(*parts):
    return (date(*parts) - date(1970, 1, 1)).days


# The starts of months, of years and of ISO years, around leap days and those that are not.
DAYS = [0, day(1900, 3, 1), day(2000, 3, 1), day(2021, 1, 4), day(2023, 3, 1), day(2024, 1, 31)]
DAYS += [day(2024, 3, 1), day(2024, 12, 30), day(2025, 1, 1), day(2038, 1, 19)]
FIRST_DAY, LAST_DAY = day(1, 1, 1), day(9999, 12, 31)


def around(centres, low, high, steps=(0, 0, 1, -1, 2, -2)):
    centres = [centre for centre in centres if low <= centre <= high]
    return lambda rng: min(high, max(low, rng.choice(centres) + rng.choice(steps)))


def integers(low, high):
    return around([low, low, 0, 0, high, high, *POWERS, *(-power for power in POWERS)], low, high)


def dense(low, high):
    """A short unbroken range, which an IN list can cover, at one of the type's edges."""
    return lambda setup: around(
        [integers(low, high)(setup)], low, high, range(-setup.choice([2, 5, 150]), 3)
    )


def moments(ticks_a_day, low, high, ends=()):
    second = ticks_a_day // 86_400
    steps = [0, 0, 1, -1, 999, -1000, second, -second, ticks_a_day // 2, -ticks_a_day - 1]
    return around([*(d * ticks_a_day for d in DAYS), *ends], low, high, steps)


def strings(pieces, size_of):
    """Short ones, or ones that first differ just where a bound is cut."""

    def choose(setup):
        empty, filler = pieces[0][:0], setup.choice(pieces)
        stem = filler * (setup.choice([0, 0, 7, BOUND_BYTES - 2, BOUND_BYTES]) // size_of(filler))
        return lambda rng: stem + empty.join(rng.choices(pieces, k=rng.randrange(4)))

    return choose


def fixed(draw):
    return lambda setup: draw


def one_of(values):
    return lambda rng: rng.choice(values)


def exact_domains():
    ranges = [
        (f"int{bits}", "int", getattr(pa, f"int{bits}")(), -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        for bits in (8, 16, 32, 64)
    ]
    ranges += [
        (f"dec{digits}_{scale}", "decimal", pa.decimal128(digits, scale), -most, most)
        for digits, scale in [(3, 1), (9, 9), (18, 0), (18, 6), (19, 2), (38, 0), (38, 20)]
        for most in [10**digits - 1]
    ]
    for name, kind, arrow_type, low, high in ranges:
        yield name, kind, arrow_type, fixed(integers(low, high))
        yield f"dense_{name}", kind, arrow_type, dense(low, high)


def temporal_domains():
    first, last = FIRST_DAY * DAY, (LAST_DAY + 1) * DAY - 1
    # DuckDB takes the very ends of 64 bits for infinities, and cannot print the first day.
    low_ns, high_ns = -106_751 * DAY * 1000, 2**63 - 2
    for name, kind, arrow_type, draw in [
        ("days", "date", pa.date32(), around(DAYS, FIRST_DAY, LAST_DAY)),
        ("ages", "date", pa.date32(), around([FIRST_DAY, 0, LAST_DAY], FIRST_DAY, LAST_DAY)),
        ("times", "time", pa.time64("us"), around([0, 10**6, DAY // 2, DAY - 1], 0, DAY - 1)),
        ("moments", "timestamp", pa.timestamp("us"), moments(DAY, first, last)),
        ("eons", "timestamp", pa.timestamp("us"), moments(DAY, first, last, [first, last] * 3)),
        ("instants", "timestamp_tz", pa.timestamp("us", "UTC"), moments(DAY, first, last)),
        (
            "nanos",
            "timestamp_ns",
            pa.timestamp("ns"),
            moments(DAY * 1000, low_ns, high_ns, [low_ns, high_ns]),
        ),
    ]:
        yield name, kind, arrow_type, fixed(draw)


def cents_with(exceptions):
    cents = between(-300, 300)
    return lambda rng: rng.choice(exceptions) if rng.random() < 0.03 else cents(rng) / 100


# As DOMAINS, but the last item is given a generator, and picks one column's way to draw values.
EDGE_DOMAINS = [
    *exact_domains(),
    *temporal_domains(),
    *[("singles", "float", pa.float32(), fixed(one_of(SINGLES)))] * 2,
    *[("doubles", "double", pa.float64(), fixed(one_of(DOUBLES)))] * 3,
    *[("cents", "double", pa.float64(), fixed(cents_with(DOUBLES)))] * 2,
    *[("letters", "text", pa.string(), strings(CHARACTERS, lambda c: len(c.encode())))] * 6,
    *[("octets", "binary", pa.binary(), strings(BYTES, len))] * 2,
    *((name, kind, arrow_type, fixed(draw)) for name, kind, arrow_type, draw in DOMAINS),
]
