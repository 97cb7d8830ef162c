"""Shared test keys, Hypothesis strategies, assertions, and builders for every table layout."""

import itertools
import math
import subprocess
import sys
import sysconfig
import tempfile
from collections import UserString, namedtuple
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from uuid import UUID, SafeUUID

import pytest
from hypothesis import strategies as st

import zhash
from zhash import OrderedZHash
from zhash._core.diagnostics import BOXED_CAPACITY, check_invariants, get_layout_traits

FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))


class StrSubclass(str):
    """Compares equal to a str, but is never unboxed."""


class IntSubclass(int):
    pass


class UUIDSubclass(UUID):
    pass


NamedPair = namedtuple("NamedPair", "first second")

EDGE_INTS = sorted(
    {
        sign * 2**bits + offset
        for bits in (0, 8, 30, 60, 61, 62, 63, 64)
        for sign in (1, -1)
        for offset in (-2, -1, 0, 1)
    }
)


def make_colliding_strings(count):
    """Return `count` (at most 256) short strings that have the same DJBX33A hash."""
    return ["".join(parts) for parts in itertools.islice(itertools.product(["Ez", "FY"], repeat=8), count)]


small_ints = st.integers(-2, 20)
string_keys = st.text("ab", max_size=3) | st.sampled_from(
    [
        *make_colliding_strings(12),
        "é",
        "€",
        "😀",
        "\0",
        "\ud800",
        "€" * 8,
        "€" * 9,
        "x" * 16,
        "x" * 17,
        "x" * 300,
    ]
)
UUIDS = [UUID(int=number, is_safe=safety) for number in (1, 2**128 - 1) for safety in SafeUUID]
# Several of these are equal, but have different encodings.
FIELDS = [1, 1.0, True, 0, -0.0, False, -1, -2, 2**63, 2.0**63, -(2**63), None, math.nan, *UUIDS]
FIELDS += ["", "a", b"a", "é", "€" * 9, "😀", "\ud800", "x" * 14, "x" * 15, "x" * 16, "x" * 31, "x" * 300]
# One draw from a list is much faster than a draw for each field.
RECORDS = [(), *UUIDS, *zip(FIELDS), *((field, "a") for field in FIELDS), *((1, field) for field in FIELDS)]
RECORDS += zip(FIELDS, FIELDS[5:], FIELDS[::-1], strict=False)
records = st.sampled_from(RECORDS)
builtin_keys = st.one_of(
    records,
    small_ints,
    string_keys,
    st.sampled_from([b"", b"a", b"x" * 16, b"x" * 17, None, True, False, math.nan, 2**63, 2**64 - 1]),
    st.sampled_from([0.5, -0.0, 1.0, 2.0**63, math.inf]),
    st.tuples(small_ints, st.sampled_from([0, -1, -2, 2**63 - 1])),
)
any_key = st.one_of(
    builtin_keys,
    st.sampled_from(EDGE_INTS),
    st.builds(
        lambda key_type, n: key_type(n),
        st.sampled_from([float, Fraction, Decimal, IntSubclass, bool]),
        small_ints,
    ),
    st.builds(
        lambda key_type, string: key_type(string), st.sampled_from([StrSubclass, UserString]), string_keys
    ),
    st.sampled_from([(), (1, "a"), (1.0, 0), (True, -1), (1, 2**63), frozenset(), memoryview(b"a")]),
    st.sampled_from(
        [
            NamedPair(1, "a"),
            NamedPair(1, 0),
            (Fraction(1), "a"),
            (1, StrSubclass("a")),
            (1, UserString("a")),
            (1, (1,)),
            UUIDSubclass(int=1),
            (UUIDSubclass(int=1),),
        ]
    ),
)
any_value = st.one_of(
    small_ints,
    st.sampled_from(EDGE_INTS),
    st.floats(),
    st.sampled_from([None, True, "v", (1,), IntSubclass(3)]),
    records,
)


def copy_record(record):
    """Return an equal string, UUID or tuple that has no other reference. Return any other object itself."""
    if type(record) is tuple:
        return tuple([copy_record(field) for field in record])
    if type(record) is UUID:
        return UUID(int=record.int, is_safe=record.is_safe)
    return copy_strings_unhashed([record])[0] if type(record) in (str, bytes) else record


def make_record_value(number):
    """Return a new str, bytes, UUID or tuple that a large table can unbox."""
    text = f"{number:€>{3 + number % 20}}"
    uuid = UUID(int=number, is_safe=list(SafeUUID)[number % 3])
    return [f"v{number}", text, text.encode(), uuid, (number, -number), (number, -0.0, True, text, uuid)][
        number % 6
    ]


def to_typed_form(obj):
    """Pair obj with its type, recursively, so that 1 differs from 1.0 and NaN equals NaN."""
    if isinstance(obj, list | tuple):
        return type(obj), [to_typed_form(element) for element in obj]
    if isinstance(obj, UUID):
        return type(obj), obj.int, obj.is_safe
    return type(obj), repr(obj) if isinstance(obj, float) else obj


def assert_matches_model(table, model):
    """Assert that table is valid and has the same items, order and types as model."""
    check_invariants(table)
    assert len(table) == len(model)
    assert to_typed_form(list(table.items())) == to_typed_form(list(model.items()))


def capture_outcome(function, *arguments):
    """Return the typed result of function(*arguments), or the type of the exception that it raises."""
    try:
        return to_typed_form(function(*arguments))
    except Exception as error:
        return type(error)


def build_numbered_table(keys):
    return OrderedZHash((key, 1000 + position) for position, key in enumerate(keys))


def add_holes(table):
    for key in list(table)[1:-1:3]:
        del table[key]
    return table


