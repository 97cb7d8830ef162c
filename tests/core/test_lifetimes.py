"""Reference counts, cycle collection and bounded memory use."""

import contextlib
import gc
import sys
import tracemalloc
import weakref

import pytest

from tests.allocation import assert_no_leak
from tests.callbacks import CallbackInjector
from tests.entry_points import for_each_entry_point, for_each_table
from tests.support import BOXED_CAPACITY, run_python
from zhash import OrderedZHash


class Node:
    pass


class Subclass(OrderedZHash):
    pass


@for_each_entry_point
@for_each_table
def test_entry_point_leaks_no_references_or_memory(entry_point, build_table):
    def run_operation():
        table = build_table(injector.make_key)
        entry_point(table.copy(), injector.make_key)
        entry_point(table, injector.make_key)

    injector = CallbackInjector()
    initial_refcount = sys.getrefcount(injector)  # Each CallbackKey references the injector.
    assert_no_leak(run_operation, repeats=20)
    assert sys.getrefcount(injector) == initial_refcount


@pytest.mark.parametrize(
    "make_key", [Node, lambda: "".join(["te", "xt"]), lambda: int("1000"), lambda: 2 ** int("70")]
)
def test_layout_changes_preserve_reference_counts(make_key):
    key, value = make_key(), Node()
    initial_refcounts = sys.getrefcount(key), sys.getrefcount(value)
    table = OrderedZHash({key: value})
    copies = [table.copy()]
    table.update(dict.fromkeys(range(-BOXED_CAPACITY - 5, 0), value))
    copies.append(table.copy())
    table[None] = key
    table.sort(key=id)
    table.move_to_end(key, last=False)
    while len(table) > 1:
        table.popitem()
    assert sys.getrefcount(value) == initial_refcounts[1] + 1 + sum(map(len, copies))
    del table, copies
    assert (sys.getrefcount(key), sys.getrefcount(value)) == initial_refcounts


@pytest.mark.parametrize(
    "failing_operation",
    [
        lambda table, obj: table[obj],
        lambda table, obj: table.pop(obj),
        lambda table, obj: table.setdefault([obj], obj),
        lambda table, obj: table.update([(obj, obj), (obj,)]),
        lambda table, obj: table.get_many(["a", obj]),
        lambda table, obj: table.set_many([obj, []], [obj, obj]),
        lambda table, obj: table.add_many([obj], obj),
        lambda table, obj: table.factorize([obj]),
        lambda table, obj: table.sort(key=lambda key: obj),
    ],
)
def test_failing_operation_leaks_no_references_or_memory(failing_operation):
    def run_operation():
        with contextlib.suppress(KeyError, TypeError, ValueError):
            failing_operation(OrderedZHash(a=obj, b=obj), obj)
            pytest.fail("failing_operation did not raise")

    obj = Node()
    initial_refcount = sys.getrefcount(obj)
    assert_no_leak(run_operation)
    assert sys.getrefcount(obj) == initial_refcount


def create_key_cycle(table):
    key = Node()
    key.table = table
    table[key] = None


def create_shared_storage_cycle(table):
    table["copies"] = copies = []
    copies += [table, table.copy(), table.copy()]


def create_reused_tuple_cycle(table):
    table["iterators"] = iterators = []
    iterators.append(iter(table.items()))
    next(iterators[0])


CYCLE_CREATORS = {
    "value": lambda table: table.update(me=table),
    "packed value": lambda table: table.append(table),
    "key": create_key_cycle,
    "view": lambda table: table.update(view=table.keys()),
    "iterator": lambda table: table.update(iterator=iter(table)),
    "reused tuple": create_reused_tuple_cycle,
    "shared storage": create_shared_storage_cycle,
    "attribute": lambda table: setattr(table, "me", table),
}


@pytest.mark.parametrize("create_cycle", CYCLE_CREATORS.values(), ids=CYCLE_CREATORS)
def test_reference_cycle_is_collected(create_cycle):
    # Check a reference count, because the collector clears weak references even if it frees nothing.
    tracked_value = Node()
    initial_refcount = sys.getrefcount(tracked_value)
    table = Subclass({0: tracked_value})
    create_cycle(table)
    del table
    gc.collect()
    assert sys.getrefcount(tracked_value) == initial_refcount


def test_collecting_a_table_preserves_storage_shared_with_a_live_copy():
    unreachable_table = Subclass(a=[1])
    live_table, weak_reference = OrderedZHash(unreachable_table), weakref.ref(unreachable_table)
    unreachable_table.me = unreachable_table
    assert live_table.stats().shared
    del unreachable_table
    gc.collect()
    assert weak_reference() is None
    assert live_table == {"a": [1]} and not live_table.stats().shared


def test_finalizer_in_a_cycle_can_resurrect_the_table():
    class ResurrectingValue:
        def __del__(self):
            resurrected_tables.append(self.table)

    resurrected_tables, table = [], OrderedZHash(a=ResurrectingValue(), b=2)
    table["a"].table = table
    del table
    gc.collect()
    assert resurrected_tables[0]["b"] == 2


def test_deep_nesting_does_not_overflow_the_stack():
    source = """
import copy, pickle
from zhash import OrderedZHash

class Subclass(OrderedZHash):
    pass

def build_nested(wrap):
    inner = None
    for _ in range(100_000):
        inner = wrap(inner)
    return inner

build_nested(lambda inner: Subclass(a=inner))
build_nested(lambda inner: OrderedZHash(a=inner).values())
build_nested(lambda inner: iter(OrderedZHash(a=inner)))
left, right = (build_nested(lambda inner: OrderedZHash(a=inner)) for _ in range(2))
for recursive_function in (repr, copy.deepcopy, pickle.dumps, right.__eq__):
    try:
        recursive_function(left)
    except RecursionError:
        print("RecursionError", end=" ")
"""
    assert run_python(source).split() == ["RecursionError"] * 4


def replace_oldest_entry(table, step):
    table[f"key {step}"] = table.popitem(last=False)[1]


def replace_middle_entry(table, step):
    table[step << 20] = table.pop(table.keys()[step % 97 + 1])


def move_entry_to_front(table, step):
    table.move_to_end(table.keys()[50], last=False)


def replace_newest_entry(table, step):
    table.pop(table.append(None) - 1)


@pytest.mark.parametrize(
    "mutate_table", [replace_oldest_entry, replace_middle_entry, move_entry_to_front, replace_newest_entry]
)
def test_memory_is_bounded_under_repeated_mutation(mutate_table):
    table = OrderedZHash.fromkeys(range(100))
    tracemalloc.start()
    try:
        for step in range(1, 20_000):
            mutate_table(table, step)
        _, peak_size = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert len(table) == 100 and peak_size < 40_000


def test_tracemalloc_tracks_allocation_and_release_of_large_buffers():
    tracemalloc.start()
    try:
        table = OrderedZHash(a=1)
        for count in (2**16, 2**17, 2**20):
            table.reserve(count)
            assert tracemalloc.get_traced_memory()[0] == pytest.approx(sys.getsizeof(table), abs=50_000)
        del table
        assert tracemalloc.get_traced_memory()[0] < 50_000
    finally:
        tracemalloc.stop()
