"""The set operations and comparisons: results, order, operand rules and cost."""

import itertools
import operator
import tracemalloc
from collections import UserString

import pytest

from tests.callbacks import CallbackInjector
from tests.ordered_set.support import (
    COMPARISONS,
    ITERABLE_FACTORIES,
    OPERATIONS,
    PREDICATE_NAMES,
    SET_FACTORIES,
    ListSet,
    assert_has_keys,
    compute_expected_keys,
    for_each_layout,
)
from tests.support import LARGE_COUNT, LARGE_KEY_MAKERS
from zhash import OrderedSet, OrderedZHash
from zhash._core.diagnostics import check_invariants

# The sizes differ enough that each operand is, in some pair, the one that is iterated.
KEY_LISTS = [[], [7], [30, "a", 2, 7], [7, 2, 99, 30.0], list(range(40, 0, -1))]
KEY_LIST_PAIRS = list(itertools.product(KEY_LISTS, repeat=2))
for_each_operation = pytest.mark.parametrize("name", OPERATIONS)


@pytest.mark.parametrize("make_operand", ITERABLE_FACTORIES.values(), ids=ITERABLE_FACTORIES)
def test_named_methods_accept_any_iterable(make_operand):
    for (left, right), name in itertools.product(KEY_LIST_PAIRS, OPERATIONS):
        expected_keys = compute_expected_keys(name, left, list(make_operand(right)))
        subject = OrderedSet(left)
        assert_has_keys(getattr(subject, name)(make_operand(right)), expected_keys)
        assert_has_keys(subject, left)
        assert getattr(subject, OPERATIONS[name][2])(make_operand(right)) is None
        assert_has_keys(subject, expected_keys)
    for (left, right), name in itertools.product(KEY_LIST_PAIRS, PREDICATE_NAMES):
        assert getattr(OrderedSet(left), name)(make_operand(right)) is getattr(set(left), name)(right)


@pytest.mark.parametrize("make_operand", SET_FACTORIES.values(), ids=SET_FACTORIES)
def test_operators_accept_sets_in_both_positions(make_operand):
    for left, right in KEY_LIST_PAIRS:
        operand = make_operand(right)
        for name, (apply, apply_in_place, _) in OPERATIONS.items():
            subject = OrderedSet(left)
            reflected_result = apply(operand, subject)
            assert set(reflected_result) == apply(set(right), set(left))
            if isinstance(operand, set | frozenset):
                assert_has_keys(reflected_result, compute_expected_keys(name, operand, left))
            assert_has_keys(apply(subject, operand), compute_expected_keys(name, left, operand))
            assert apply_in_place(subject, operand) is subject
            assert_has_keys(subject, compute_expected_keys(name, left, operand))
        for comparison in COMPARISONS:
            assert comparison(OrderedSet(left), operand) is comparison(set(left), set(right))
            assert comparison(operand, OrderedSet(left)) is comparison(set(right), set(left))


@pytest.mark.parametrize("operand", [[1], (1,), {1: 0}, OrderedZHash({1: 0}), None], ids=repr)
def test_operators_reject_other_operands(operand):
    assert OrderedSet([1]) != operand
    for apply in *COMPARISONS[2:], *(function for entry in OPERATIONS.values() for function in entry[:2]):
        with pytest.raises(TypeError):
            apply(OrderedSet([1]), operand)


@pytest.mark.parametrize("name", ["union", "intersection", "difference"])
@pytest.mark.parametrize("operands", [(), ([3, 9, 1, 2], {2, 3})])
def test_methods_accept_any_number_of_operands(name, operands):
    subject, expected_keys = OrderedSet([4, 3, 2, 1]), [4, 3, 2, 1]
    for operand in operands:
        expected_keys = compute_expected_keys(name, expected_keys, operand)
    result = getattr(subject, name)(*operands)
    assert result is not subject
    assert_has_keys(result, expected_keys)
    getattr(subject, OPERATIONS[name][2])(*operands)
    assert_has_keys(subject, expected_keys)


@for_each_layout
def test_set_can_be_its_own_operand(build_set):
    for name, (apply, apply_in_place, _) in OPERATIONS.items():
        subject = build_set()
        expected_keys = compute_expected_keys(name, subject, subject)
        assert_has_keys(apply(subject, subject), expected_keys)
        assert_has_keys(apply_in_place(subject, subject), expected_keys)


