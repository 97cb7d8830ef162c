"""aggregate() gives the result of the equivalent Python loop."""

import math
import random
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import loops
from tests.allocation import sweep_allocations
from tests.batch.oracle import convert_to_list
from tests.support import LARGE_COUNT, assert_matches_model, capture_outcome, check_invariants
from zhash import OrderedZHash

for_each_operation = pytest.mark.parametrize("how", loops.COMBINE_FUNCTIONS)
KEYS = st.sampled_from([0, 1, 2, 1.0, "a", "b" * 20, (1, 2), ("a", None), None, frozenset()])
INTS = st.sampled_from([0, 1, -1, 2**53 + 1, 2**62, 2**63 - 1, -(2**63)])
FLOATS = st.sampled_from([0.0, -0.0, 0.5, 1.0, 2.0**53, 2.0**63, 1e308, math.nan])
VALUE_STRATEGIES = [
    INTS,
    INTS | FLOATS,
    INTS | st.sampled_from([True, 2**70, Fraction(1, 3), Decimal(1), None]),
    st.sampled_from(["", "a", "é", "b" * 30, None]),
    INTS | st.just("a"),
]


@for_each_operation
@given(st.data())
def test_lists_match_the_loop_across_calls(how, data):
    rows = st.lists(st.tuples(KEYS, data.draw(st.sampled_from(VALUE_STRATEGIES))), max_size=30)
    table, model = OrderedZHash(), {}
    for chunk in data.draw(st.lists(rows, min_size=1, max_size=3)):
        arguments = [key for key, _ in chunk], [value for _, value in chunk], how
        assert capture_outcome(table.aggregate, *arguments) == capture_outcome(
            loops.aggregate, model, *arguments
        )
        assert_matches_model(table, model)


@for_each_operation
@given(st.data())
def test_sliced_and_chunked_columns_match_the_loop(how, data):
    pa = pytest.importorskip("pyarrow")
    table, model = OrderedZHash(), {}
    for arrow_type, numbers in data.draw(st.permutations([(pa.int64(), INTS), (pa.float64(), FLOATS)])):
        rows = data.draw(
            st.lists(st.tuples(st.sampled_from(["a", "b", None]), numbers | st.none()), max_size=30)
        )
        keys = pa.array([key for key, _ in rows], pa.string())[1:]
        values, boundary = (
            pa.array([value for _, value in rows], arrow_type)[1:],
            data.draw(st.integers(0, 30)),
        )
        table.aggregate(keys, pa.chunked_array([values[:boundary], values[boundary:]]), how)
        loops.aggregate(model, keys.to_pylist(), values.to_pylist(), how)
        assert_matches_model(table, model)


@pytest.mark.parametrize(
    ("how", "dtype"),
    [("sum", "Int64"), ("min", "float64"), ("max", "str"), ("first", "float64"), ("last", "datetime64[ns]")],
)
def test_large_pandas_frame_with_nulls_matches_the_loop(how, dtype):
    pd = pytest.importorskip("pandas")
    generator = random.Random(0)
    numbers = [generator.randrange(2 * LARGE_COUNT) for _ in range(3 * LARGE_COUNT)]
    frame = pd.DataFrame({"a": [f"k{n % 999}" for n in numbers], "b": numbers})
    values = pd.Series(numbers[::-1]).astype(dtype).mask(frame.index % 5 == 0)
    table, model = OrderedZHash(), {}
    table.aggregate(frame, values, how)
    items = [None if pd.isna(item) else item for item in convert_to_list(values)]
    loops.aggregate(model, zip(frame["a"].tolist(), numbers, strict=True), items, how)
    assert_matches_model(table, model)


def test_sum_does_not_mutate_the_first_value():
    table, values = OrderedZHash(), [[1], [2]]
    table.aggregate("a a".split(), values, "sum")
    assert table == {"a": [1, 2]} and values == [[1], [2]]


def test_operator_may_clear_the_table():
    class ClearingNumber:
        def __radd__(self, other):
            table.clear()
            return other + 10

    table = OrderedZHash(a=1, b=1)
    table.aggregate(["a", "b", "a"], [ClearingNumber(), 5, 1], "sum")
    assert_matches_model(table, {"a": 12, "b": 5})


@for_each_operation
def test_failed_allocation_leaves_only_values_of_the_rows(how):
    def check_table(table, *_):
        check_invariants(table)
        assert all(table[key] == key + 1000 for key in table)

    keys = list(range(0, 900, 3))
    values = [key + 1000 for key in keys]
    sweep_allocations(OrderedZHash, lambda table: table.aggregate(keys, values, how), check_table)


@pytest.mark.parametrize(
    ("values", "how", "message"),
    [
        ([1, 2], "mean", "how must be one of .*, not 'mean'"),
        ([1, 2], None, "how must be one of .*, not None"),
        ([1], "sum", "keys and values differ in length: 2 and 1"),
    ],
)
def test_invalid_argument_raises_before_any_mutation(values, how, message):
    table = OrderedZHash()
    with pytest.raises(ValueError, match=message):
        table.aggregate([1, 2], values, how)
    assert not table
