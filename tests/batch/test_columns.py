"""A column of any library matches its list, including slices, nulls and empty chunks."""

import math
import random
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.batch.oracle import assert_array_matches, assert_calls_match_loops, convert_to_list
from tests.support import assert_matches_model
from zhash import Counter, OrderedZHash, defaultdict

np = pytest.importorskip("numpy")

limit_examples = settings(max_examples=settings.default.max_examples // 12)

# The code points at each boundary between UTF-8 sequence lengths and between CPython string kinds.
CHARACTERS = "ab\0\x7f\x80\xff\u0100\u07ff\u0800\ud7ff\ue000\uffff\U00010000\U0010ffff"
strings = st.text("ab", max_size=40) | st.builds(
    lambda prefix_length, middle, suffix_length: "x" * prefix_length + middle + "y" * suffix_length,
    st.integers(0, 20),
    st.text(CHARACTERS, max_size=5),
    st.integers(0, 20),
)
byte_strings = st.binary(max_size=3) | strings.map(str.encode)
datetimes = st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1))
second_datetimes = datetimes.map(lambda value: value.replace(microsecond=0))
date_values = datetimes.map(datetime.date)
durations = st.timedeltas(timedelta(-9), timedelta(9))
decimals = st.decimals(-9, 9, places=2)


