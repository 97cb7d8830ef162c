"""to_arrow(), and get_many() with a pyarrow type."""

import datetime
import decimal
import math
import tracemalloc
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.allocation import assert_no_leak
from tests.support import LARGE_COUNT, add_holes, save_and_load_table, to_typed_form
from zhash import Counter, OrderedSet, OrderedZHash

pa = pytest.importorskip("pyarrow")

SCALAR_STRATEGIES = [
    st.integers(-(2**63), 2**63 - 1),
    st.integers(0, 2**64 - 1),
    st.floats(allow_nan=False),
    st.booleans(),
    st.text(),
    st.binary(),
    st.uuids(),
    st.dates(),
    st.datetimes().map(lambda moment: moment.replace(fold=0)),
]
SCALAR_COLUMNS = st.sampled_from([strategy | st.none() for strategy in SCALAR_STRATEGIES])
COLUMNS = SCALAR_COLUMNS | st.lists(SCALAR_COLUMNS, min_size=1, max_size=3).map(
    lambda fields: st.tuples(*fields)
)
ITEM_MAKERS = {
    "int": lambda n: n * 7 - 9,
    "float": lambda n: n + 0.5,
    "str": lambda n: f"{n}{'aé€😀'[n % 4] * (n % 23)}",
    "bytes": lambda n: b"\xff%d" % n * (1 + n % 5),
    "UUID": lambda n: uuid.UUID(int=n * 3**70 % 2**128),
    "pair": lambda n: (n, -n),
    "record": lambda n: (f"é{n}", n % 2 == 0, n / 4 if n % 3 else None),
}


def assert_table_has_items(arrow_table, items):
    def list_fields(item):
        return item if type(item) is tuple else (item,)

    arrow_table.validate(full=True)
    rows = list(zip(*(column.to_pylist() for column in arrow_table), strict=True))
    assert to_typed_form(rows) == to_typed_form(
        [list_fields(key) + list_fields(value) for key, value in items]
    )


@given(st.tuples(COLUMNS, COLUMNS).flatmap(lambda columns: st.dictionaries(*columns, max_size=20)))
def test_columns_equal_the_items(model):
    assert_table_has_items(OrderedZHash(model).to_arrow(), model.items())


@pytest.mark.parametrize("make_item", ITEM_MAKERS.values(), ids=ITEM_MAKERS)
def test_unboxed_and_mapped_tables_give_independent_columns(make_item):
    table = OrderedZHash((make_item(n), make_item(n + 1)) for n in range(LARGE_COUNT))
    add_holes(table)
    results = [table.to_arrow(), save_and_load_table(table, mmap=True).to_arrow()]
    items = list(table.items())
    table.clear()
    for result in results:
        assert_table_has_items(result, items)


def test_default_and_explicit_column_names():
    assert OrderedZHash(a=1).to_arrow().column_names == ["key", "value"]
    assert OrderedZHash({(1,): (2, 3)}).to_arrow().column_names == ["key_0", "value_0", "value_1"]
    assert Counter("aab").to_arrow(["letter", "n"]).to_pydict() == {"letter": ["a", "b"], "n": [2, 1]}
    assert OrderedSet("ba").to_arrow().to_pydict() == {"key": ["b", "a"]}
    assert OrderedZHash().to_arrow(["a", "b", "c"]).to_pydict() == {"a": [], "b": [], "c": []}


def test_nan_key_is_null_unless_the_column_has_floats():
    assert OrderedSet([math.nan, "a"]).to_arrow()["key"].to_pylist() == [None, "a"]
    assert repr(OrderedSet([math.nan, 0.5]).to_arrow()["key"].to_pylist()) == "[nan, 0.5]"


def test_nanoseconds_are_preserved():
    moment = pytest.importorskip("pandas").Timestamp(1, tz="Europe/Oslo")
    assert OrderedSet([moment]).to_arrow()["key"].cast("int64").to_pylist() == [1]


@pytest.mark.parametrize(
    ("model", "names", "error", "message"),
    [
        ({1: 0, "b": 0}, None, TypeError, "the key 'b' to Arrow: str in a column of int"),
        ({"a": 1, "b": 0.5}, None, TypeError, "the value of 'b'"),
        ({"a": 1, "b": True}, None, TypeError, "the value of 'b'"),
        ({"a": -1, "b": 2**63}, None, TypeError, "the value of 'b'"),
        ({"a": 2**64}, None, TypeError, "the value of 'a'"),
        ({(1, 2): 0, (3,): 0}, None, TypeError, r"the key \(3,\)"),
        ({"a": datetime.date.min, "b": datetime.datetime.max}, None, TypeError, "the value of 'b'"),
        ({"\ud800": 0}, None, ValueError, "surrogate"),
        ({"a": 1}, ["x"], ValueError, r"names must have 2 items.*\['x'\]"),
        ({"a": 1}, "xy", TypeError, "names must be an iterable of str, not 'xy'"),
    ],
)
def test_unrepresentable_table_raises_and_names_the_cause(model, names, error, message):
    with pytest.raises(error, match=message):
        OrderedZHash(model).to_arrow(names)


@pytest.mark.parametrize(
    ("value", "arrow_type"),
    [
        (127, pa.int8()),
        (2**64 - 1, pa.uint64()),
        (2, pa.float32()),
        (2.0, pa.int64()),
        (True, pa.bool_()),
        ("é" * 20, pa.string()),
        ("a", pa.dictionary(pa.int8(), pa.string())),
        (b"ab", pa.binary(2)),
        (uuid.UUID(int=2**100), pa.uuid()),
        (datetime.date(2024, 2, 29), pa.date32()),
        (decimal.Decimal("1.5"), pa.decimal128(4, 2)),
    ],
    ids=str,
)
def test_get_many_returns_the_requested_type(value, arrow_type):
    result = OrderedZHash(a=value).get_many(pa.array(["a", "b"] * 2000), None, dtype=arrow_type)
    assert result.type == arrow_type and result.to_pylist() == [value, None] * 2000


def test_get_many_converts_tuples_to_a_struct():
    result = OrderedZHash(a=("x", 1)).get_many(
        iter("ab"), None, dtype=pa.struct({"s": pa.string(), "n": pa.int8()})
    )
    assert result.to_pylist() == [{"s": "x", "n": 1}, None]


@pytest.mark.parametrize(
    ("value", "arrow_type"),
    [
        (128, pa.int8()),
        (-1, pa.uint64()),
        (0.5, pa.int64()),
        (0.1, pa.float32()),
        (2**53 + 1, pa.float64()),
        ("1", pa.int64()),
        (1, pa.string()),
        (datetime.datetime(2024, 1, 1, 12), pa.date32()),
        (datetime.datetime(2024, 1, 1), pa.timestamp("us", "UTC")),
    ],
    ids=str,
)
def test_get_many_rejects_an_inexact_cast(value, arrow_type):
    with pytest.raises(ValueError, match="cannot represent"):
        OrderedZHash(a=value).get_many(["a"], dtype=arrow_type)


def test_peak_memory_is_the_result_plus_a_constant():
    table = Counter(f"https://example.org/{n:07}" for n in range(100_000))
    table.to_arrow()
    tracemalloc.start()
    try:
        result = table.to_arrow()
        peak_size = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_size < 1.1 * result.nbytes + 100_000


def test_export_does_not_leak():
    table = OrderedZHash({("a" * 30, datetime.date.min): 1.5, (None, None): None})
    assert_no_leak(lambda: (table.to_arrow(), table.get_many(list(table), dtype=pa.float64())))
