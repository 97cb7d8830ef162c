"""Batch calls and views with NumPy and pandas."""

import math
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import loops
from tests.batch.oracle import assert_array_matches, assert_calls_match_loops, convert_to_list
from tests.support import IntSubclass, assert_matches_model, build_unboxed_table
from zhash import OrderedZHash

np = pytest.importorskip("numpy")
array_strategies = pytest.importorskip("hypothesis.extra.numpy")

DTYPES = ["?", "i1", "u1", *(order + code for order in "<>" for code in "i2 i4 i8 u2 u4 u8 f2 f4 f8".split())]


def make_read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype)


def make_unaligned_array(array):
    records = np.zeros(len(array), [("padding", "u1"), ("field", array.dtype)])
    records["field"] = array
    return records["field"]


ARRAY_LAYOUTS = [
    lambda array: array,
    lambda array: np.tile(array, 30),
    lambda array: np.tile(array, 60)[::-3],
    lambda array: np.broadcast_to(array[:1], 3 * len(array)),
    make_read_only,
    make_unaligned_array,
]


@pytest.fixture
def pd():
    return pytest.importorskip("pandas")


@pytest.mark.parametrize("dtype", DTYPES)
@settings(max_examples=settings.default.max_examples // 10)
@given(data=st.data())
def test_typed_array_is_read_as_its_list(dtype, data):
    base_array = data.draw(array_strategies.arrays(dtype, st.integers(0, 12)))
    for apply_layout in ARRAY_LAYOUTS:
        array = apply_layout(base_array)
        assert_calls_match_loops(array, convert_to_list(array))
        table, model, groups = OrderedZHash(), {}, [n % 3 for n in range(len(array))]
        table.add_many(groups, array)
        loops.add_many(model, groups, array.tolist())
        assert_matches_model(table, model)


@pytest.mark.parametrize("dtype", DTYPES[1:])
def test_extremes_of_each_dtype_are_exact(dtype):
    if np.dtype(dtype).kind == "f":
        limits = np.finfo(dtype)
        extremes = [limits.min, limits.max, limits.smallest_subnormal, -0.0, 0.0, math.inf, math.nan]
    else:
        limits = np.iinfo(dtype)
        extremes = [limits.min, limits.max, limits.max // 2, limits.max // 2 + 1, 1]
    array = np.array(extremes, dtype)
    assert_calls_match_loops(array, convert_to_list(array))


def test_every_nan_maps_to_the_key_math_nan():
    table = OrderedZHash()
    assert table.factorize(np.array([math.nan, 1, -math.nan])).tolist() == [0, 1, 0]
    assert table.factorize(np.array([math.nan], "f4")).tolist() == [0]
    assert table.keys()[0] is math.nan


@pytest.mark.parametrize("container", ["Series", "Index"])
@pytest.mark.parametrize("dtype", ["int64", "uint8", "float32", "bool"])
def test_pandas_column_with_numpy_dtype_is_read_as_typed_array(pd, container, dtype):
    source = getattr(pd, container)(np.array([3, 0, 3, 7, 1], dtype))[::-1]
    assert_calls_match_loops(source, source.tolist())


@pytest.mark.parametrize(
    "build_column",
    [
        lambda pd: pd.Series([2**53 + 1, 2**53], dtype="Int64"),
        lambda pd: pd.Series(["b", "a", "b"]),
        lambda pd: pd.Series([7, 5, 7], dtype="category"),
        lambda pd: pd.Series(pd.to_datetime(["2020-01-01", "2021-01-01"])),
        lambda pd: pd.date_range("2020-01-01", periods=2, tz="UTC"),
        lambda pd: pd.MultiIndex.from_tuples([(1, "a"), (2, "b")]),
        lambda pd: pd.RangeIndex(9, 0, -2),
        lambda pd: pd.array([1, 2], dtype="Int8"),
    ],
)
def test_other_pandas_columns_match_their_lists_without_casting(pd, build_column):
    assert_calls_match_loops(build_column(pd), build_column(pd).tolist())


def test_nullable_int_column_with_nulls_is_not_rounded(pd):
    table = OrderedZHash()
    table.add_many(pd.Series([2**53 + 1, None, 2**53, None], dtype="Int64"))
    assert table.get_many([2**53 + 1, 2**53, pd.NA]) == [1, 1, 2]


VALUE_PAIRS = [
    [1, 2**63 - 1],
    [0.5, math.nan],
    [True, False],
    [1, 0.5],
    [0.5, 1],
    [1, True],
    [True, 1],
    [1, 2**63],
    [1, IntSubclass(1)],
    [None, 1],
    [(1, 2), (3, 4)],
    ["a", "b"],
]


@pytest.mark.parametrize("values", VALUE_PAIRS, ids=repr)
@pytest.mark.parametrize(
    "build_table", [OrderedZHash, lambda: build_unboxed_table([])], ids=["boxed", "unboxed"]
)
def test_result_is_typed_only_if_every_item_has_that_type(build_table, values):
    table = build_table()
    table.update(enumerate(values))
    assert_array_matches(table.get_many(np.array([0] * 200 + [1])), [values[0]] * 200 + [values[1]])
    assert_array_matches(table.get_many(np.array([0, 5]), values[1]), values)
    assert_array_matches(np.asarray(table.values()), values)
    assert_array_matches(np.asarray(OrderedZHash.fromkeys(values).keys()), list(dict.fromkeys(values)))


def test_contains_many_returns_a_bool_array():
    assert_array_matches(OrderedZHash({1: None}).contains_many(np.array([1, 2, 1])), [True, False, True])


def test_unused_default_does_not_change_the_dtype():
    assert_array_matches(OrderedZHash({1: 2}).get_many(np.array([1]), None), [2])


def test_empty_input_returns_an_empty_typed_array():
    table, empty_keys = OrderedZHash(), np.array([], "f8")
    results = [table.get_many(empty_keys), table.factorize(empty_keys), table.contains_many(empty_keys)]
    assert [(len(result), result.dtype) for result in results] == [(0, "int64"), (0, "int64"), (0, "bool")]


def test_view_converts_to_array_of_requested_dtype():
    keys = OrderedZHash({3: 0, 1: 0}).keys()
    assert_array_matches(np.asarray(keys, dtype=float), [3.0, 1.0])


@pytest.mark.parametrize("amount", [np.int32(2), np.float64(0.5), np.array(2)], ids=repr)
def test_numpy_scalar_amount_is_broadcast(amount):
    table = OrderedZHash()
    table.add_many(["a", "a"], amount)
    assert_matches_model(table, {"a": 2 * amount.item()})


@pytest.mark.parametrize(
    ("invalid_array", "error", "message"),
    [
        (np.zeros((2, 2, 2)), ValueError, "one-dimensional"),
        (np.ma.array([1, 2], mask=[0, 1]), TypeError, "masked"),
        (np.zeros(3), ValueError, "differ in length"),
    ],
)
@pytest.mark.parametrize("name", ["set_many", "add_many"])
def test_invalid_array_is_rejected_before_any_mutation(name, invalid_array, error, message):
    table = OrderedZHash()
    for arguments in [(invalid_array, [1, 2]), ([1, 2], invalid_array)]:
        with pytest.raises(error, match=message):
            getattr(table, name)(*arguments)
    assert not table


@pytest.mark.parametrize("dtype", [float, int, object])
@pytest.mark.parametrize("name", ["set_many", "add_many"])
def test_matrix_is_rejected_as_values(name, dtype):
    table = OrderedZHash()
    with pytest.raises(ValueError, match="must be one-dimensional"):
        getattr(table, name)([1, 2], np.zeros((2, 2), dtype))
    assert not table


def test_data_frame_is_rejected_as_values(pd):
    with pytest.raises(ValueError, match="values must be one-dimensional"):
        OrderedZHash().set_many([1], pd.DataFrame({"a": [1]}))


def test_array_subclass_is_read_through_its_tolist_override():
    class TolistOverride(np.ndarray):
        def tolist(self):
            return super().tolist() * 2

    assert_array_matches(OrderedZHash().factorize(np.arange(2).view(TolistOverride)), [0, 1, 0, 1])


@pytest.mark.parametrize("name", loops.BATCH_CALL_NAMES)
def test_peak_memory_is_result_size_plus_a_constant(name):
    keys = (np.arange(200_000) % 100 + 1000).astype(">i4")
    table = OrderedZHash()
    table.contains_many(keys[:1])  # The first call imports the column readers.
    tracemalloc.start()
    try:
        result = getattr(table, name)(*loops.make_arguments(name, keys))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < getattr(result, "nbytes", 0) + 100_000


@pytest.mark.parametrize(("dtype", "amount"), [("Int64", 2**62), ("Int8", 100), ("Sparse[int8]", 100)])
def test_sums_of_a_pandas_extension_column_do_not_overflow(dtype, amount):
    pd, table = pytest.importorskip("pandas"), OrderedZHash()
    table.add_many(["a"] * 5000, pd.Series([amount] * 5000, dtype=dtype))
    assert_matches_model(table, {"a": 5000 * amount})


def test_sums_of_a_numpy_scalar_do_not_overflow():
    table = OrderedZHash()
    table.add_many(["a"] * 3, np.uint8(100))
    assert_matches_model(table, {"a": 300})


def test_nans_in_the_array_of_a_series_are_one_key():
    pd = pytest.importorskip("pandas")
    assert OrderedZHash().factorize(pd.Series([1.0, np.nan, np.nan]).array).tolist() == [0, 1, 1]


def test_range_index_is_not_materialized():
    pd = pytest.importorskip("pandas")
    assert OrderedZHash().factorize(pd.RangeIndex(9000, 0, -1)).tolist() == list(range(9000))
    with pytest.raises(ValueError, match="differ in length"):
        OrderedZHash().set_many(pd.RangeIndex(10**15), [1])


@pytest.mark.parametrize(
    "stride", [1, 3, 2**32, -(2**40) - 1], ids=["packed", "gaps", "colliding", "negative"]
)
@pytest.mark.parametrize("deleted_count", [0, 50])
def test_batches_of_new_keys_match_a_loop_while_the_table_grows(stride, deleted_count):
    keys = np.repeat(np.arange(20_000), np.arange(20_000) % 3) * stride
    for column in (keys, np.arange(700) * stride, keys.astype(str)):
        table = OrderedZHash()
        table.add_many([*range(100), 30_000.0])
        table.delete_many(range(0, 2 * deleted_count, 2))
        for mapping in (table, OrderedZHash()):
            model = mapping.to_dict()
            int_keys = [-1, *(range(100) if model else ())]
            mapping.add_many(column)
            for key in column.tolist():
                model[key] = model.get(key, 0) + 1
                int_keys += [key] if type(key) is int else []
            assert_matches_model(mapping, model)
            assert mapping.append(None) == max(int_keys) + 1


def test_failed_addition_inserts_no_later_key():
    table = OrderedZHash(a="text")
    with pytest.raises(TypeError):
        table.add_many(["b", "a", "c"])
    with pytest.raises(TypeError):
        table.add_many(["d", "e", "f"], [1, None, 1])
    assert table == {"a": "text", "b": 1, "d": 1}
