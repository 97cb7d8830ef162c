"""Sample tables for every file layout, and helpers that load corrupted files."""

import math
import struct
import zlib
from collections.abc import Iterable
from uuid import UUID, SafeUUID

from tests.support import BOXED_CAPACITY, make_colliding_strings, save_and_load_table
from zhash import OrderedZHash, _fill_columns
from zhash._core.diagnostics import check_invariants

KEYS_OF_EVERY_KIND = [
    *[0, -5, 2**63 - 1, 2**64 - 1, 0.5, -math.inf, None, True, math.nan],
    *[
        "",
        "a\0b",
        "é" * 16,
        "€" * 8,
        "😀" * 4,
        "😀",
        "\ud800",
        "a text for the arena",
        "€" * 9,
        b"a",
        b"x" * 17,
    ],
]
RECORDS_OF_EVERY_KIND = [
    *[UUID(int=2**128 - 1), UUID(int=2**64, is_safe=SafeUUID.safe), UUID(int=7, is_safe=SafeUUID.unsafe)],
    *[(), (UUID(int=7),), (1, -2), (1, 2, -(2**63)), (None, False, True, math.nan), (-0.0, 2**64 - 1)],
    *[("x" * 14,), ("x" * 15,), ("é", b"a", "€", "😀"), ("€" * 16, UUID(int=8, is_safe=SafeUUID.safe))],
]
VERSION_1_SAMPLES = {
    "empty": {},
    "packed": dict(enumerate([7, 0.5, "text", None, "text"])),
    "narrow": {5: 1, 0.5: 2.5, None: 3, 2**63: b"data"},
    "wide": dict(zip([*KEYS_OF_EVERY_KIND, (1, -2)], [*reversed(KEYS_OF_EVERY_KIND), 0], strict=True)),
    "keyed": dict.fromkeys([*make_colliding_strings(16), 3], 1),
}
SAMPLES = VERSION_1_SAMPLES | {
    "records": dict(zip(RECORDS_OF_EVERY_KIND, reversed(RECORDS_OF_EVERY_KIND), strict=True)),
    "packed_records": dict(enumerate([(1, "a"), UUID(int=1), 2**63] * 2)),
    "keyed_records": dict.fromkeys([*zip(make_colliding_strings(16)), UUID(int=1), (None, UUID(int=1))], ()),
}
PADDING_ITEMS = dict.fromkeys(range(10**6, 10**6 + BOXED_CAPACITY), 0)  # Enough to pickle a table as columns.


def pack_column(items):
    """Return a pickle column that holds the items, which must be savable and distinct."""
    table = save_and_load_table(OrderedZHash(PADDING_ITEMS | dict.fromkeys(items, 0)))
    column = table.__reduce_ex__(4)[2].arguments[2]
    return column[:16] + column[16 + 4 * len(PADDING_ITEMS) :]  # Each padding key is a 4-byte field.


def describe_exactly(obj):
    """Like repr, but with the is_safe of each UUID, and with any iterable other than a tuple as a list."""
    if type(obj) is UUID:
        return f"{obj!r} {obj.is_safe}"
    if isinstance(obj, str | bytes) or not isinstance(obj, Iterable):
        return repr(obj)
    return (tuple if type(obj) is tuple else list)(map(describe_exactly, obj))


def save_to_bytes(model, path):
    OrderedZHash(model).save(path)
    return path.read_bytes()


def update_checksum(data):
    """Return data with the CRC-32 in its header recomputed."""
    return data[:12] + struct.pack("<I", zlib.crc32(data[16:])) + data[16:]


def try_load_table(data, path, mmap=False):
    """Load data and assert that the table is valid and matches a dict of its items.

    Return the table, or None if load() raises ValueError.
    """
    path.unlink(missing_ok=True)
    path.write_bytes(data)
    try:
        table = OrderedZHash.load(path, mmap=mmap)
    except ValueError:
        return None
    check_invariants(table)
    items_repr = repr(list(table.items()))
    model = dict(table.items())
    assert len(model) == len(table) and repr([(key, table[key]) for key in model]) == items_repr
    table_copy = table.copy()
    table_copy["a key that is absent from every corrupted sample file"] = 0
    check_invariants(table_copy)
    assert repr(table_copy.items()[:-1]) == items_repr or len(table_copy) == len(table)
    return table


def try_fill_columns(count, keys, values):
    """Unpickle two columns and assert that the table is valid. Return it, or None after a ValueError."""
    table, is_accepted = OrderedZHash(), True
    try:
        _fill_columns(table, count, keys, values, None)
    except ValueError:
        is_accepted = False
    check_invariants(table)
    model = dict(table.items())
    assert len(model) == len(table) and repr([(key, table[key]) for key in model]) == repr(table.items()[:])
    return table if is_accepted else None
