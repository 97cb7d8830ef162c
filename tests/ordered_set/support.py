"""An ordered reference model of the set operations, and builders of a set in every layout."""

import operator
from collections import abc

import pytest

from tests.support import (
    BOXED_CAPACITY,
    PAIRS,
    WORDS,
    copy_strings_unhashed,
    make_checked_builder,
    make_colliding_strings,
    save_and_load_table,
    to_typed_form,
)
from zhash import OrderedSet, OrderedZHash
from zhash._core.diagnostics import check_invariants


class ListSet(abc.Set):
    def __init__(self, keys=()):
        self.keys = list(dict.fromkeys(keys))

    def __contains__(self, key):
        return key in self.keys

    def __iter__(self):
        return iter(self.keys)

    def __len__(self):
        return len(self.keys)


SET_FACTORIES = {
    "OrderedSet": OrderedSet,
    "set": set,
    "frozenset": frozenset,
    "dict keys": lambda keys: dict.fromkeys(keys).keys(),
    "zhash keys": lambda keys: OrderedZHash.fromkeys(keys).keys(),
    "abc.Set": ListSet,
}
ITERABLE_FACTORIES = SET_FACTORIES | {
    "list": list,
    "iterator": iter,
    "dict": dict.fromkeys,
    "OrderedZHash": OrderedZHash.fromkeys,
}
# Each value is (operator, in-place operator, name of the in-place method).
OPERATIONS = {
    "union": (operator.or_, operator.ior, "update"),
    "intersection": (operator.and_, operator.iand, "intersection_update"),
    "difference": (operator.sub, operator.isub, "difference_update"),
    "symmetric_difference": (operator.xor, operator.ixor, "symmetric_difference_update"),
}
COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
PREDICATE_NAMES = ["isdisjoint", "issubset", "issuperset"]


def compute_expected_keys(operation_name, left, right):
    """Return the keys of set's result, in the order of left and then of right."""
    members = getattr(set(left), operation_name)(right)
    return [key for key in dict.fromkeys([*left, *right]) if key in members]


def assert_has_keys(ordered_set, expected_keys):
    """Assert that ordered_set is valid, and has expected_keys with the same order and types."""
    check_invariants(ordered_set)
    assert len(ordered_set) == len(expected_keys)
    assert to_typed_form(list(ordered_set)) == to_typed_form(list(expected_keys))


def build_unboxed_set(keys):
    ordered_set = OrderedSet(keys)
    ordered_set.reserve(2 * BOXED_CAPACITY)
    return ordered_set


def build_set_with_holes(keys):
    ordered_set = OrderedSet(keys)
    ordered_set.delete_many(ordered_set[1:-1:3])
    return ordered_set


def build_wrapped_set(keys):
    """Rotate the keys until they wrap around the end of the ring buffer."""
    ordered_set = OrderedSet(keys)
    for _ in range(ordered_set.stats().capacity - len(ordered_set) // 2):
        ordered_set.remove(key := ordered_set[0])
        ordered_set.add(key)
    return ordered_set


LOADED_SET = save_and_load_table(OrderedSet(WORDS))
LAYOUT_BUILDERS = {
    name: make_checked_builder(traits, build_set)
    for name, traits, build_set in [
        ("packed", "packed", lambda: OrderedSet(range(16))),
        ("packed with holes", "packed, holes", lambda: build_set_with_holes(range(16))),
        ("narrow", "narrow, boxed keys, holes", lambda: build_set_with_holes(range(5000, 3400, -101))),
        ("narrow wrapped", "narrow, wrapped", lambda: build_wrapped_set(range(9000, 9020))),
        ("wide wrapped", "wide, wrapped", lambda: build_wrapped_set((n, ()) for n in range(20))),
        ("keyed", "keyed", lambda: OrderedSet(make_colliding_strings(16))),
        ("unboxed strs", "wide, arena", lambda: build_unboxed_set(copy_strings_unhashed(WORDS))),
        ("unboxed pairs", "wide, unboxed keys", lambda: build_unboxed_set(PAIRS)),
        ("file", "file, arena", LOADED_SET.copy),
    ]
}
for_each_layout = pytest.mark.parametrize("build_set", LAYOUT_BUILDERS.values(), ids=LAYOUT_BUILDERS)