def wrap_around_buffer(table):
    """Rotate the entries until they wrap around the end of the ring buffer."""
    for _ in range(table.stats().capacity - len(table) // 2):
        table.move_to_end(next(iter(table)))
    return table


def copy_strings_unhashed(strings):
    """Return copies of `strings` that have no cached hash. CPython shares one-character strings."""
    return [(string + (" " if isinstance(string, str) else b" "))[:-1] for string in strings]


def build_unboxed_table(keys):
    table = build_numbered_table(keys)
    table.reserve(2 * BOXED_CAPACITY)
    return table


def build_record_table(keys):
    """Return a table whose values are unboxed strings. The first write to a large table unboxes them."""
    table = OrderedZHash((key, f"value {position}") for position, key in enumerate(keys))
    table.reserve(2 * BOXED_CAPACITY)
    table[next(iter(table))] = "first value"
    return table


def save_and_load_table(table, mmap=False):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        table.save(Path(directory, "table"))
        return type(table).load(Path(directory, "table"), mmap=mmap)


def make_checked_builder(traits, build_table):
    """Wrap build_table to assert `traits`, so that a changed threshold cannot leave a layout untested."""

    def build_checked_table():
        table = build_table()
        assert get_layout_traits(table) >= set(traits.split(", "))
        return table

    return build_checked_table


LETTERS = "qwertyuiopasdfgh"
WORDS = [letter * size + "!" for letter, size in zip("qwé€😀yuiopasdfgh", itertools.cycle([2, 15, 7, 40, 3]))]
PAIRS = [(n * 7 % 16, -n) for n in range(16)]
LOADED_TABLE = save_and_load_table(build_numbered_table(WORDS) | {WORDS[5]: True})
LAYOUT_BUILDERS = {
    name: make_checked_builder(traits, build_table)
    for name, traits, build_table in [
        ("packed", "packed", lambda: build_numbered_table(range(16))),
        ("packed with holes", "packed, holes", lambda: add_holes(build_numbered_table(range(16)))),
        ("ints", "narrow, boxed keys", lambda: build_numbered_table(range(5000, 3400, -101))),
        ("strs", "narrow, python", lambda: build_numbered_table(dict.fromkeys(LETTERS))),
        (
            "strs with holes",
            "narrow, djbx33a, holes",
            lambda: add_holes(build_numbered_table(copy_strings_unhashed(WORDS))),
        ),
        ("keyed", "keyed, python", lambda: build_numbered_table(make_colliding_strings(16))),
        ("wide", "wide, boxed keys", lambda: build_numbered_table((n * 7 % 16, ()) for n in range(16))),
        ("tuples", "narrow, boxed keys", lambda: build_numbered_table((n * 7 % 16, "k") for n in range(16))),
        (
            "wrapped",
            "wrapped, holes",
            lambda: add_holes(wrap_around_buffer(build_numbered_table(range(9000, 9020)))),
        ),
        (
            "unboxed",
            "narrow, unboxed keys, unboxed values",
            lambda: build_unboxed_table(range(2**40 + 16, 2**40, -1)),
        ),
        (
            "unboxed strs",
            "wide, unboxed keys, arena, holes",
            lambda: add_holes(build_unboxed_table(copy_strings_unhashed(WORDS))),
        ),
        ("unboxed pairs", "wide, unboxed keys", lambda: build_unboxed_table(PAIRS)),
        (
            "unboxed records",
            "unboxed keys, arena, own record hashes, records, holes",
            lambda: add_holes(build_record_table(zip(WORDS, range(16), strict=True))),
        ),
        (
            "unboxed UUIDs",
            "wide, unboxed keys, own record hashes",
            lambda: build_unboxed_table(UUID(int=(n * 7 % 16) << 100) for n in range(16)),
        ),
        ("file", "file, records, arena", LOADED_TABLE.copy),
    ]
}
for_each_layout = pytest.mark.parametrize("build_table", LAYOUT_BUILDERS.values(), ids=LAYOUT_BUILDERS)


LARGE_COUNT = BOXED_CAPACITY + 2000  # A table of this many entries is unboxed, and prefetches.
LARGE_KEY_MAKERS = {
    "packed": lambda n: n,
    "ints": lambda n: n * 0x9E3779B97F4A7C15 % 2**63,
    "words": lambda n: f"w{n}",
    "long strings": lambda n: f"{n:036}",
    "hashed strings": lambda n: sys.intern(f"h{n}"),
    "floats": lambda n: n + 0.5,
    "pairs": lambda n: divmod(n, 100),
    "tuples": lambda n: (n, f"t{n % 100}", None),
    "objects": lambda n: Decimal(n) / 8,
}
for_each_large_key_kind = pytest.mark.parametrize("make_key", LARGE_KEY_MAKERS.values(), ids=LARGE_KEY_MAKERS)


def run_python(source):
    """Run source in a new interpreter that imports this zhash, and return its stripped stdout."""
    process = subprocess.run(
        [sys.executable, "-W", "error", "-c", source],
        cwd=Path(zhash.__file__).parent.parent,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()


def run_on_dask_cluster(recipe, expression, directory):
    """Return ascii() of expression, evaluated in a new process after recipe, with a LocalCluster."""
    return run_python(f"""
import warnings
warnings.simplefilter("ignore")  # Dask emits warnings of its own.
{recipe}
from dask.distributed import Client, LocalCluster

options = dict(host="127.0.0.1", dashboard_address=None, worker_dashboard_address="127.0.0.1:0")
options["scheduler_kwargs"] = dict(dashboard=False, dashboard_address="127.0.0.1:0")
with LocalCluster(n_workers=2, local_directory={str(directory)!r}, **options) as cluster, Client(cluster):
    print(ascii({expression}))
""")
