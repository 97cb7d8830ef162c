"""The rows of a dataframe, struct column or matrix are the tuples that a loop would use."""

import collections
import datetime
import decimal
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import loops
from tests.allocation import assert_no_leak
from tests.batch.oracle import convert_to_list
from tests.support import LARGE_COUNT, assert_matches_model
from zhash import Counter, OrderedSet, OrderedZHash

np = pytest.importorskip("numpy")
pa = pytest.importorskip("pyarrow")

FIELDS_BY_TYPE = {
    pa.int8(): [0, 1, -128],
    pa.int64(): [0, 1, 300, -(2**63), 2**63 - 1],
    pa.uint64(): [1, 2**64 - 1],
    pa.float64(): [0.0, -0.0, 1.0, 0.1, math.nan, math.inf],
    pa.bool_(): [True, False],
    pa.string(): ["", "a", "é", "€", "😀", "a" * 17, "é" * 300],
    pa.large_binary(): [b"", b"a", b"\xff" * 40],
    pa.date32(): [datetime.date(1969, 12, 31), datetime.date(2024, 2, 29)],
    pa.decimal128(5, 2): [decimal.Decimal("1.00"), decimal.Decimal("0.25")],
}


@st.composite
def generate_tables(draw):
    """Each column is a slice, with nulls and its own chunk boundary."""
    row_count, columns = draw(st.integers(0, 40)), {}
    for index, arrow_type in enumerate(
        draw(st.lists(st.sampled_from(list(FIELDS_BY_TYPE)), min_size=1, max_size=4))
    ):
        offset, boundary = draw(st.integers(0, 9)), draw(st.integers(0, row_count))
        fields = st.sampled_from([*FIELDS_BY_TYPE[arrow_type], None])
        items = draw(st.lists(fields, min_size=offset + row_count, max_size=offset + row_count))
        array = pa.array(items, arrow_type)[offset:]
        if arrow_type == pa.string() and draw(st.booleans()):
            array = array.dictionary_encode()
        columns[f"c{index}"] = pa.chunked_array([array[:boundary], array[boundary:]])
    return pa.table(columns)


def list_rows(columns):
    return list(zip(*map(convert_to_list, columns), strict=True))


def assert_calls_match_loops(make_frame, rows):
    for name in loops.BATCH_CALL_NAMES:
        model = {key: code for code, key in enumerate(dict.fromkeys(rows[: len(rows) // 2]))}
        table = OrderedZHash(model)
        extra = {"get_many": [-1], "set_many": [range(len(rows))]}.get(name, [])
        expected = getattr(loops, name)(model, rows, *extra)
        result = getattr(table, name)(make_frame(), *extra)
        assert (result.tolist() if type(expected) is list else result) == expected
        assert_matches_model(table, model)
    assert_matches_model(Counter(make_frame()), collections.Counter(rows))


ARROW_CONTAINERS = {
    "table": lambda table: table,
    "stream": pa.Table.to_reader,
    "struct": lambda table: pa.StructArray.from_arrays(
        [c.combine_chunks() for c in table], table.column_names
    ),
    "batch": lambda table: pa.record_batch([c.combine_chunks() for c in table], table.column_names),
}


@pytest.mark.parametrize("convert", ARROW_CONTAINERS.values(), ids=ARROW_CONTAINERS)
@given(generate_tables())
def test_arrow_rows_match_the_loop(convert, table):
    assert_calls_match_loops(lambda: convert(table), list_rows(table.columns))


@given(generate_tables())
def test_polars_rows_match_the_loop(table):
    frame = pytest.importorskip("polars").from_arrow(table, rechunk=False)
    assert_calls_match_loops(lambda: frame, list_rows(frame.get_columns()))


@given(generate_tables(), st.booleans(), st.sampled_from([1, -1, 2]))
def test_pandas_rows_match_the_loop(table, is_arrow_backed, step):
    pd = pytest.importorskip("pandas")
    frame = table.to_pandas(types_mapper=pd.ArrowDtype if is_arrow_backed else None).iloc[::step]
    assert_calls_match_loops(lambda: frame, list_rows(column for _, column in frame.items()))


@pytest.mark.parametrize("dtype", ["int64", ">i2", "float32", "U3", "object"])
@pytest.mark.parametrize("column_count", [1, 2, 3])
@pytest.mark.parametrize("order", "CF")
def test_matrix_rows_match_the_loop(dtype, column_count, order):
    matrix = (np.arange(3000 * column_count) % 701).reshape(-1, column_count).astype(dtype, order=order)
    assert_calls_match_loops(lambda: matrix, list(map(tuple, matrix.tolist())))


def test_large_frame_matches_the_loop():
    numbers = np.arange(3 * LARGE_COUNT) * 7919 % (2 * LARGE_COUNT)
    table = pa.table({"a": [f"é{n}" * (n % 9) for n in numbers], "b": numbers, "c": numbers / 4})
    assert_calls_match_loops(lambda: table, list_rows(table.columns))


def test_null_row_of_a_struct_column_is_none():
    column = pa.array([{"a": 0}, {"a": 1}, None, {"a": None}])[1:]
    assert list(Counter(column)) == list(Counter(pa.chunked_array([column]))) == [(1,), None, (None,)]


def test_fromkeys_and_set_constructor_iterate_over_column_names():
    frame = pytest.importorskip("pandas").DataFrame({"a": [1], "b": [2]})
    assert list(OrderedZHash.fromkeys(frame)) == list(OrderedSet(frame)) == ["a", "b"]


def test_frame_without_columns_is_rejected():
    with pytest.raises(ValueError, match="keys must have at least one column"):
        OrderedZHash().add_many(pa.table({}))


def test_reading_a_frame_does_not_leak():
    table = pa.table({"a": ["x" * 30, None] * 50, "b": [datetime.date(2024, 1, 1)] * 100, "c": range(100)})
    assert_no_leak(lambda: (Counter(table), Counter(table.select(["a", "c"]))))
