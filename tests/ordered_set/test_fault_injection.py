"""Callbacks that change the set, failing allocations, leaks and threads."""

import contextlib
import copy
import functools
import gc
import operator
import pickle
import weakref

import pytest

from tests.allocation import assert_no_leak, sweep_allocations
from tests.callbacks import CallbackInjector, sweep_callbacks
from tests.ordered_set.support import (
    COMPARISONS,
    LOADED_SET,
    OPERATIONS,
    PREDICATE_NAMES,
    assert_has_keys,
    build_set_with_holes,
)
from tests.threads import THREAD_COUNT, run_in_threads
from zhash import OrderedSet
from zhash._core.diagnostics import check_invariants

METHOD_NAMES = [*OPERATIONS, *(entry[2] for entry in OPERATIONS.values()), *PREDICATE_NAMES]
BATCH_METHOD_NAMES = ["add_many", "contains_many", "delete_many"]
# Each function takes a set and a list of keys.
ENTRY_POINTS = {
    **{
        name: lambda subject, keys, name=name: [getattr(subject, name)(key) for key in keys]
        for name in ["add", "discard", "remove", "index", "__contains__"]
    },
    **{
        name: lambda subject, keys, name=name: getattr(subject, name)(keys)
        for name in [*METHOD_NAMES, *BATCH_METHOD_NAMES, "__init__"]
    },
    **{
        f"{name} of two tables": lambda subject, keys, name=name: getattr(subject, name)(OrderedSet(keys))
        for name in METHOD_NAMES
    },
    **{
        f"reflected {name}": lambda subject, keys, apply=entry[0]: apply(set(keys), subject)
        for name, entry in OPERATIONS.items()
    },
    "compare": lambda subject, keys: [compare(subject, OrderedSet(keys)) for compare in COMPARISONS],
    "pop": lambda subject, keys: [subject.pop() and None for _ in keys],
    "repr": lambda subject, keys: repr(subject),
    "copy": lambda subject, keys: copy.copy(subject).add(keys[-1]),
    "reduce": lambda subject, keys: subject.__reduce_ex__(5),
}
for_each_entry_point = pytest.mark.parametrize("entry_point", ENTRY_POINTS.values(), ids=ENTRY_POINTS)


def raise_error(subject):
    raise ZeroDivisionError


CALLBACK_ACTIONS = [
    OrderedSet.clear,
    raise_error,
    lambda subject: subject and subject.remove(subject[0]),
    lambda subject: subject.update(range(100, 140)),
    lambda subject: operator.ixor(subject, subject.copy()),
]


def assert_is_consistent(subject):
    check_invariants(subject)
    keys = list(subject)
    assert len(set(keys)) == len(keys) and all(key in subject for key in keys)


@for_each_entry_point
def test_callback_can_change_the_set(entry_point):
    def run_attempt(action, injector, delay):
        subject = OrderedSet([injector.make_key(0), 1, injector.make_key(2)])
        keys = [injector.make_key(2), injector.make_key(0), injector.make_key(7)]
        # These references keep __del__ from running raise_error, whose exception it could not propagate.
        _references = list(subject) if action is raise_error else None
        with injector.inject_action(lambda: action(subject), delay):
            with contextlib.suppress(ZeroDivisionError, KeyError, ValueError, RuntimeError):
                entry_point(subject, keys)
        assert_is_consistent(subject)

    for action in CALLBACK_ACTIONS:
        sweep_callbacks(functools.partial(run_attempt, action))


@for_each_entry_point
def test_failed_allocation_leaves_the_set_and_its_copy_valid(entry_point):
    def run_entry_point(sets):
        entry_point(sets[0], keys)

    def check_sets(sets, has_failed):
        assert_is_consistent(sets[0])
        assert list(sets[1]) == original_keys

    for original in build_set_with_holes(range(8)), LOADED_SET:
        original_keys = list(original)
        keys = [original_keys[-1], original_keys[0]]
        if entry_point not in (ENTRY_POINTS["remove"], ENTRY_POINTS["index"]):
            keys += ["a string of over 16 bytes", frozenset()]
        sweep_allocations(lambda: (original.copy(), original), run_entry_point, check_sets)  # noqa: B023


def test_entry_points_do_not_leak():
    injector = CallbackInjector()

    def run_entry_points():
        for entry_point in ENTRY_POINTS.values():
            for last_key in injector.make_key(7), []:
                subject = OrderedSet([injector.make_key(2), 1000, "a"])
                with contextlib.suppress(KeyError, ValueError, TypeError):
                    entry_point(subject, [injector.make_key(2), last_key])

    assert_no_leak(run_entry_points, repeats=5)


def test_cycle_through_a_key_is_collected():
    key = CallbackInjector().make_key(1)
    key.owner = OrderedSet([key]) | {2}
    reference = weakref.ref(key.owner)
    del key
    gc.collect()
    assert reference() is None


def test_concurrent_add_many_reports_each_key_once():
    subject = OrderedSet()
    keys = [f"w{n}" for n in range(2000)]

    def add_chunks(thread_index):
        return sum(sum(subject.add_many(keys[start : start + 20])) for start in range(0, len(keys), 20))

    assert sum(run_in_threads(add_chunks)) == len(keys)
    assert_has_keys(subject, keys)


def test_operations_are_safe_during_concurrent_writes():
    permanent_keys = OrderedSet(range(-50, 0))
    subject = permanent_keys.copy()

    def read_and_write(thread_index):
        own_keys = OrderedSet(range(100 * thread_index, 100 * thread_index + 30))
        for _ in range(40):
            subject.update(own_keys)
            assert subject >= own_keys and subject & own_keys == own_keys
            assert (subject - own_keys).issuperset(permanent_keys)
            assert pickle.loads(pickle.dumps(subject)) >= permanent_keys
            subject.symmetric_difference_update(own_keys)
            assert subject.isdisjoint(own_keys)
            subject.add("temporary")
            subject.intersection_update(range(-50, 100 * THREAD_COUNT))

    run_in_threads(read_and_write)
    subject.discard("temporary")
    assert_has_keys(subject, permanent_keys)
