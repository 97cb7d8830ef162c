"""Single-key calls, errors, positions, batch calls and subclasses."""

import math
import random
import sys
import weakref
from collections import abc

import pytest

from tests.ordered_set.support import assert_has_keys, build_unboxed_set, for_each_layout
from zhash import Counter, OrderedSet, OrderedZHash


@pytest.mark.parametrize(
    "expression",
    [
        "Set(1)",
        "Set([], [])",
        "Set(iterable=[])",
        "Set([[]])",
        "Set().add([])",
        "Set().add(Set())",
        "[] in Set()",
        "Set().discard([])",
        "Set().remove((1,))",
        "Set().remove({1})",
        "Set().pop()",
        "hash(Set())",
        "Set([1]).union(1)",
        "Set([1]).difference([{1}])",
        "Set([1]).difference({1: []}.items())",
        "Set([1]).isdisjoint({1: [], 2: []}.items())",
        "Set([1]).symmetric_difference([[]])",
        "[keys.add(key + 1) for keys in [Set([1])] for key in keys]",
        "[keys.difference_update(iter(keys)) for keys in [Set([1, 2])]]",
    ],
)
def test_error_matches_set(expression):
    with pytest.raises((TypeError, KeyError, RuntimeError)) as expected:
        eval(expression, {"Set": set})
    with pytest.raises(expected.type) as actual:
        eval(expression, {"Set": OrderedSet})
    assert str(actual.value).replace("zhash.", "").replace("OrderedSet", "set") == str(expected.value)


class UniterableSet(OrderedSet):
    __iter__ = None


@pytest.mark.parametrize("set_type", [set, OrderedSet, UniterableSet])
def test_lookup_by_a_set_finds_the_equal_frozenset(set_type):
    subject = OrderedSet([0, frozenset([1]), frozenset([2])])
    assert set_type([1]) in subject and subject.index(set_type([2])) == 2
    subject.remove(set_type([1]))
    subject.discard(set_type([2]))
    assert_has_keys(subject, [0])


def test_writes_that_change_nothing_do_not_invalidate_iterators():
    subject = OrderedSet([2, 1])
    for key in subject:
        subject.add(key)
        subject.discard(3)
        subject.update([key], subject)
        subject.add_many([key])
        subject &= {1, 2, 3}
        subject -= {3}


@for_each_layout
def test_positions_follow_insertion_order(build_set):
    subject = build_set()
    keys = list(subject)
    assert [subject[position] for position in range(-len(keys), len(keys))] == keys * 2
    assert [subject.index(key) for key in keys] == list(range(len(keys)))
    assert subject[1::3] == keys[1::3] and list(reversed(subject)) == keys[::-1]
    assert list(subject.prefetch(keys)) == keys
    with pytest.raises(IndexError):
        subject[len(keys)]
    with pytest.raises(ValueError, match="missing"):
        subject.index("missing")


def test_type_has_the_protocols_of_set():
    subject = OrderedSet("ba")
    assert isinstance(subject, abc.MutableSet) and not isinstance(subject, set | abc.Hashable)
    assert OrderedSet[int].__origin__ is OrderedSet and weakref.ref(subject)() is subject
    assert repr(subject) == "OrderedSet(['b', 'a'])" and repr(OrderedSet()) == "OrderedSet()"
    subject.__init__("c")
    assert_has_keys(subject, ["c"])


@pytest.mark.parametrize("keys", [range(1000, 0, -1), [(n, ()) for n in range(1000)]], ids=["narrow", "wide"])
def test_entries_have_no_value_word(keys):
    saved_bytes = sys.getsizeof(OrderedZHash.fromkeys(keys)) - sys.getsizeof(OrderedSet(keys))
    assert saved_bytes == 8 * (OrderedSet(keys).stats().capacity - 1)


def test_results_of_a_subclass_have_the_base_type():
    class Subclass(OrderedSet):
        pass

    subject = Subclass([1])
    results = [subject.copy(), subject.union(), subject & subject, subject - subject, {1} ^ subject]
    assert {type(result) for result in results} == {OrderedSet}
    assert repr(subject) == "Subclass([1])"


@pytest.mark.parametrize("mapping_type", [OrderedZHash, Counter])
def test_class_cannot_be_both_a_set_and_a_mapping(mapping_type):
    for bases in (OrderedSet, mapping_type), (mapping_type, OrderedSet):
        with pytest.raises(TypeError, match="cannot inherit from both"):
            type("Subclass", bases, {})


def test_class_keywords_reach_a_later_base():
    class Labelled:
        def __init_subclass__(cls, label):
            cls.label = label

    class Subclass(OrderedSet, Labelled, label="a"):
        pass

    assert Subclass.label == "a"


def add_rows_to_model(model, rows):
    """Add rows to the dict model, and return the expected result of add_many(rows)."""
    mask = []
    for key in rows:
        mask.append(key not in model)
        model.setdefault(key)
    return mask


@pytest.mark.parametrize("build_set", [OrderedSet, build_unboxed_set])
@pytest.mark.parametrize("column_kind", ["list", "int64", "Int64", "string", "category"])
def test_add_many_marks_first_occurrences_while_the_set_grows_with_holes(build_set, column_kind):
    pd = None if column_kind == "list" else pytest.importorskip("pandas")
    generator = random.Random(0)
    subject, model = build_set(()), {}
    for limit in 4, 20, 100, 400, 400, 1500:
        rows = [*range(3), *generator.choices(range(limit), k=limit)]
        if column_kind in ("string", "category"):
            rows = [f"{number:0{number % 24}}" for number in rows]
        if column_kind != "int64":
            rows[limit // 2] = rows[-1] = pd.NA if column_kind in ("Int64", "string") else math.nan
        column = rows if pd is None else pd.Series(rows, dtype=column_kind)
        assert list(subject.add_many(column)) == add_rows_to_model(model, rows)
        assert all(subject.contains_many(column))
        removed_keys = list(model)[::2]
        assert subject.delete_many(removed_keys) == len(removed_keys)
        for key in removed_keys:
            del model[key]
        assert_has_keys(subject, model)


def test_add_many_keeps_the_rows_before_an_unhashable_one():
    subject = OrderedSet()
    with pytest.raises(TypeError, match="unhashable"):
        subject.add_many([2, 1, [], 3])
    assert_has_keys(subject, [2, 1])
