"""Array operations under injected faults: callbacks that mutate the array, and allocation failures."""

import contextlib
import itertools
import operator
import warnings
from collections import UserDict

import pytest

from tests.allocation import assert_no_leak, run_with_failing_allocation, sweep_allocations
from tests.callbacks import CallbackInjector, run_during_gc, sweep_callbacks
from tests.php.support import check_table_invariants
from zhash import php
from zhash.php import Array, Ref, Resource

NESTED_VALUE = {"k": [2**40, [2]]}
OPERATIONS = {
    "add": lambda a: operator.setitem(a, "new", NESTED_VALUE),
    "replace": lambda a: operator.setitem(a, 1, NESTED_VALUE),
    "write through a reference": lambda a: operator.setitem(a, 2, NESTED_VALUE),
    "bind": lambda a: operator.setitem(a, 1, Ref(1)),
    "nested write": lambda a: a[1][0].append(NESTED_VALUE),
    "store itself": lambda a: a.append(a),
    "delete": lambda a: operator.delitem(a, 1),
    "setdefault": lambda a: a.setdefault("new", NESTED_VALUE),
    "ref": lambda a: a.ref(1),
    "pop": lambda a: a.pop(2),
    "popitem": lambda a: a.popitem(),
    "pop_last": lambda a: a.pop_last(),
    "shift": lambda a: a.shift(),
    "unshift": lambda a: a.unshift(NESTED_VALUE, 1),
    "update": lambda a: a.update({1: NESTED_VALUE}),
    "clear": lambda a: a.clear(),
    "reinitialize": lambda a: a.__init__(NESTED_VALUE),
    "move the pointer": lambda a: a.next(),
    "iterate": lambda a: list(a.items()),
    "to_python": lambda a: a.to_python(),
    "to_object": php.to_object,
    "compare": lambda a: php.compare(a, a.to_python()),
}
MUTATIONS = {
    "clear": lambda a, copies: a.clear(),
    "grow": lambda a, copies: a.update(dict.fromkeys(range(100, 140), [0])),
    "renumber": lambda a, copies: (a.unshift([0], [0]), a.shift()),
    "copy": lambda a, copies: copies.append((a.copy(), php.to_array(a.to_python()))),
}
for_each_operation = pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
for_each_mutation = pytest.mark.parametrize("mutate", MUTATIONS.values(), ids=MUTATIONS)


def build_sample_array(create_leaf=lambda: 2**40, has_string_key=False):
    shared = Ref({"shared": create_leaf()})
    rows = [
        [create_leaf()],
        [[create_leaf()], create_leaf()],
        shared,
        shared,
        *([create_leaf()] for _ in range(3)),
    ]
    return Array(dict(enumerate(rows)) | ({"name": [create_leaf()]} if has_string_key else {}))


def assert_array_valid(array, copies=()):
    """Check the table invariants, and that each child is live.

    `copies` has pairs of a copy and its expected contents. Only the shared reference may differ.
    """
    check_table_invariants(array)
    for duplicate, contents in copies:
        assert list(duplicate) == list(contents)
        assert all(duplicate[key] == value for key, value in contents.items() if "shared" not in repr(value))
    for key, child in array.items():
        if isinstance(child, Array):
            child["mark"] = key
            assert array.copy()[key]["mark"] == key


@for_each_mutation
def test_array_stays_valid_when_destructor_or_warning_hook_mutates_it(mutate):
    def run_attempt(operation, injector, delay):
        array = build_sample_array(lambda: Resource(None, "callback", lambda _: injector.handle_callback()))
        copies = []
        with warnings.catch_warnings(action="always"), contextlib.suppress(KeyError):
            warnings.showwarning = lambda *_: injector.handle_callback()
            with injector.inject_action(lambda: mutate(array, copies), delay):
                operation(array)
        assert_array_valid(array, copies)

    warning_operations = [
        lambda a: operator.setitem(a, 1.5, 0),
        lambda a: operator.delitem(a, 1.5),
        *(operator.methodcaller(name, 1.5) for name in ("get", "pop", "ref", "setdefault")),
        lambda a: a.update({1.5: 0, 2.5: 0}),
        lambda a: php.compare([php.Object(), a], [1, a]),
    ]
    callback_counts = [
        sweep_callbacks(lambda *arguments, op=op: run_attempt(op, *arguments))
        for op in [*OPERATIONS.values(), *warning_operations]
    ]
    assert all(callback_counts[-len(warning_operations) :]) and any(callback_counts[: len(OPERATIONS)])


