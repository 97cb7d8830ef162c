"""Capacity, layout and memory size, as reported by stats() and sys.getsizeof()."""

import math
import sys

import pytest

from tests.support import (
    BOXED_CAPACITY,
    EDGE_INTS,
    FREE_THREADED,
    IntSubclass,
    assert_matches_model,
    build_unboxed_table,
    for_each_layout,
)
from zhash import OrderedZHash, Stats
from zhash._core.diagnostics import check_invariants

GC_HEADER_SIZE = sys.getsizeof([]) - [].__sizeof__()


def test_empty_table_allocates_no_buffer():
    assert OrderedZHash().stats() == Stats(0, 0, 0, True, "djbx33a", False, {})
    assert sys.getsizeof(OrderedZHash()) == OrderedZHash().__sizeof__() + GC_HEADER_SIZE <= 176


@pytest.mark.parametrize("keys", [range(5), range(50, 0, -10), "abcde"])
def test_five_entries_fit_in_400_bytes(keys):
    max_size = 416 if FREE_THREADED else 400  # Free-threaded object headers are larger.
    assert sys.getsizeof(OrderedZHash()) < sys.getsizeof(OrderedZHash.fromkeys(keys)) <= max_size


def test_stats_reports_capacity_holes_and_chain_lengths():
    table = OrderedZHash.fromkeys(range(5, 10))
    del table[7]
    assert table.stats() == Stats(8, 4, 1, False, "djbx33a", False, {0: 4, 1: 4})


def test_capacity_doubles_from_eight():
    table = OrderedZHash()
    for count in range(1, 300):
        table[-count] = None
        assert table.stats().capacity == max(8, 2 ** math.ceil(math.log2(count)))


@pytest.mark.parametrize("first_key", [0, 1])
def test_ascending_keys_stay_packed_until_an_out_of_order_insert(first_key):
    model = dict.fromkeys(range(first_key, 100))
    table = OrderedZHash(model)
    del table[50], model[50]
    assert table.stats().packed
    table[50] = model[50] = None
    assert not table.stats().packed
    assert_matches_model(table, model)


def test_fifo_queue_stays_packed_with_bounded_capacity():
    queue = OrderedZHash.fromkeys(range(10))
    for number in range(10, 1000):
        assert (queue.append(None), queue.popitem(last=False)) == (number, (number - 10, None))
    assert (queue.stats().packed, queue.stats().capacity) == (True, 16)


@pytest.mark.parametrize("make_key", [int, str, lambda n: (n,)], ids=["packed", "hashed", "wide"])
@pytest.mark.parametrize("remaining_slice", [slice(0, 10), slice(-10, None), slice(None, None, 500)])
def test_table_shrinks_after_mass_deletion(make_key, remaining_slice):
    keys = [make_key(n) for n in range(5000)]
    table, model = OrderedZHash.fromkeys(keys), dict.fromkeys(keys[remaining_slice])
    for key in keys:
        if key not in model:
            del table[key]
    assert table.stats().capacity <= 128
    assert_matches_model(table, model)


@for_each_layout
def test_clear_frees_the_buffer(build_table):
    table = build_table()
    table.clear()
    assert table.stats() == OrderedZHash().stats()


@for_each_layout
def test_reserve_rounds_up_and_never_shrinks(build_table):
    table = build_table()
    for count in (40_000, 0):
        table.reserve(count)
        assert table.stats().capacity == 65_536
    assert_matches_model(table, build_table())


@pytest.mark.parametrize("first_key", [0, "a", (1,)])
def test_reserved_capacity_persists_after_insert_and_delete(first_key):
    table = OrderedZHash()
    table.reserve(1000)
    table[first_key] = table["b"] = None
    del table["b"]
    assert table.stats().capacity == 1024


@pytest.mark.parametrize("make_key", [int, str], ids=["packed", "hashed"])
@pytest.mark.parametrize("entry_count", [1, 100, 5000])
def test_reserved_table_shrinks_after_most_entries_are_removed(make_key, entry_count):
    table = OrderedZHash()
    table.reserve(2**20)
    table.update((make_key(n), n) for n in range(entry_count))
    while len(table) > entry_count // 2 + 1:
        table.popitem()
    assert table.stats().capacity == 2**20
    while len(table) > entry_count // 100:
        table.popitem()
    assert table.stats().capacity <= 512
    assert_matches_model(table, {make_key(n): n for n in range(entry_count // 100)})


@pytest.mark.parametrize(
    ("count", "error"),
    [
        (-1, ValueError),
        (-(2**70), ValueError),
        (2**30 + 1, OverflowError),
        (2**70, OverflowError),
        (1.0, TypeError),
    ],
)
def test_reserve_rejects_an_invalid_count(count, error):
    with pytest.raises(error):
        OrderedZHash().reserve(count)


def test_unboxing_preserves_types_and_values():
    values = [*EDGE_INTS, 0.0, -0.0, 1.0, math.inf, math.nan, 5e-324, True, IntSubclass(1), "a"]
    model = dict(enumerate(values)) | {number: number for number in EDGE_INTS if abs(number) > 100}
    unboxed_after_insert, unboxed_before_insert = OrderedZHash(model), build_unboxed_table([])
    unboxed_after_insert.reserve(2 * BOXED_CAPACITY)
    unboxed_before_insert.update(model)
    assert_matches_model(unboxed_after_insert, model)
    assert_matches_model(unboxed_before_insert, model)


def test_large_table_releases_its_int_objects():
    number = int("123456789")
    initial_refcount = sys.getrefcount(number)
    table = OrderedZHash({number: number})
    table.update(dict.fromkeys(range(BOXED_CAPACITY)))
    assert sys.getrefcount(number) == initial_refcount
    assert table[number] == number


def test_table_grows_to_two_million_entries_and_shrinks():
    np = pytest.importorskip("numpy")
    keys = np.arange(2_000_000, 0, -1)
    table = OrderedZHash()
    table.set_many(keys, keys)
    assert len(table) == len(keys) and sys.getsizeof(table) < 48 * len(keys)
    assert np.array_equal(table.get_many(keys[::1001]), keys[::1001])
    for _ in range(len(keys) - 1000):
        table.popitem()
    check_invariants(table)
    assert table.keys()[:] == keys[:1000].tolist()
    assert sys.getsizeof(table) < 300_000
