"""Mutate the container from each callback in turn, and fail each allocation in turn."""

import contextlib
import copy
import functools
import operator
import pickle

import pytest

from tests.allocation import assert_no_leak, sweep_allocations
from tests.callbacks import sweep_callbacks
from tests.support import assert_matches_model
from zhash import Counter, LRUCache, OrderedZHash, defaultdict


def build_counter(make_key):
    return Counter({make_key(0): 1, 1: 2, make_key(2): 3})


def build_counter_with_object_counts(make_key):
    return Counter({0: make_key(1), 1: 2, 2: make_key(3)})


def build_defaultdict(make_key):
    return defaultdict(
        lambda: make_key(make_key(5).__index__()), {make_key(0): make_key(1), 1: 2, make_key(2): 3}
    )


def build_cache(make_key):
    cache = LRUCache(3, on_evict=lambda key, value: make_key(0).__index__())
    cache.update({make_key(0): make_key(1), 1: 2, make_key(2): 3})
    return cache


def build_operand(make_key):
    return Counter({make_key(2): 5, make_key(7): 1, 1: -2})


COUNTER_CALLS = {
    "update": lambda counter, make_key: (
        counter.update([make_key(2), 7]),
        counter.update(build_operand(make_key)),
    ),
    "subtract": lambda counter, make_key: (
        counter.subtract([make_key(2), 7]),
        counter.subtract(build_operand(make_key)),
    ),
    "add": lambda counter, make_key: (counter + build_operand(make_key), build_operand(make_key) + counter),
    "add in place": lambda counter, make_key: operator.iadd(counter, build_operand(make_key)),
    "or in place": lambda counter, make_key: operator.ior(counter, build_operand(make_key)),
    "compare": lambda counter, make_key: (counter == build_operand(make_key), counter <= counter, -counter),
    "most_common": lambda counter, make_key: repr(counter.most_common(2)),
    "delete": lambda counter, make_key: operator.delitem(counter, make_key(2)),
}
MAPPING_CALLS = {
    "hit": lambda mapping, make_key: mapping[make_key(0)],
    "miss": lambda mapping, make_key: mapping[make_key(7)],
    "get": lambda mapping, make_key: mapping.get(make_key(2)),
    "store": lambda mapping, make_key: operator.setitem(mapping, make_key(7), make_key(0)),
    "overwrite": lambda mapping, make_key: operator.setitem(mapping, make_key(0), 0),
    "setdefault": lambda mapping, make_key: mapping.setdefault(make_key(7), make_key(0)),
    "pop": lambda mapping, make_key: (mapping.pop(make_key(0)), mapping.popitem()),
    "repr": lambda mapping, make_key: repr(mapping),
}
CALLBACK_CASES = [
    pytest.param(build_table, call, id=f"{build_table.__name__}, {name}")
    for builders, calls in [
        ((build_counter, build_counter_with_object_counts), COUNTER_CALLS),
        ((build_defaultdict, build_cache), MAPPING_CALLS),
    ]
    for build_table in builders
    for name, call in calls.items()
]
MUTATIONS = [
    lambda mapping: mapping.clear(),
    lambda mapping: mapping and mapping.popitem(),
    lambda mapping: mapping.update(dict.fromkeys(range(100, 140), 1)),
    lambda mapping: mapping.setdefault(7, 1),
    copy.copy,
]


def assert_valid(mapping):
    assert_matches_model(mapping, dict(mapping.items()))
    assert all(key in mapping for key in mapping)
    assert len(mapping) <= getattr(mapping, "maxsize", len(mapping))


@pytest.mark.parametrize(("build_table", "call"), CALLBACK_CASES)
def test_table_and_copy_stay_valid_when_any_callback_mutates_table(build_table, call):
    def run_attempt(mutate, injector, delay):
        def apply_mutation():
            if isinstance(result := mutate(mapping), type(mapping)):
                copies.append((result, repr(list(result.items()))))

        mapping, copies = build_table(injector.make_key), []
        with (
            contextlib.suppress(KeyError, RuntimeError, TypeError),
            injector.inject_action(apply_mutation, delay),
        ):
            call(mapping, injector.make_key)
        assert_valid(mapping)
        assert all(repr(list(copied.items())) == entries for copied, entries in copies)

    assert all(sweep_callbacks(functools.partial(run_attempt, mutate)) > 0 for mutate in MUTATIONS)


INITIAL_COUNTS = {f"word{number}": 1000 + number for number in range(8)}
ADDED_COUNTS = Counter({f"word{number}": 2**62 * (number % 3) for number in range(4, 24)})


def build_full_cache():
    evicted = OrderedZHash()
    evicted.reserve(8)
    cache = LRUCache(len(INITIAL_COUNTS), on_evict=evicted.setdefault)
    cache.update(INITIAL_COUNTS)
    return cache


# (create_table, operation, is_atomic). A failed atomic operation leaves the table unchanged.
ALLOCATION_CASES = {
    "add": (lambda: Counter(INITIAL_COUNTS), lambda counter: counter + ADDED_COUNTS, True),
    "most_common": (lambda: Counter(INITIAL_COUNTS), lambda counter: counter.most_common(3), True),
    "update": (lambda: Counter(INITIAL_COUNTS), lambda counter: counter.update(ADDED_COUNTS), False),
    "subtract": (
        lambda: Counter(INITIAL_COUNTS),
        lambda counter: counter.subtract(list(ADDED_COUNTS)),
        False,
    ),
    "default": (lambda: defaultdict(set, INITIAL_COUNTS), lambda mapping: mapping["new"], True),
    "cache hit": (build_full_cache, lambda cache: cache["word0"], True),
    "cache overwrite": (build_full_cache, lambda cache: operator.setitem(cache, "word0", 0), True),
    "cache eviction": (build_full_cache, lambda cache: operator.setitem(cache, "new", 0), False),
    "cache popitem": (build_full_cache, lambda cache: cache.popitem(), True),
    "cache pop": (build_full_cache, lambda cache: cache.pop("word3"), True),
}


@pytest.mark.parametrize(
    ("create_table", "operation", "is_atomic"), ALLOCATION_CASES.values(), ids=ALLOCATION_CASES
)
def test_failed_allocation_loses_no_entry(create_table, operation, is_atomic):
    def build_shared_table():
        table = create_table()
        copies[:] = [copy.copy(table)]
        return table

    def check_table(table, has_failed):
        assert_valid(table)
        assert_matches_model(copies[0], INITIAL_COUNTS)
        if not has_failed or is_atomic:
            assert_matches_model(table, INITIAL_COUNTS if has_failed else final_entries)
        else:
            assert all(
                value in (INITIAL_COUNTS.get(key), final_entries.get(key), -1) for key, value in table.items()
            )
            assert len(table) >= len(INITIAL_COUNTS)

    copies, table = [], create_table()
    operation(table)
    final_entries = dict(table.items())
    assert sweep_allocations(build_shared_table, operation, check_table) > 0
    assert_no_leak(lambda: operation(create_table()))


def test_pickling_does_not_leak_memory():
    assert_no_leak(
        lambda: pickle.loads(pickle.dumps([Counter(INITIAL_COUNTS), defaultdict(list), LRUCache(1)]))
    )