def make_int_strategy(name):
    limits = np.iinfo(name.lower())
    return st.sampled_from([limits.min, limits.max, limits.max // 2 + 1]) | st.integers(0, 9)


INT_DTYPES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
NULLABLE_INT_DTYPES = [name.replace("u", "U").replace("int", "Int") for name in INT_DTYPES]


def draw_rows(data, items, has_nulls=True):
    """Draw rows from at most 8 items. 1100 rows span several row batches and enable the lookup cache."""
    distinct_items = data.draw(st.lists(items | st.none() if has_nulls else items, min_size=1, max_size=8))
    count = data.draw(st.sampled_from([0, 1, 2, 9, 300, 1100]))
    return random.Random(count).choices(distinct_items, k=count)


def assert_column_matches_list(data, column, steps=(1,)):
    start, step = data.draw(st.integers(0, 11)), data.draw(st.sampled_from(steps))
    for part in (column, column[start:] if step == 1 else column[start:][::step]):
        assert_calls_match_loops(part, convert_to_list(part))


# ---- NumPy

NUMPY_ITEMS = {
    "U": strings | st.just("\ud800a\udc00"),
    ">U50": strings,
    "S": byte_strings,
    "T": strings,
    "O": strings | st.floats() | st.integers() | st.none(),
    "M8[h]": second_datetimes | st.none(),
    ">M8[us]": datetimes | st.none(),
    "m8[us]": durations | st.none(),
    "c16": st.complex_numbers(allow_nan=False),
    "i2,U3": st.tuples(st.integers(0, 3), st.text("ab", max_size=3)),
}


@pytest.mark.parametrize("dtype", NUMPY_ITEMS)
@limit_examples
@given(data=st.data())
def test_numpy_array_matches_its_list(dtype, data):
    if dtype == "T" and not hasattr(np.dtypes, "StringDType"):
        pytest.skip("needs NumPy 2")
    assert_column_matches_list(data, np.array(draw_rows(data, NUMPY_ITEMS[dtype], False), dtype), (1, 2, -1))


@pytest.mark.parametrize("dtype", ["int8", "int64", "uint32", "uint64", ">i8"])
@limit_examples
@given(data=st.data())
def test_two_column_integer_array_is_read_as_tuple_keys(dtype, data):
    components = make_int_strategy(dtype)
    pairs = np.array(draw_rows(data, st.tuples(components, components), False), dtype).reshape(-1, 2)
    for layout in (pairs, np.asfortranarray(pairs), pairs[::-1, ::-1]):
        rows = list(map(tuple, layout.tolist()))
        table, model = OrderedZHash.fromkeys(rows[:1], 0), dict.fromkeys(rows[:1], 0)
        assert_array_matches(table.contains_many(layout), [row in model for row in rows])
        assert_array_matches(table.factorize(layout), [model.setdefault(row, len(model)) for row in rows])
        assert_matches_model(table, model)


# ---- pandas

PANDAS_ITEMS = {
    **{name: make_int_strategy(name) for name in NULLABLE_INT_DTYPES},
    "Float32": st.floats(width=32),
    "Float64": st.floats(),
    "float64": st.floats(),
    "boolean": st.booleans(),
    "object": strings | st.floats(),
    "str": strings,
    "string[python]": strings,
    "string[pyarrow]": strings,
    "int64[pyarrow]": make_int_strategy("int64"),
    "double[pyarrow]": st.floats(),
    "bool[pyarrow]": st.booleans(),
    "date32[pyarrow]": date_values,
    "timestamp[us][pyarrow]": datetimes,
    "datetime64[ns]": datetimes,
    "datetime64[s, UTC]": second_datetimes.map(lambda value: value.replace(tzinfo=UTC)),
    "timedelta64[us]": durations,
    "period[D]": date_values.map(date.isoformat),
}


@pytest.mark.parametrize("dtype", PANDAS_ITEMS)
@limit_examples
@given(data=st.data())
def test_pandas_column_matches_its_list(dtype, data):
    pd = pytest.importorskip("pandas")
    if "pyarrow" in dtype:
        pytest.importorskip("pyarrow")
    series = pd.Series(draw_rows(data, PANDAS_ITEMS[dtype]), dtype=dtype)
    if data.draw(st.booleans()):
        series = pd.concat([series, series[:0], series[1:]], ignore_index=True)
    wrap = data.draw(st.sampled_from([pd.Series, pd.Index, lambda series: series.array]))
    assert_column_matches_list(data, wrap(series), (1, 2, -1))


@pytest.mark.parametrize(
    "dtype", ["str", "string[python]", "object", "Int64", "float64", "boolean", "datetime64[ns]", "period[D]"]
)
@limit_examples
@given(data=st.data())
def test_pandas_categorical_matches_its_list(dtype, data):
    pd = pytest.importorskip("pandas")
    series = pd.Series(draw_rows(data, PANDAS_ITEMS[dtype]), dtype=dtype).astype("category")
    assert_column_matches_list(data, series, (1, -1))


# ---- Arrow

ARROW_ITEMS = {
    **{(name,): make_int_strategy(name) for name in INT_DTYPES},
    ("float16",): st.floats(width=16),
    ("float32",): st.floats(width=32),
    ("float64",): st.floats(),
    ("bool_",): st.booleans(),
    ("null",): st.none(),
    **{(name,): strings for name in ("string", "large_string", "string_view")},
    **{(name,): byte_strings for name in ("binary", "large_binary", "binary_view")},
    **{("binary", size): st.binary(min_size=size, max_size=size) for size in (0, 3, 16, 20)},
    ("date32",): date_values,
    ("date64",): date_values,
    ("time64", "us"): st.times(),
    ("timestamp", "s"): second_datetimes,
    ("timestamp", "us", "UTC"): datetimes,
    ("duration", "us"): durations,
    ("decimal128", 5, 2): decimals,
    ("decimal256", 5, 2): decimals,
    ("uuid",): st.uuids().map(lambda value: value.bytes),
    ("bool8",): st.integers(0, 2),
}


def build_arrow_array(pa, rows, name, *parameters):
    return pa.array(rows, getattr(pa, name)(*parameters))


def split_into_chunks(pa, data, array):
    boundaries = sorted(data.draw(st.lists(st.integers(0, len(array)), max_size=4)) * 2)
    chunks = [
        array[start:stop] for start, stop in zip([0, *boundaries], [*boundaries, len(array)], strict=True)
    ]
    return pa.chunked_array(chunks) if boundaries else array


@pytest.mark.parametrize("kind", ARROW_ITEMS, ids=lambda kind: "-".join(map(str, kind)))
@limit_examples
@given(data=st.data())
def test_arrow_array_matches_its_list(kind, data):
    pa = pytest.importorskip("pyarrow")
    assert_column_matches_list(
        data, split_into_chunks(pa, data, build_arrow_array(pa, draw_rows(data, ARROW_ITEMS[kind]), *kind))
    )


@pytest.mark.parametrize("name", ["string", "string_view", "int64", "float64", "bool_", "date32", "null"])
@limit_examples
@given(data=st.data())
def test_arrow_dictionary_array_matches_its_list(name, data):
    """Each chunk has its own dictionary, which may contain nulls and duplicates."""
    pa, chunks = pytest.importorskip("pyarrow"), []
    code_type = data.draw(st.sampled_from(["int8", "uint8", "int32", "uint64"]))
    for _ in range(data.draw(st.integers(1, 3))):
        items = data.draw(st.lists(ARROW_ITEMS[name,] | st.none(), min_size=2, max_size=6))
        codes = build_arrow_array(pa, draw_rows(data, st.integers(0, len(items) - 2)), code_type)
        chunks.append(pa.DictionaryArray.from_arrays(codes, build_arrow_array(pa, items, name)[1:]))
    assert_column_matches_list(data, pa.chunked_array(chunks))


POLARS_ITEMS = {
    "Int8": make_int_strategy("int8"),
    "UInt64": make_int_strategy("uint64"),
    "Int128": st.integers(-(2**100), 2**100),
    "Float64": st.floats(),
    "Boolean": st.booleans(),
    "String": strings,
    "Binary": byte_strings,
    "Categorical": strings,
    "Date": date_values,
    "Time": st.times(),
    "Datetime": datetimes,
    "Duration": durations,
    "Null": st.none(),
    "Object": st.sampled_from([uuid.UUID(int=1), Decimal(1), time(1)]),
}


@pytest.mark.parametrize("dtype", POLARS_ITEMS)
@limit_examples
@given(data=st.data())
def test_polars_series_matches_its_list(dtype, data):
    pl = pytest.importorskip("polars")
    series = pl.Series(draw_rows(data, POLARS_ITEMS[dtype]), dtype=getattr(pl, dtype))
    if data.draw(st.booleans()):
        series = pl.concat([series, series[:0], series[1:]], rechunk=False)
    assert_column_matches_list(data, series)


# ---- Long columns

LONG_COLUMN_BUILDERS = {
    "ints": lambda numbers: numbers * 2**33 - 5,
    "small ints": lambda numbers: numbers.astype("int32"),
    "floats": lambda numbers: np.where(numbers % 7 == 3, np.nan, numbers / 4),
    "U": lambda numbers: np.char.add(numbers.astype("U"), "é€" * 4),
    "hours": lambda numbers: numbers.astype("M8[h]"),
    "Int64": lambda numbers: pytest.importorskip("pandas").arrays.IntegerArray(numbers, numbers % 7 == 3),
    "category": lambda numbers: pytest.importorskip("pandas").Categorical(numbers.astype("U")),
    "string": lambda numbers: pytest.importorskip("pyarrow").array(
        numbers.astype("U"), mask=numbers % 7 == 3
    ),
}


@pytest.mark.parametrize("distinct_count", [200, 25_000])
@pytest.mark.parametrize("kind", LONG_COLUMN_BUILDERS)
def test_long_column_matches_its_list(kind, distinct_count):
    column = LONG_COLUMN_BUILDERS[kind](np.random.default_rng(0).integers(0, distinct_count, 70_000))
    items, table, model = convert_to_list(column), OrderedZHash(), {}
    table.add_many(column[:distinct_count])
    for item in items[:distinct_count]:
        model[item] = model.get(item, 0) + 1
    assert_matches_model(table, model)
    assert table.get_many(column, -1).tolist() == [model.get(item, -1) for item in items]
    assert table.contains_many(column).tolist() == [item in model for item in items]
    model.clear()
    assert OrderedZHash().factorize(column).tolist() == [model.setdefault(item, len(model)) for item in items]


def test_string_too_long_for_the_scratch_buffer_is_found():
    pa = pytest.importorskip("pyarrow")
    rows = ["é" * size + str(number % 3) for number in range(100) for size in (300, 9000)]
    for column in (pa.array(rows), np.array(rows)):
        assert_calls_match_loops(column, rows)


def test_one_object_is_created_per_distinct_date():
    table = OrderedZHash()
    table.set_many(range(70_000), (np.arange(70_000) % 3).astype("M8[D]"))
    assert len(set(map(id, table.values()))) == 3


# ---- Dictionary-encoded and sparse columns


def build_multi_index(pd):
    levels = [["b", None, "a"], [2**53 + 1, 7, 2**53], pd.to_datetime(["2020-01-02", "2020-01-01", None])]
    return pd.MultiIndex.from_product(levels)


ENCODED_COLUMN_BUILDERS = {
    "MultiIndex": build_multi_index,
    "categories": lambda pd: pd.Categorical([*pd.date_range("2020-01-01", periods=26)[::-1], None]),
    "sparse": lambda pd: pd.arrays.SparseArray([0, 0, 1.5, 0, math.nan] * 500, fill_value=0.0),
    "sparse dates": lambda pd: pd.arrays.SparseArray(
        np.arange(1400).view("M8[s]"), fill_value=pd.Timestamp(0)
    ),
}


@pytest.mark.parametrize("rows", [slice(None), slice(None, None, -1), slice(-2, None), slice(0)], ids=str)
@pytest.mark.parametrize("build_column", ENCODED_COLUMN_BUILDERS.values(), ids=ENCODED_COLUMN_BUILDERS)
def test_encoded_column_matches_its_list_when_reversed_or_sliced(build_column, rows):
    column = build_column(pytest.importorskip("pandas"))[rows]
    table, model = OrderedZHash(), {}
    expected = [model.setdefault(item, len(model)) for item in convert_to_list(column)]
    assert table.factorize(column).tolist() == expected
    assert table == model


@pytest.mark.parametrize("step", [-1, -2])
@pytest.mark.parametrize("container", ["MultiIndex", "Categorical"])
def test_each_level_or_category_is_converted_a_bounded_number_of_times(container, step, monkeypatch):
    pd = pytest.importorskip("pandas")
    dates, converted_counts = pd.date_range("2020-01-01", periods=20_000, freq="min"), []
    column = (pd.Categorical(dates) if container == "Categorical" else pd.MultiIndex.from_arrays([dates]))[
        ::step
    ]
    iterate_dates = pd.arrays.DatetimeArray.__iter__

    def count_and_iterate(array):
        converted_counts.append(len(array))
        return iterate_dates(array)

    monkeypatch.setattr(pd.arrays.DatetimeArray, "__iter__", count_and_iterate)
    assert len(Counter(column)) == len(column)
    assert sum(converted_counts) == len(column) and len(converted_counts) < 10


# ---- Other dtypes, and fromkeys


@pytest.mark.parametrize("name", ["float8_e5m2", "bfloat16", "int4"])
def test_user_defined_dtype_matches_its_list(name):
    column = np.array([1, 2, 1], getattr(pytest.importorskip("ml_dtypes"), name))
    assert_calls_match_loops(column, column.tolist())


class Subclass(OrderedZHash):
    pass


@pytest.mark.parametrize("cls", [OrderedZHash, Subclass, defaultdict])
def test_fromkeys_reads_a_column_as_the_batch_calls_do(cls):
    pa, pd = pytest.importorskip("pyarrow"), pytest.importorskip("pandas")
    columns = [
        np.arange(3),
        np.array([[1, 2], [1, 2]]),
        np.array([5, 6], "M8[ns]"),
        pa.array(["a", None, "a"]),
        pd.Series([math.nan, 0.5, math.nan]),
        memoryview(np.array([math.nan, math.nan])),
    ]
    for column in columns:
        expected = OrderedZHash()
        expected.set_many(column, ["value"] * len(column))
        assert_matches_model(cls.fromkeys(column, "value"), expected)


def test_fromkeys_iterates_a_dataframe_and_a_string_as_dict_does():
    for iterable in (
        pytest.importorskip("pandas").DataFrame({"a": [1], "b": [2]}),
        "ab",
        b"ab",
        np.ma.array([1, 2]),
    ):
        assert OrderedZHash.fromkeys(iterable) == dict.fromkeys(iterable)


# ---- NaN

NAN_COLUMN_BUILDERS = {
    "float32": lambda: np.array([1, math.nan, -math.nan], "float32"),
    "longdouble": lambda: np.array([1, math.nan, math.nan], np.longdouble),
    "complex": lambda: np.array([1, math.nan, math.nan], complex),
    "object": lambda: np.array([1, math.nan, np.float32("nan")], object),
    "category": lambda: pytest.importorskip("pandas").Series([1, None, None], dtype="category"),
    "sparse": lambda: pytest.importorskip("pandas").Series([1, None, None], dtype="Sparse[float]"),
    "str": lambda: pytest.importorskip("pandas").Series(["a", math.nan, math.nan]),
    "arrow": lambda: pytest.importorskip("pyarrow").array([1, math.nan, -math.nan]),
    "polars": lambda: pytest.importorskip("polars").Series([1.0, math.nan, math.nan]),
}


@pytest.mark.parametrize("build_column", NAN_COLUMN_BUILDERS.values(), ids=NAN_COLUMN_BUILDERS)
def test_nans_of_a_column_are_the_null_key(build_column):
    table = OrderedZHash()
    assert table.factorize(build_column()).tolist() == [0, 1, 1]
    assert table.keys()[1] is math.nan
    table = OrderedZHash({np.nan: 5})
    assert table.get_many(build_column(), -1).tolist() == [-1, 5, 5]
    table.add_many(build_column())
    assert len(table) == 2 and table[np.nan] == 7


def test_rows_that_contain_nan_are_one_key():
    pd = pytest.importorskip("pandas")
    records = np.array([(1, math.nan)] * 2, "i8,f8")
    for rows in (records, pd.MultiIndex.from_arrays([[1, 1], [math.nan] * 2])):
        assert OrderedZHash().factorize(rows).tolist() == [0, 0]


def test_null_row_of_a_multi_index_is_one_key_whatever_the_dtype_of_its_level():
    from_tuples = pytest.importorskip("pandas").MultiIndex.from_tuples
    table, index = OrderedZHash(), from_tuples([(1, 1), (None, 1)])
    assert table.factorize(index).tolist() == [0, 1]
    assert table.factorize(from_tuples([(None, 1)])).tolist() == [table[index[1]]] == [1]


def test_nan_objects_in_a_list_remain_distinct_keys():
    assert OrderedZHash({np.nan: 0}).factorize([math.nan, float("nan"), float("nan")]) == [0, 1, 2]


# ---- Similar rows


@pytest.mark.parametrize("name", ["string", "large_binary", "string_view"])
@pytest.mark.parametrize("size", [15, 16, 17, 33, 70])
def test_strings_that_differ_at_one_index_are_distinct_keys(name, size):
    pa, table, model = pytest.importorskip("pyarrow"), OrderedZHash(), {}
    distinct_items = ["a" * index + "b" + "a" * (size - index - 1) for index in range(size)] + [
        "a" * size,
        "",
    ]
    rows = random.Random(0).choices(distinct_items, k=6000)
    column = pa.chunked_array(
        [build_arrow_array(pa, rows[start : start + 1500], name) for start in range(0, 6000, 1500)]
    )
    assert table.factorize(column).tolist() == [
        model.setdefault(item, len(model)) for item in convert_to_list(column)
    ]


def test_dates_first_seen_in_later_row_batches_are_converted():
    column = (np.arange(30_000) // 7).astype("M8[h]")
    table, model = OrderedZHash(), {}
    assert table.factorize(column).tolist() == [
        model.setdefault(item, len(model)) for item in convert_to_list(column)
    ]
    assert_matches_model(table, model)