@pytest.mark.parametrize("key_kind", ["ints", "long strings"])
def test_operations_on_large_sets_preserve_order(key_kind):
    keys = list(map(LARGE_KEY_MAKERS[key_kind], range(LARGE_COUNT + 500)))
    left = keys[:LARGE_COUNT]
    for right in keys[:500:-1], keys[::-50]:
        for name, (apply, _, _) in OPERATIONS.items():
            result = apply(OrderedSet(left), OrderedSet(right))
            check_invariants(result)
            assert list(result) == compute_expected_keys(name, left, right)


@pytest.mark.parametrize("base", [set, frozenset, OrderedSet])
@for_each_operation
def test_subclass_operand_is_read_without_its_methods(base, name):
    class Subclass(base):
        __iter__ = __contains__ = __len__ = None

    for left, right in KEY_LIST_PAIRS:
        apply = OPERATIONS[name][0]
        assert set(apply(OrderedSet(left), Subclass(right))) == apply(set(left), set(right))
        assert set(apply(Subclass(right), OrderedSet(left))) == apply(set(right), set(left))
        assert (OrderedSet(left) <= Subclass(right)) is (set(left) <= set(right))
        assert OrderedSet(Subclass(right)) == set(right)


@pytest.mark.parametrize("filler_count", [0, 100])
def test_result_with_an_abstract_set_does_not_depend_on_sizes(filler_count):
    class CaselessSet(ListSet):
        def __contains__(self, key):
            return str(key).lower() in self.keys

    keys, operand = ["A", "b", *range(filler_count)], CaselessSet("ab")
    for name in "intersection", "difference":
        apply, apply_in_place, _ = OPERATIONS[name]
        assert getattr(OrderedSet(keys), name)(operand) == getattr(set(keys), name)(operand)
        assert apply(OrderedSet(keys), operand) == set(apply(set(keys), operand))
        assert apply_in_place(OrderedSet(keys), operand) == set(apply(set(keys), operand))


def test_intersection_stops_reading_once_every_key_is_found():
    numbers = iter(range(100))
    assert_has_keys(OrderedSet([5, 2]).intersection(numbers), [5, 2])
    assert next(numbers) == 6
    assert OrderedSet([1]).issubset([1, []])


def test_failed_intersection_update_changes_nothing():
    subject = OrderedSet([1, 2, 3])
    with pytest.raises(TypeError):
        subject.intersection_update([1, 2], [[]])
    assert_has_keys(subject, [1, 2, 3])


@pytest.mark.parametrize("make_operand", [set, dict.fromkeys])
def test_much_larger_operand_is_not_iterated(make_operand):
    injector = CallbackInjector()
    operand = make_operand([*range(100), injector.make_key(500)])
    hashed_keys = []
    with injector.inject_action(lambda: hashed_keys.append(500)):
        for name in "intersection", "difference", "difference_update", "isdisjoint", "issubset":
            getattr(OrderedSet([-5]), name)(operand)
    assert not hashed_keys


@pytest.mark.parametrize("make_operand", [list, OrderedSet])
@pytest.mark.parametrize("name", ["isdisjoint", "issuperset", "intersection"])
def test_foreign_key_does_not_clone_the_set_in_every_call(make_operand, name):
    subject = OrderedSet(f"w{n}" for n in range(3000))
    call_method = operator.methodcaller(name, make_operand([UserString("w5")]))
    expected = call_method(subject)
    tracemalloc.start()
    try:
        assert call_method(subject) == expected
        assert tracemalloc.get_traced_memory()[1] < 10_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("unit", ["D", "s", "ns"])
def test_column_operand_has_the_same_keys_as_in_a_batch_call(unit):
    np = pytest.importorskip("numpy")
    subject = OrderedSet([np.datetime64("2020-01-01"), "a"])
    column = np.array(["2020-01-01"], f"datetime64[{unit}]")
    assert subject.contains_many(column).all() and subject.issuperset(column)
    assert list(subject.intersection(column)) == subject[:1]
    assert list(subject.difference(column)) == list(subject.symmetric_difference(column)) == ["a"]
    assert subject.union(column) == subject