class CallbackMapping(UserDict):
    def __init__(self, injector: CallbackInjector):
        self.data, self.injector = {"p": 1, "q": 2}, injector

    def __iter__(self):
        return self.injector.iterate_items(self.data)


@for_each_mutation
@pytest.mark.parametrize(
    "store",
    [
        lambda a, value: operator.setitem(a, "new", value),
        lambda a, value: a.setdefault("new", value),
        lambda a, value: a.append([value]),
        lambda a, value: a.unshift(value),
        lambda a, value: a.update(new=value),
        lambda a, value: a.__init__(value.injector.iterate_items([("new", value)])),
    ],
)
def test_array_stays_valid_when_stored_mapping_mutates_it(store, mutate):
    def run_attempt(injector, delay):
        array, copies = build_sample_array(), []
        with injector.inject_action(lambda: mutate(array, copies), delay):
            store(array, CallbackMapping(injector))
        assert "'p': 1, 'q': 2" in repr(array)
        assert not any("'p'" in repr(duplicate) for duplicate, _ in copies)
        assert_array_valid(array, copies)

    assert sweep_callbacks(run_attempt) >= 3


@for_each_mutation
@pytest.mark.parametrize("has_string_key", [False, True])
def test_array_stays_valid_when_gc_callback_mutates_it(mutate, has_string_key):
    def run_attempt(operation, injector, delay):
        array, copies = build_sample_array(has_string_key=has_string_key), []
        with injector.inject_action(lambda: mutate(array, copies), delay), contextlib.suppress(KeyError):
            with run_during_gc(injector.handle_callback):
                operation(array)
        assert_array_valid(array, copies)

    for operation, delay in itertools.product(OPERATIONS.values(), range(8)):
        run_attempt(operation, CallbackInjector(), delay)


@pytest.mark.parametrize("remove", [Array.popitem, Array.shift])
def test_array_stays_valid_when_gc_callback_clears_it_during_removal(remove):
    for parity in range(4):  # Every second allocation triggers a GC; free-list reuse does not.
        array, injector = Array({0: [1], "a": [2], 1: [3]}), CallbackInjector()
        _drained_free_lists = [([], (parity, n)) for n in range(2100)]
        with contextlib.suppress(KeyError), run_during_gc(injector.handle_callback):
            _allocated = [set() for _ in range(parity)]
            injector.action = array.clear
            remove(array)
        injector.action = None
        check_table_invariants(array)
        assert len(array) == (0 if injector.has_fired else 2)


@for_each_operation
@pytest.mark.parametrize("has_string_key", [False, True])
def test_allocation_failure_leaves_array_unchanged(operation, has_string_key):
    original, retained = build_sample_array(has_string_key=has_string_key), []
    expected = build_sample_array(has_string_key=has_string_key)
    operation(expected)

    def build_array():
        array = build_sample_array(has_string_key=has_string_key)
        retained[:] = [array.copy(), array[0], array[4]]
        retained.append([Array.from_list([n]) for n in range(20)])  # Drain the free lists: reuse cannot fail.
        return array

    def check_result(array, failed):
        if operation is OPERATIONS["setdefault"] and "new" in array:
            failed = False  # The insert succeeded; only allocating the returned child failed.
        assert php.strict_equal(array, original if failed else expected)
        assert php.strict_equal(retained[0][1], original[1])
        assert not failed or (array[0] is retained[1] and array[4] is retained[2])
        assert_array_valid(array)

    sweep_allocations(build_array, operation, check_result)


@for_each_operation
def test_allocation_failure_does_not_leak(operation):
    def run_failing_operations():
        for allocation_index in range(0, 12, 2):
            run_with_failing_allocation(operation, build_sample_array(has_string_key=True), allocation_index)

    assert_no_leak(run_failing_operations, repeats=15)
