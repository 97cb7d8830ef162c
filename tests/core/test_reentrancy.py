"""Callbacks that mutate, copy or garbage-collect a table during each entry point."""

import contextlib
import functools
import gc
import operator
import sys
from collections import UserString

import pytest

from tests.callbacks import CallbackInjector, CallbackKey, run_during_gc, sweep_callbacks
from tests.entry_points import (
    ENTRY_POINTS,
    build_table_with_hole,
    build_wide_table,
    for_each_entry_point,
    for_each_table,
)
from tests.support import BOXED_CAPACITY, FREE_THREADED, LAYOUT_BUILDERS, WORDS, assert_matches_model
from zhash import OrderedZHash
from zhash._core.diagnostics import check_invariants


def pop_all_items(table):
    while table:
        table.popitem()


def replace_all_items(table):
    table.clear()
    table.update(a=1, b=2)


def raise_error(table):
    raise ZeroDivisionError


CALLBACK_ACTIONS = [
    OrderedZHash.clear,
    OrderedZHash.copy,
    pop_all_items,
    replace_all_items,
    raise_error,
    lambda table: table and table.popitem(last=False),
    lambda table: table and table.move_to_end(table.keys()[0]),
    lambda table: table.update(dict.fromkeys(range(100, 140), 0)),
    lambda table: table.set_many(list(table), [0] * len(table)),
    lambda table: table.setdefault(CallbackKey(CallbackInjector(), 7), 0),
    lambda table: table.reserve(64),
    lambda table: table.reserve(BOXED_CAPACITY + 1),
    lambda table: table.get(UserString("a")),
    lambda table: table.sort(key=repr, reverse=True),
    lambda table: gc.collect(0),
]


def assert_table_is_valid(table):
    check_invariants(table)
    stored_keys = list(table)
    assert table.keys()[:] == stored_keys
    assert len(set(stored_keys)) == len(stored_keys) and all(key in table for key in stored_keys)


def get_item_reprs(table):
    return [(repr(key), repr(value)) for key, value in table.items()]


def has_callbacks(entry_point, build_table):
    """Return whether entry_point calls any CallbackKey method on the table from build_table."""
    callback_free_entry_points = ENTRY_POINTS["to_dict"], ENTRY_POINTS["append"]
    return build_table is build_wide_table or entry_point not in callback_free_entry_points


# raise_error() also runs in __del__, where its exception is unraisable.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@for_each_entry_point
@for_each_table
def test_table_and_copies_stay_valid_when_any_callback_mutates_the_table(entry_point, build_table):
    def run_attempt(action, injector, delay):
        def run_action():
            result = action(table)
            if isinstance(result, OrderedZHash):
                copies.append((result, get_item_reprs(result)))

        table, copies = build_table(injector.make_key), []
        try:
            with injector.inject_action(run_action, delay):
                entry_point(table, injector.make_key)
        except (LookupError, RuntimeError, ValueError, TypeError, ZeroDivisionError):
            assert injector.has_fired, "entry_point raised before the action was injected"
        assert_table_is_valid(table)
        for snapshot, expected in copies:
            assert_table_is_valid(snapshot)
            assert get_item_reprs(snapshot) == expected

    callback_counts = {sweep_callbacks(functools.partial(run_attempt, action)) for action in CALLBACK_ACTIONS}
    assert (callback_counts != {0}) == has_callbacks(entry_point, build_table)


# Each takes the "unboxed records" table, and an int proxy that equals 0.
RECORD_ENTRY_POINTS = {
    "get": lambda table, zero: table.get((WORDS[0], zero)),
    "overwrite": lambda table, zero: operator.setitem(table, (WORDS[0], zero), zero),
    "pop": lambda table, zero: table.pop((WORDS[0], zero), None),
    "get_many": lambda table, zero: table.get_many([*table, (WORDS[0], zero), *table], None),
    "set_many": lambda table, zero: table.set_many([(WORDS[0], zero), ("new", "x" * 20)], [zero, zero]),
    "value membership": lambda table, zero: zero in table.values(),
    "equality": lambda table, zero: table == OrderedZHash.fromkeys(table, zero),
    "update": lambda table, zero: OrderedZHash({(WORDS[0], zero): 0}).update(table),
}


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("entry_point", RECORD_ENTRY_POINTS.values(), ids=RECORD_ENTRY_POINTS)
def test_unboxed_records_stay_valid_when_any_callback_mutates_the_table(entry_point):
    def run_attempt(action, injector, delay):
        table, zero = LAYOUT_BUILDERS["unboxed records"](), injector.make_key(0)
        try:
            with injector.inject_action(lambda: action(table), delay):
                entry_point(table, zero)
        except (LookupError, RuntimeError, ZeroDivisionError):
            assert injector.has_fired, "entry_point raised before the action was injected"
        assert_table_is_valid(table)

    for action in CALLBACK_ACTIONS:
        assert sweep_callbacks(functools.partial(run_attempt, action)) > 0


