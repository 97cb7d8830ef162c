"""Fails each allocation of each operation in turn, and checks that no entry is lost and nothing leaks."""

import array
import contextlib
import copy
import operator
import os
import sys
from collections import UserString
from uuid import UUID

import pytest

from tests.allocation import assert_no_leak, sweep_allocations
from tests.support import (
    BOXED_CAPACITY,
    LAYOUT_BUILDERS,
    WORDS,
    NamedPair,
    assert_matches_model,
    build_numbered_table,
    build_unboxed_table,
    copy_strings_unhashed,
    for_each_layout,
    make_record_value,
    run_python,
)
from zhash import OrderedZHash
from zhash._core.diagnostics import check_invariants, get_layout_traits

VALUE = object()
NEW_KEYS = [10**6 + n for n in range(20)]
NEW_PAIRS = dict.fromkeys(NEW_KEYS, VALUE)
NEW_TABLE = OrderedZHash(NEW_PAIRS)
NEW_ARRAY = array.array("Q", [2**63, 5, 2**40])
NEW_UUID = UUID(int=2**127)

# A failure leaves the table unchanged.
ATOMIC_OPERATIONS = {
    "insert an int": lambda table: operator.setitem(table, -7, VALUE),
    "insert a str": lambda table: table.setdefault("new", VALUE),
    "insert a long str": lambda table: table.setdefault("new" * 80, VALUE),
    "insert a pair": lambda table: table.setdefault((1000, 2000), VALUE),
    "insert a long tuple": lambda table: table.setdefault((1000, "new" * 10, 0.5), VALUE),
    "insert a UUID": lambda table: table.setdefault(NEW_UUID, VALUE),
    "insert an object key": lambda table: operator.setitem(table, (VALUE,), VALUE),
    "overwrite": lambda table: operator.setitem(table, table.keys()[2], VALUE),
    "delete": lambda table: operator.delitem(table, table.keys()[2]),
    "pop": lambda table: table.pop(table.keys()[2]),
    "popitem": lambda table: table.popitem(),
    "append": lambda table: table.append(VALUE),
    "move to the end": lambda table: table.move_to_end(table.keys()[2]),
    "move to the front": lambda table: table.move_to_end(table.keys()[2], False),
    "reserve": lambda table: table.reserve(40_000),
    "sort": lambda table: table.sort(reverse=True),
    "sort with a key": lambda table: table.sort(key=str, by="value", reverse=True),
    "clear": lambda table: table.clear(),
    "foreign lookup": lambda table: table.get(UserString("q")),
    "named tuple lookup": lambda table: table.get(NamedPair(WORDS[0], 0)),
    "foreign field lookup": lambda table: table.get((UserString(WORDS[0]), 0)),
    "missing key": lambda table: table.pop("absent", None),
    "copy": copy.copy,
    "union": lambda table: NEW_PAIRS | table,
    "to_dict": lambda table: table.to_dict(),
    "iterate": lambda table: list(table.items()),
    "slice": lambda table: table.items()[::2],
    "repr": repr,
    "get_many": lambda table: table.get_many(table),
    "contains_many": lambda table: table.contains_many(NEW_ARRAY),
}
# A failure keeps the items that were inserted before it.
INCREMENTAL_OPERATIONS = {
    "update from a dict": lambda table: table.update(NEW_PAIRS),
    "update from a table": lambda table: table.update(NEW_TABLE),
    "update from pairs": lambda table: table.update(NEW_PAIRS.items()),
    "set_many": lambda table: table.set_many(NEW_KEYS, NEW_KEYS),
    "add_many": lambda table: table.add_many(NEW_KEYS, 2**70),
}
OPERATIONS = ATOMIC_OPERATIONS | INCREMENTAL_OPERATIONS


def sweep_operation(build_table, operation, is_shared, is_incremental=False):
    def build_subject():
        table = build_table()
        copies[:] = [table.copy()] if is_shared else []
        free_list_consumers[:] = []
        # Empty the free lists, because an allocation from a free list cannot fail.
        free_list_consumers.extend(OrderedZHash(a=1) for _ in range(40))
        return table

    def check_table(table, has_failed):
        check_invariants(table)
        items = list(table.items())
        assert table.items()[:] == items
        if not has_failed:
            assert items == expected_items
        elif is_incremental:
            assert len(items) >= len(initial_items) and items == expected_items[: len(items)]
        else:
            assert items == initial_items
        assert all(list(table_copy.items()) == initial_items for table_copy in copies)

    copies, free_list_consumers, expected_table = [], [], build_table()
    initial_items = list(expected_table.items())
    operation(expected_table)
    expected_items = list(expected_table.items())
    initial_refcount = sys.getrefcount(VALUE)
    failure_count = sweep_allocations(build_subject, operation, check_table)
    assert sys.getrefcount(VALUE) == initial_refcount
    return failure_count


