"""Key, value and item views, with the views of dict as the test oracle."""

import copy
import operator
import pickle
from collections import abc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import capture_outcome
from zhash import OrderedZHash

for_each_view = pytest.mark.parametrize("view_name", ["keys", "values", "items"])
SET_OPERATORS = [operator.and_, operator.or_, operator.sub, operator.xor]
COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
small_dicts = st.dictionaries(st.sampled_from([0, 1, "a", "b", (0, 1)]), st.sampled_from([0, 1]))


@for_each_view
def test_view_reflects_later_mutations(view_name):
    table, model = OrderedZHash(a=1), {"a": 1}
    view, expected = getattr(table, view_name)(), getattr(model, view_name)()
    for mapping in (table, model):
        mapping.clear()
        mapping.update(b=2, c=3)
    assert (len(view), list(view), list(reversed(view))) == (2, list(expected), list(reversed(expected)))


@for_each_view
@pytest.mark.parametrize(
    "element", ["a", 1, 1.0, [], ("a", 1), ("a", 2), ["a", 1], ("a", 1, 2), ([], 1), ("b", [])]
)
def test_membership_matches_dict(view_name, element):
    model = {"a": 1, "b": []}
    view, expected = getattr(OrderedZHash(model), view_name)(), getattr(model, view_name)()
    assert capture_outcome(operator.contains, view, element) == capture_outcome(
        operator.contains, expected, element
    )


@pytest.mark.parametrize("view_name", ["keys", "items"])
@given(left=small_dicts, right=small_dicts)
def test_set_operations_match_dict(view_name, left, right):
    view, expected = getattr(OrderedZHash(left), view_name)(), getattr(left, view_name)()
    dict_view = getattr(right, view_name)()
    operand_pairs = [
        (other, other) for other in (dict_view, set(dict_view), frozenset(dict_view), list(dict_view), 5)
    ]
    for operand, model_operand in [*operand_pairs, (getattr(OrderedZHash(right), view_name)(), dict_view)]:
        for operation in SET_OPERATORS + COMPARISONS:
            assert capture_outcome(operation, view, operand) == capture_outcome(
                operation, expected, model_operand
            )
            assert capture_outcome(operation, operand, view) == capture_outcome(
                operation, model_operand, expected
            )
        assert capture_outcome(view.isdisjoint, operand) == capture_outcome(
            expected.isdisjoint, model_operand
        )


@pytest.mark.parametrize("operation", SET_OPERATORS + COMPARISONS)
@pytest.mark.parametrize("right", [{"a": [], "b": 2}, {"a": [], "c": 1, "d": 1}, {"b": 1}])
def test_set_operations_on_items_with_unhashable_values_match_dict(operation, right):
    left = {"a": [], "b": 1}
    expected = capture_outcome(operation, left.items(), right.items())
    assert capture_outcome(operation, OrderedZHash(left).items(), OrderedZHash(right).items()) == expected


@for_each_view
def test_view_type_is_generic(view_name):
    assert type(getattr(OrderedZHash(), view_name)())[str, int].__args__ == (str, int)


def test_views_are_registered_with_their_abcs():
    table = OrderedZHash()
    assert isinstance(table.keys(), abc.KeysView)
    assert isinstance(table.items(), abc.ItemsView)
    assert isinstance(table.values(), abc.ValuesView) and not isinstance(table.values(), abc.Set)


@for_each_view
def test_mapping_attribute_is_a_dynamic_read_only_proxy(view_name):
    table = OrderedZHash()
    proxy = getattr(table, view_name)().mapping
    table["a"] = 1
    assert dict(proxy) == {"a": 1}
    with pytest.raises(TypeError):
        proxy["b"] = 2


@for_each_view
@pytest.mark.parametrize(
    "call", [pickle.dumps, copy.copy, lambda view: type(view)(OrderedZHash()), lambda view: hash(view) * 0]
)
def test_pickle_copy_construction_and_hash_match_dict_views(view_name, call):
    assert capture_outcome(call, getattr(OrderedZHash(), view_name)()) == capture_outcome(
        call, getattr({}, view_name)()
    )


def test_repr_lists_elements_and_elides_recursion():
    table = OrderedZHash(a=1)
    assert (repr(table.keys()), repr(table.items())) == ("zhash_keys(['a'])", "zhash_items([('a', 1)])")
    table["b"] = values = table.values()
    assert repr(values) == "zhash_values([1, ...])"