@for_each_entry_point
def test_copying_from_a_callback_does_not_change_the_outcome(entry_point):
    def get_final_state(injector, delay):
        table, copies = build_wide_table(injector.make_key), []
        with injector.inject_action(lambda: copies.append(table.copy()), delay):
            result = entry_point(table, injector.make_key)
        return repr(result), get_item_reprs(table)

    def run_attempt(injector, delay):
        assert get_final_state(injector, delay) == expected

    expected = get_final_state(CallbackInjector(), 10**9)
    assert sweep_callbacks(run_attempt) > 0


# These trigger no collection: they allocate no container or, from Python 3.12, run no bytecode.
GC_FREE_ENTRY_POINTS = {"clear", "to_dict"} | ({"popitem", "sort"} if sys.version_info >= (3, 12) else set())


@pytest.mark.skipif(FREE_THREADED, reason="the free-threaded GC does not run at every allocation")
@pytest.mark.parametrize("name", [name for name in ENTRY_POINTS if name not in GC_FREE_ENTRY_POINTS])
@pytest.mark.parametrize("action", [replace_all_items, pop_all_items])
def test_table_stays_valid_when_a_gc_callback_mutates_it(name, action):
    def run_attempt(injector, delay):
        make_key = CallbackInjector().make_key
        table = build_table_with_hole(make_key)
        snapshot = table.copy()
        with contextlib.suppress(LookupError, RuntimeError, ValueError, TypeError):
            with (
                injector.inject_action(lambda: action(table), delay),
                run_during_gc(injector.handle_callback),
            ):
                ENTRY_POINTS[name](table, make_key)
        assert_table_is_valid(table)
        assert list(snapshot) == [2, 1, 0]

    assert sweep_callbacks(run_attempt) > 0


def test_lookup_restarts_when_the_finalizer_of_a_compared_key_mutates_the_table():
    class SelfRemovingKey:
        def __hash__(self):
            return 0

        def __eq__(self, other):
            table.append(None)
            if len(table) > 3:
                table.pop(self)
            return False

        def __del__(self):
            table.setdefault(2**61 - 1, "from the finalizer")

    table = OrderedZHash({1: None, SelfRemovingKey(): None})
    assert table.get(2**61 - 1) == "from the finalizer"


def test_key_inserted_by_eq_is_not_duplicated():
    def run_attempt(injector, delay):
        table = build_wide_table(injector.make_key)
        with injector.inject_action(lambda: table.setdefault(injector.make_key(8), "inner"), delay):
            table[injector.make_key(8)] = "outer"
        assert (len(table), table[injector.make_key(8)]) == (4, "outer")

    assert sweep_callbacks(run_attempt) > 2


@pytest.mark.parametrize("stored_key", [0, 0.0, 2**61 - 1], ids=["packed", "wide", "hashed"])
def test_lookup_terminates_when_every_comparison_mutates_the_table(stored_key):
    class MutatingKey:
        def __hash__(self):
            return 0

        def __eq__(self, other):
            table.append(None)
            return True

    table = OrderedZHash({stored_key: "found"})
    assert table[MutatingKey()] == "found"


@pytest.mark.parametrize(
    ("release_value", "expected"),
    [
        (lambda table: table.pop("a") and None, {"b": 2}),
        (lambda table: operator.delitem(table, "a"), {"b": 2}),
        (lambda table: table.update(a=1), {"a": 1, "b": 2}),
        (OrderedZHash.clear, {}),
    ],
)
def test_finalizer_runs_after_the_mutation_is_complete(release_value, expected):
    injector, snapshots = CallbackInjector(), []
    table = OrderedZHash(a=injector.make_key(1), b=2)
    with injector.inject_action(lambda: snapshots.append(table.copy())):
        release_value(table)
    assert_matches_model(snapshots[0], expected)


@pytest.mark.parametrize(
    ("resize_list", "expected_length"), [(list.clear, 64), (lambda keys: keys.extend(range(50)), 350)]
)
def test_key_list_can_be_resized_during_a_batch_call(resize_list, expected_length):
    injector = CallbackInjector()
    batch = [injector.make_key(0), *range(1, 300)]
    with injector.inject_action(lambda: resize_list(batch)):
        assert OrderedZHash().get_many(batch, None) == [None] * expected_length