@pytest.mark.parametrize("name", OPERATIONS)
def test_failed_allocation_loses_no_entries(name):
    operation = OPERATIONS[name]
    failure_counts = [
        sweep_operation(build_table, operation, is_shared, name in INCREMENTAL_OPERATIONS)
        for build_table in LAYOUT_BUILDERS.values()
        for is_shared in (False, True)
    ]
    assert any(failure_counts) or name in ("clear", "missing key")


@pytest.mark.parametrize("name", OPERATIONS)
def test_failed_allocation_leaks_no_memory(name):
    original = LAYOUT_BUILDERS["wrapped"]()
    assert_no_leak(lambda: sweep_allocations(original.copy, OPERATIONS[name], lambda *_: None), repeats=10)


@pytest.mark.parametrize("is_shared", [False, True])
def test_failed_allocation_in_factorize_keeps_assigned_codes(is_shared):
    assert sweep_operation(
        lambda: OrderedZHash(a=0), lambda table: table.factorize(NEW_KEYS), is_shared, is_incremental=True
    )


@pytest.mark.skipif(sys.platform != "linux" or "LD_PRELOAD" in os.environ, reason="limits the address space")
def test_reserve_beyond_the_address_space_limit_leaves_the_table_unchanged():
    source = """
import resource
from zhash import OrderedZHash

resource.setrlimit(resource.RLIMIT_AS, (2**33, resource.getrlimit(resource.RLIMIT_AS)[1]))
for count in (8, 2**17):
    table = OrderedZHash(a=1)
    table.reserve(count)
    try:
        table.reserve(2**30)
    except MemoryError:
        print(table["a"], table.stats().capacity)
"""
    assert run_python(source).splitlines() == ["1 8", "1 131072"]


def test_failed_allocation_in_stats_leaves_the_table_unchanged():
    assert sweep_operation(LAYOUT_BUILDERS["keyed"], OrderedZHash.stats, is_shared=False)


@pytest.mark.parametrize("is_shared", [False, True])
def test_failed_allocation_while_unboxing_values_loses_no_entries(is_shared):
    def build_table():
        table = OrderedZHash((make_record_value(n), make_record_value(n)) for n in range(12))
        table.reserve(2 * BOXED_CAPACITY)
        return table

    def overwrite_and_read(table):
        table["v0"] = "v0"
        return list(table.items())

    assert sweep_operation(build_table, overwrite_and_read, is_shared)
    overwrite_and_read(table := build_table())
    assert "records" in get_layout_traits(table)


def test_failed_first_insert_leaves_the_table_empty():
    assert sweep_operation(OrderedZHash, ATOMIC_OPERATIONS["insert a str"], is_shared=False)


@pytest.mark.parametrize("keys", [range(128), range(128, 0, -1)], ids=["packed", "hashed"])
def test_delete_succeeds_even_if_the_table_cannot_shrink(keys):
    def build_table_at_shrink_threshold():
        table = build_numbered_table(keys)
        while len(table) > 17:
            table.popitem()
        return table

    def check_table(table, has_failed):
        assert_matches_model(table, dict(build_numbered_table(keys).items()[1:17]))
        capacities.add(table.stats().capacity)

    capacities, first_key = set(), keys[0]
    sweep_allocations(
        build_table_at_shrink_threshold, lambda table: operator.delitem(table, first_key), check_table
    )
    assert 128 in capacities


@for_each_layout
def test_failed_allocation_in_result_type_promotion_raises_memory_error(build_table):
    np = pytest.importorskip("numpy")
    keys = np.array([0, 9000, -1])
    assert sweep_operation(build_table, lambda table: table.get_many(keys, VALUE), is_shared=False)


def test_iterator_never_skips_entries_after_a_failed_insert():
    def build_subject():
        table = build_unboxed_table([*copy_strings_unhashed(["a word"]), *range(2 * BOXED_CAPACITY - 1)])
        table.delete_many(range(20_000))
        iterators[:] = [iter(table)]
        next(iterators[0])
        return table

    def check_table(table, has_failed):
        with contextlib.suppress(RuntimeError):
            assert list(iterators[0]) == list(table)[1:]

    iterators, long_key = [], "long" * 10
    assert sweep_allocations(build_subject, lambda table: operator.setitem(table, long_key, 0), check_table)
