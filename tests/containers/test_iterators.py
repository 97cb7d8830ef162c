"""Iterator invalidation, pickling, and reuse of the item tuple."""

import copy
import gc
import operator
import pickle
import weakref

import pytest

from tests.support import BOXED_CAPACITY, StrSubclass, for_each_layout
from zhash import OrderedZHash

ITERATOR_FACTORIES = {
    "iter": iter,
    "reversed": reversed,
    "values": lambda mapping: iter(mapping.values()),
    "items": lambda mapping: iter(mapping.items()),
    "reversed items": lambda mapping: reversed(mapping.items()),
}
for_each_iterator = pytest.mark.parametrize(
    "create_iterator", ITERATOR_FACTORIES.values(), ids=ITERATOR_FACTORIES
)

INVALIDATING_MUTATIONS = {
    "insert": lambda table: table.setdefault("d"),
    "delete": lambda table: table.pop("b"),
    "replace a key": lambda table: table.setdefault("d", table.pop("b")),
    "clear": lambda table: table.clear(),
    "move": lambda table: table.move_to_end("a"),
    "sort": lambda table: table.sort(reverse=True),
    "batch": lambda table: table.add_many(["d"]),
}


@for_each_iterator
@pytest.mark.parametrize("mutate", INVALIDATING_MUTATIONS.values(), ids=INVALIDATING_MUTATIONS)
def test_size_or_order_change_invalidates_iterator_permanently(create_iterator, mutate):
    table = OrderedZHash(a=1, b=2, c=3)
    iterator = create_iterator(table)
    next(iterator)
    mutate(table)
    assert operator.length_hint(iterator) == 0
    for _ in range(2):
        with pytest.raises(RuntimeError, match="during iteration"):
            next(iterator)


@for_each_layout
@for_each_iterator
def test_layout_change_does_not_invalidate_iterator(build_table, create_iterator):
    table = build_table()
    expected = list(create_iterator(table.to_dict()))
    iterator = create_iterator(table)
    yielded = [next(iterator)]
    snapshot = table.copy()
    table.get(StrSubclass("rehashes the strings"))
    yielded.append(next(iterator))
    table.reserve(4 * BOXED_CAPACITY)
    table.move_to_end(table.keys()[-1])
    snapshot.clear()
    assert yielded + list(iterator) == expected


def test_iterator_yields_values_overwritten_after_a_copy():
    table = OrderedZHash(a=1, b=2)
    values = iter(table.values())
    next(values)
    snapshot = table.copy()
    table["b"] = 3
    assert (list(values), snapshot["b"]) == ([3], 2)


@for_each_iterator
def test_exhausted_iterator_stays_exhausted_and_releases_table(create_iterator):
    table = OrderedZHash(a=1)
    iterator, reference = create_iterator(table), weakref.ref(table)
    list(iterator)
    table["b"] = 2
    del table
    assert reference() is None
    assert list(iterator) == list(copy.copy(iterator)) == []
    with pytest.raises(StopIteration):
        iterator.__next__()


@for_each_iterator
def test_pickled_iterator_resumes_without_advancing_the_original(create_iterator):
    model = {"a": 1, "b": 2, "c": 3}
    iterator = create_iterator(OrderedZHash(model))
    first = iterator.__next__()
    assert operator.length_hint(iterator) == 2
    assert (
        [first, *pickle.loads(pickle.dumps(iterator))] == [first, *iterator] == list(create_iterator(model))
    )


def test_reused_item_tuple_has_no_stale_cached_hash():
    model = {"a": 1, "b": 2, "c": 3}
    assert list(map(hash, OrderedZHash(model).items())) == list(map(hash, model.items()))


def test_reused_item_tuple_is_gc_tracked_when_value_is_a_container():
    items = iter(OrderedZHash(a=1, b=[]).items())
    next(items)
    gc.collect()
    assert gc.is_tracked(next(items))
