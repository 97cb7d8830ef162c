"""The dtype of batch results, and indexing of views with index arrays."""

import array
import math
from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.batch.oracle import assert_array_matches
from tests.support import for_each_layout, to_typed_form
from zhash import OrderedZHash

np = pytest.importorskip("numpy")

NUMBERS = [0, -3, 2**53, 2**53 + 1, 2**63 - 1, -(2**63), 2**70, 2**70 + 1, 0.5, 2.0, -0.0, math.nan, math.inf]


@given(
    st.lists(st.sampled_from([*NUMBERS, True, None]), min_size=1, max_size=4), st.sampled_from([1, 5, 300])
)
def test_dtype_is_the_narrowest_lossless_dtype(values, repeat_count):
    *stored_values, default = values
    keys = np.tile(np.repeat(np.arange(len(values)), repeat_count), 2)
    result = OrderedZHash(enumerate(stored_values)).get_many(keys, default)
    assert_array_matches(result, [values[key] for key in keys])


@pytest.mark.parametrize("default", [np.int8(-1), np.float32(0.5), np.True_, np.str_("a")], ids=repr)
def test_numpy_scalar_default_is_converted_to_python_scalar(default):
    assert_array_matches(OrderedZHash().get_many(np.array([1]), default), [default.item()])


def is_representable(dtype, value):
    if np.dtype(dtype).kind == "f":
        with np.errstate(over="ignore"):
            return value != value or np.dtype(dtype).type(float(value)).item() == value
    low, high = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return low <= value <= high and value == int(value)


@given(
    st.sampled_from(["bool", "int8", "uint8", "int64", "uint64", "float16", "float32", "float64"]),
    st.lists(st.sampled_from([*NUMBERS, 1, True, 200, 0.1, 2**24 + 1, 2**63, 2.0**63]), max_size=3),
)
def test_explicit_dtype_represents_each_value_exactly_or_raises(dtype, values):
    table = OrderedZHash(enumerate(values))
    if all(is_representable(dtype, value) for value in values):
        result = table.get_many(list(table), dtype=dtype)
        assert result.dtype == dtype
        assert all(
            actual == expected or expected != expected
            for actual, expected in zip(result.tolist(), values, strict=True)
        )
    else:
        with pytest.raises(ValueError, match=f"{dtype} cannot represent"):
            table.get_many(list(table), dtype=dtype)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("int64", "12"),
        ("int64", None),
        ("float64", None),
        ("float64", Decimal("0.1")),
        ("float64", 1j),
        ("float64", np.complex128(1j)),
        ("float64", np.int64(2**53 + 1)),
        ("M8[s]", np.datetime64(1, "ns")),
        ("bool", "yes"),
        ("U2", "abc"),
        ("U", "a\0"),
        ("U", 1),
        ("M8[D]", datetime(2024, 1, 1, 12)),
        ("M8[ns]", datetime(3000, 1, 1)),
    ],
)
def test_lossy_conversion_to_dtype_raises_value_error(dtype, value):
    with pytest.raises(ValueError, match="cannot represent"):
        OrderedZHash(key=value).get_many(["key"], dtype=dtype)


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        ("U", ["a", "abc"]),
        ("S3", [b"a", b"abc"]),
        ("int8", [np.int64(3), np.True_]),
        ("M8[ns]", [np.datetime64(1, "s")]),
        ("complex128", [1, 0.5, 2j]),
        ("M8[D]", [date(2024, 1, 1), None]),
        ("M8[ns]", [date(2024, 1, 1), datetime(2024, 1, 1, 12)]),
    ],
)
def test_string_temporal_and_other_dtypes_match_numpy(dtype, values):
    result, expected = (
        OrderedZHash(enumerate(values)).get_many(range(len(values)), dtype=dtype),
        np.array(values, dtype),
    )
    assert (result.dtype, result.tolist()) == (expected.dtype, expected.tolist())


def test_object_dtype_keeps_each_type():
    result = OrderedZHash(a=1, b=0.5).get_many(["a", "b"], dtype=object)
    assert result.dtype == object and to_typed_form(result.tolist()) == to_typed_form([1, 0.5])


def test_long_result_is_converted_to_dtype_in_chunks():
    keys = np.arange(300_000) // 1000
    table = OrderedZHash((key, key if key < 200 else float(key)) for key in range(300))
    result = table.get_many(keys, dtype="int16")
    assert result.dtype == "int16" and np.array_equal(result, keys)
    with pytest.raises(ValueError, match="uint8 cannot represent the value 256"):
        table.get_many(keys, dtype="uint8")


# ---- Index arrays


@for_each_layout
def test_views_accept_index_lists_and_arrays(build_table):
    table, indices = build_table(), [2, 0, -1, 2] * 20
    for view in (table.keys(), table.values(), table.items()):
        expected = [list(view)[index] for index in indices]
        assert view[indices] == view[array.array("i", indices)] == expected
        assert_array_matches(view[np.array(indices, "int8")], expected)
        assert view[[]] == [] and view[np.int64(2)] == view[np.array(2)] == expected[0]


def test_indexing_keys_with_codes_creates_one_object_per_key():
    words, table = np.array(["to", "be", "or", "not", "to", "be"]), OrderedZHash()
    decoded = table.keys()[table.factorize(words)]
    assert decoded.tolist() == words.tolist() and decoded[0] is decoded[4]


@pytest.mark.parametrize(
    ("indices", "error"),
    [
        ([0, 2], IndexError),
        ([-3], IndexError),
        ([2**70], IndexError),
        (np.array([2**64 - 1], "uint64"), IndexError),
        ([0.0], TypeError),
        ([True, False], TypeError),
        (np.array([True, False]), TypeError),
        (np.array([0.0]), TypeError),
        (np.zeros((1, 2), int), ValueError),
        ("0", TypeError),
        ((0, 1), TypeError),
        ({0, 1}, TypeError),
    ],
    ids=repr,
)
def test_invalid_indices_are_rejected(indices, error):
    with pytest.raises(error):
        OrderedZHash(a=1, b=2).keys()[indices]


@for_each_layout
def test_keys_index_returns_the_index_in_iteration_order(build_table):
    table = build_table()
    assert [table.keys().index(key) for key in table] == list(range(len(table)))
    first_key = next(iter(table))
    del table[first_key]
    assert [table.keys().index(key) for key in table] == list(range(len(table)))
    with pytest.raises(ValueError, match="not in"):
        table.keys().index(first_key)
