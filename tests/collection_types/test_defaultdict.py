"""defaultdict, with collections.defaultdict as the test oracle."""

import collections
import copy
import gc
import operator
import pickle
import weakref

import pytest

from tests.support import assert_matches_model, capture_outcome, run_python
from zhash import OrderedZHash, defaultdict

for_each_implementation = pytest.mark.parametrize("cls", [collections.defaultdict, defaultdict])


class Tree(defaultdict):
    def __init__(self):
        super().__init__(Tree)


@for_each_implementation
def test_only_a_subscript_calls_the_factory(cls):
    groups = cls(list, {"a": [0]}, b=[1])
    groups["c"].append(2)
    assert (groups.get("d"), "d" in groups, capture_outcome(groups.pop, "d")) == (None, False, KeyError)
    assert list(groups.items()) == [("a", [0]), ("b", [1]), ("c", [2])]


@for_each_implementation
def test_missing_key_raises_key_error_without_a_factory(cls):
    table = cls(int)
    del table.default_factory
    with pytest.raises(KeyError) as caught:
        table[1, 2]
    assert (caught.value.args, table.default_factory, cls().default_factory) == (((1, 2),), None, None)


@for_each_implementation
def test_factory_argument_is_positional_only_and_must_be_callable(cls):
    assert capture_outcome(cls, {}) is capture_outcome(cls, list, {}, {}) is TypeError
    assert cls(default_factory=list) == {"default_factory": list}


@for_each_implementation
def test_factory_that_raises_stores_no_entry(cls):
    table = cls(lambda: 1 / 0)
    assert (capture_outcome(table.__getitem__, "a"), table) == (ZeroDivisionError, {})


def test_value_stored_while_the_factory_ran_is_kept():
    table = defaultdict(lambda: table.update(a="first") or "second")
    assert (table["a"], table) == ("first", {"a": "first"})


def test_setitem_override_is_called_as_in_stdlib():
    def read_default_twice(base):
        class SetitemOverride(base):
            def __setitem__(self, key, value):
                super().__setitem__(key, 2 * value)

        table = SetitemOverride(lambda: 1)
        return table["a"], table["a"]

    assert read_default_twice(defaultdict) == read_default_twice(collections.defaultdict)


@for_each_implementation
def test_repr_elides_recursion_through_values_and_factory(cls):
    table = cls(int, a=1)
    table["self"] = table
    assert repr(table) == "defaultdict(<class 'int'>, {'a': 1, 'self': defaultdict(<class 'int'>, {...})})"
    table.clear()
    table.default_factory = collections.UserDict(self=table).get
    assert repr(table).endswith("{'self': defaultdict(..., {})}>, {})")


@pytest.mark.parametrize(
    ("left", "right", "factory"),
    [
        (defaultdict(int, a=1), defaultdict(str, b=2), int),
        (defaultdict(int, a=1), collections.defaultdict(str, b=2), int),
        (collections.defaultdict(int, a=1), defaultdict(str, b=2), int),
        (defaultdict(int, a=1), {"b": 2}, int),
        ({"a": 1}, defaultdict(str, b=2), str),
        (OrderedZHash(a=1), defaultdict(str, b=2), str),
    ],
)
def test_union_has_the_first_factory(left, right, factory):
    union = left | right
    assert type(union) is defaultdict and union.default_factory is factory
    assert_matches_model(union, {"a": 1, "b": 2})


def test_union_with_non_dict_raises_type_error():
    assert capture_outcome(operator.or_, defaultdict(), []) is TypeError
    assert capture_outcome(operator.or_, [], defaultdict()) is TypeError


@pytest.mark.parametrize(
    "copy_table", [defaultdict.copy, copy.copy, copy.deepcopy, lambda d: pickle.loads(pickle.dumps(d))]
)
@pytest.mark.parametrize("build_table", [lambda: defaultdict(list), Tree])
def test_copy_keeps_the_factory(build_table, copy_table):
    original = build_table()
    original[5]
    copied = copy_table(original)
    assert (type(copied), copied.default_factory, copied) == (
        type(original),
        original.default_factory,
        original,
    )
    assert copied.append(None) == 6 and 6 not in original


def test_defaultdict_is_substitutable_for_stdlib_defaultdict():
    table = defaultdict(list)
    assert all(isinstance(table, cls) for cls in (collections.defaultdict, dict, OrderedZHash))
    assert table.__class__(int)["a"] == 0
    assert table.get_many(["a"]) == [[]] and table == {"a": []}


def test_cycle_through_the_factory_is_collected():
    table = defaultdict()
    table.default_factory, reference = table.copy, weakref.ref(table)
    del table
    gc.collect()
    assert reference() is None


def test_deep_nesting_is_freed_without_overflowing_the_stack():
    source = """
from zhash import Counter, LRUCache, defaultdict

def wrap_in_cache(inner):
    cache = LRUCache(1)
    cache[0] = inner
    return cache

for wrap in (
    lambda inner: defaultdict(None, a=inner),
    lambda inner: defaultdict(inner.copy),
    lambda inner: Counter(a=inner),
    wrap_in_cache,
):
    inner = {}
    for _ in range(100_000):
        inner = wrap(inner)
    del inner
print("freed")
"""
    assert run_python(source) == "freed"
