"""sort(), with sorted() as the test oracle."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import assert_matches_model, for_each_layout
from zhash import OrderedZHash

numbers = st.integers(-5, 5) | st.integers() | st.floats(allow_nan=False)


def assert_sort_matches_sorted(table, key, reverse, by):
    def get_sort_key(item):
        field = item[by == "value"]
        return key(field) if key else field

    expected = dict(sorted(table.items(), key=get_sort_key, reverse=reverse))
    assert table.sort(key=key, reverse=reverse, by=by) is None
    assert_matches_model(table, expected)


@given(
    st.dictionaries(numbers, numbers),
    st.sampled_from([None, abs, bool]),
    st.booleans(),
    st.sampled_from(["key", "value"]),
)
def test_sort_is_stable_like_sorted(model, key, reverse, by):
    assert_sort_matches_sorted(OrderedZHash(model), key, reverse, by)


@for_each_layout
@pytest.mark.parametrize("by", ["key", "value"])
@pytest.mark.parametrize("reverse", [False, True])
def test_sort_matches_sorted_in_every_layout(build_table, by, reverse):
    assert_sort_matches_sorted(build_table(), None, reverse, by)


def test_sorting_a_sorted_table_keeps_layout_and_iterators():
    table = OrderedZHash.fromkeys(range(5))
    iterator = iter(table)
    table.sort()
    assert table.stats().packed and list(iterator) == list(range(5))


def test_sort_keeps_the_next_free_key():
    table = OrderedZHash.fromkeys([1, 5, 0])
    del table[5]
    table.sort()
    assert table.append(None) == 6


def test_invalid_by_argument_raises_value_error():
    with pytest.raises(ValueError, match="'key' or 'value'"):
        OrderedZHash().sort(by="item")


@pytest.mark.parametrize("error", [ZeroDivisionError, StopIteration])
def test_error_from_key_function_leaves_order_unchanged(error):
    # Regression: StopIteration truncated the list of sort keys, and the reordering read past its end.
    def get_sort_key(key):
        if key == "c":
            raise error
        return key

    table = OrderedZHash(b=1, a=2, c=3)
    with pytest.raises(error):
        table.sort(key=get_sort_key)
    assert_matches_model(table, {"b": 1, "a": 2, "c": 3})


def test_unorderable_keys_leave_order_unchanged():
    model = dict.fromkeys([3, 2, 1, "a"])
    table = OrderedZHash(model)
    with pytest.raises(TypeError):
        table.sort()
    assert_matches_model(table, model)


def test_insert_from_key_function_raises_and_keeps_the_new_entry():
    table = OrderedZHash(b=1, a=2)
    with pytest.raises(RuntimeError, match="during sort"):
        table.sort(key=lambda key: table.setdefault("c", 3))
    assert_matches_model(table, {"b": 1, "a": 2, "c": 3})


def test_key_function_can_overwrite_values_and_copy_the_table():
    table, copies = OrderedZHash(b=1, a=2), []

    def get_sort_key(key):
        table[key] += 10
        copies.append(table.copy())
        return key

    table.sort(key=get_sort_key)
    assert_matches_model(table, {"a": 12, "b": 11})
    assert_matches_model(copies[-1], {"b": 11, "a": 12})
