"""prefetch() yields exactly what a for loop would, whatever the loop body and the source do."""

import collections
import datetime
import gc
import itertools
import operator
import random
import sys
import weakref

import pytest

from tests.allocation import assert_no_leak, sweep_allocations
from tests.callbacks import sweep_callbacks
from tests.support import (
    FREE_THREADED,
    LARGE_COUNT,
    assert_matches_model,
    build_numbered_table,
    copy_strings_unhashed,
    for_each_large_key_kind,
    save_and_load_table,
)
from tests.threads import THREAD_COUNT, run_in_threads
from zhash import Counter, LRUCache, OrderedZHash, defaultdict
from zhash._core.diagnostics import check_invariants

PIPELINED_CAPACITY = 2**17  # The smallest at which prefetch() reads ahead.


def reserve_for_pipeline(table):
    table.reserve(PIPELINED_CAPACITY)
    return table


LARGE_TABLE = reserve_for_pipeline(build_numbered_table(range(0, 3 * LARGE_COUNT, 3)))
for_each_source = pytest.mark.parametrize("make_source", [list, tuple, iter])
for_each_size = pytest.mark.parametrize("table", [OrderedZHash(a=1), LARGE_TABLE], ids=["small", "large"])


class Item:
    """Supports weak references and cycles."""


class CountingIterator:
    def __init__(self, items):
        self.items, self.call_count = iter(items), 0

    def __iter__(self):
        return self

    def __next__(self):
        self.call_count += 1
        return next(self.items)


def assert_same_objects(iterator, expected):
    assert list(map(id, iterator)) == list(map(id, expected))


@for_each_size
@for_each_source
@pytest.mark.parametrize("key", [None, operator.itemgetter(0), str])
def test_same_objects_are_yielded_for_every_length(table, make_source, key):
    samples = [5, "a", "€" * 30, b"b", 0.5, None, 2**70, (1, 2), (1, "a", (2,)), (), [], {}, Item(), ([],)]
    for length in [*range(70), 300, 70_000]:
        items = list(itertools.islice(itertools.cycle(samples), length))
        assert_same_objects(table.prefetch(make_source(items), key=key), items)


@for_each_large_key_kind
@pytest.mark.parametrize("make_source", [list, iter])
def test_loop_that_fills_and_drains_a_table_matches_dict(make_key, make_source):
    rng, table, model = random.Random(0), reserve_for_pipeline(OrderedZHash()), {}
    numbers = [*range(LARGE_COUNT), *rng.choices(range(LARGE_COUNT + 500), k=3000)]
    for key in table.prefetch(make_source(map(make_key, numbers))):
        table[key], model[key] = table.get(key, 0) + 1, model.get(key, 0) + 1
    assert_matches_model(table, model)
    rng.shuffle(numbers)
    for key in table.prefetch(make_source(map(make_key, numbers[100:]))):
        assert table.pop(key, None) == model.pop(key, None)
    assert_matches_model(table, model)


@pytest.mark.parametrize("container", [Counter(), defaultdict(int), LRUCache(10**6)], ids=type)
def test_every_container_has_prefetch(container):
    for key in container.prefetch(iter([*range(70_000, 0, -1), 7])):
        container[key] = container.get(key, 0) + 1
    assert (len(container), container[7], container[8]) == (70_000, 2, 1)


@for_each_source
def test_missing_keys_are_not_inserted_and_recency_is_unchanged(make_source):
    cache, groups = LRUCache(10**6), defaultdict(list, LARGE_TABLE)
    cache.update(dict.fromkeys(range(0, 210_000, 3)))
    for container in (cache, groups):
        keys = list(container)
        assert sum(container.prefetch(make_source(range(500)))) == sum(range(500))
        assert list(container) == keys


@for_each_source
def test_mapped_table_is_not_copied(make_source):
    words = [f"{n:020}" for n in range(70_000)]
    table = save_and_load_table(build_numbered_table(words), mmap=True)
    assert [table[word] for word in table.prefetch(make_source(words[::-90]))] == table.values()[::-90]
    assert len(list(table.prefetch(make_source([collections.UserString("a")] * 100)))) == 100
    assert table.stats().shared


@for_each_source
@pytest.mark.parametrize("length", [3, 200])
def test_no_python_hash_or_equality_method_is_called(make_source, length):
    def define_recorder(base):
        methods = {"__hash__": lambda self: calls.append(self) or 0, "__eq__": lambda *_: calls.append(0)}
        return type("Recorder", (base,), methods)

    calls = []
    recorders = [define_recorder(base)() for base in (object, str, int, tuple, float)]
    for recorder in recorders:
        for item in (recorder, (1, recorder), ((recorder,),), weakref.ref(recorders[0]), slice(recorder)):
            assert_same_objects(LARGE_TABLE.prefetch(make_source([item] * length)), [item] * length)
    assert len(calls) == 0


def test_untracked_containers_of_python_objects_are_not_hashed():
    class RecordingZone(datetime.tzinfo):
        def __hash__(self):
            return calls.append("hash") or 0

        def utcoffset(self, moment):
            calls.append("utcoffset")

    numpy = pytest.importorskip("numpy")
    calls, zone = [], RecordingZone()
    records = numpy.array([(zone,)], dtype=[("field", object)])
    records.flags.writeable = False
    code = (lambda: 0).__code__.replace(co_consts=(zone,))
    items = [records[0], code, datetime.datetime(2020, 1, 1, tzinfo=zone), datetime.time(tzinfo=zone)] * 50
    calls.clear()
    assert_same_objects(LARGE_TABLE.prefetch(items), items)
    assert calls == []


@pytest.mark.parametrize("length", [10, 300])
def test_new_strings_do_not_cache_a_hash(length):
    hashed = build_numbered_table(dict.fromkeys(f"w{n}" for n in range(LARGE_COUNT)))
    assert reserve_for_pipeline(hashed).stats().string_hash == "python"
    words = list(hashed.prefetch(copy_strings_unhashed(hashed.keys()[:length])))
    assert OrderedZHash.fromkeys(words).stats().string_hash == "djbx33a"


@for_each_size
@pytest.mark.parametrize("list_type", [list, type("ListSubclass", (list,), {})])
@pytest.mark.parametrize("length", [2, 100, 70_000])
def test_list_may_grow_shrink_and_change_during_the_loop(table, list_type, length):
    def run_loop(wrap):
        items, seen = list_type(range(length)), []
        iterator = wrap(items)
        for item in iterator:
            seen.append(item)
            if len(seen) < 300:
                items.append(-item)
                items[len(seen)] += 1
            elif len(seen) == 310:
                del items[313:]
        items += range(500)
        return seen, list(iterator)

    assert run_loop(table.prefetch) == run_loop(iter)


def test_overridden_iter_of_a_list_subclass_is_used():
    class ReversedList(list):
        __iter__ = list.__reversed__

    assert list(LARGE_TABLE.prefetch(ReversedList(range(99)))) == list(range(98, -1, -1))


def test_iterator_is_consumed_lazily_and_at_most_64_items_ahead():
    source = CountingIterator(range(1000))
    iterator = LARGE_TABLE.prefetch(source)
    assert source.call_count == 0
    assert 0 < max(source.call_count - item for item in iterator) <= 64
    assert source.call_count == 1001


@for_each_size
@pytest.mark.parametrize("valid_count", [0, 1, 40, 200])
def test_source_error_is_raised_after_the_earlier_items_and_reading_can_resume(table, valid_count):
    iterator = table.prefetch(map(int, [*map(str, range(valid_count)), "x", "7"]))
    assert list(itertools.islice(iterator, valid_count)) == list(range(valid_count))
    with pytest.raises(ValueError, match="'x'"):
        next(iterator)
    assert list(iterator) == [7]


def test_deferred_error_keeps_its_traceback_and_context():
    def generate_items_then_raise():
        yield 1
        try:
            raise KeyError("cause")
        except KeyError:
            raise OSError("effect")  # noqa: B904

    with pytest.raises(OSError, match="effect") as caught:
        list(LARGE_TABLE.prefetch(generate_items_then_raise()))
    assert caught.traceback[-1].name == "generate_items_then_raise"
    assert caught.value.__context__.args == ("cause",)


@for_each_source
def test_keyboard_interrupt_in_key_function_propagates_and_loses_no_item(make_source):
    def raise_interrupt_at_150(item):
        call_counts[item] += 1
        if item == 150:
            raise KeyboardInterrupt
        return item

    call_counts, seen = collections.Counter(), []
    iterator = LARGE_TABLE.prefetch(make_source(range(300)), key=raise_interrupt_at_150)
    with pytest.raises(KeyboardInterrupt):
        for item in iterator:
            seen.append(item)
    assert [*seen, *iterator] == list(range(300))
    assert max(call_counts.values()) == 1


@for_each_size
def test_invalid_arguments_raise_type_error(table):
    with pytest.raises(TypeError, match="key must be callable or None, not int"):
        table.prefetch([], key=0)
    with pytest.raises(TypeError, match="'int' object is not iterable"):
        table.prefetch(5)


@for_each_source
def test_iterator_class_rejects_invalid_arguments(make_source):
    cls = type(LARGE_TABLE.prefetch(make_source(range(99))))
    for arguments in [(), (None, [], None), (LARGE_TABLE, 5, None)]:
        with pytest.raises(TypeError):
            cls(*arguments)


def test_table_may_be_replaced_by_a_smaller_file_of_the_same_capacity():
    keys = range(0, 3 * PIPELINED_CAPACITY, 3)
    table = OrderedZHash.fromkeys(keys, 0)
    loaded = save_and_load_table(OrderedZHash.fromkeys(keys[:66_000], 1), mmap=True)
    for position, key in enumerate(table.prefetch(list(keys[-200:]))):
        if position == 50:
            table.clear()
            table.update(loaded)
        assert (key in table) == (position < 50)
    assert table.stats().shared


def shrink_table(table):
    table.delete_many(table.keys()[20:])


TABLE_ACTIONS = {
    "clear": OrderedZHash.clear,
    "copy": OrderedZHash.copy,
    "grow": lambda table: table.reserve(2 * PIPELINED_CAPACITY),
    "shrink": shrink_table,
    "widen": lambda table: table.setdefault("a" * 40, 0),
    "pack": lambda table: (table.clear(), reserve_for_pipeline(table).add_many(range(LARGE_COUNT))),
}


@pytest.mark.parametrize("action", TABLE_ACTIONS.values(), ids=TABLE_ACTIONS)
@pytest.mark.parametrize("trigger", ["body", "source", "key"])
def test_table_may_change_in_any_callback(action, trigger):
    def run_action(name, number):
        if name == trigger and number == 70 and not results:
            results.append(action(table))
        return number

    def get_key(number):
        return run_action("key", number)

    table, results = LARGE_TABLE.copy(), []
    for number in table.prefetch((run_action("source", n) for n in range(200)), key=get_key):
        table[run_action("body", number)] = -number
        assert table[number] == -number
    assert results and table.get_many(range(100, 200)) == list(range(-100, -200, -1))
    check_invariants(table)


@pytest.mark.parametrize("make_source", [list, CountingIterator])
@pytest.mark.parametrize("action_name", ["next", "exhaust", "collect"])
def test_each_item_is_yielded_once_when_a_callback_uses_the_iterator(make_source, action_name):
    def run_attempt(injector, delay):
        def handle_item(item):
            injector.handle_callback()
            return item

        items = [(n,) for n in range(75)]
        source = items if make_source is list else map(handle_item, items)
        iterator, seen = LARGE_TABLE.prefetch(source, key=handle_item), []
        actions = {
            "next": lambda: seen.extend(itertools.islice(iterator, 9)),
            "exhaust": lambda: seen.extend(iterator),
            "collect": lambda: gc.collect(0),
        }
        with injector.inject_action(actions[action_name], delay):
            for item in iterator:
                seen.append(item)
        assert sorted(seen) == items

    assert sweep_callbacks(run_attempt) >= 75


def test_key_function_may_clear_the_list():
    items = [str(n) for n in range(200)]
    assert list(LARGE_TABLE.prefetch(items, key=lambda item: items.clear() or item)) == []


@for_each_source
def test_failed_allocation_loses_no_item(make_source):
    def check_items(_, has_failed):
        assert has_failed or slots == items

    def run_loop(source):
        for position, slots[position] in enumerate(LARGE_TABLE.prefetch(source, key=repr)):  # noqa: B007
            pass

    items, slots = [(n, "a") for n in range(45)], [None] * 45
    assert sweep_allocations(lambda: make_source(items), run_loop, check_items)


@for_each_source
def test_abandoned_iterator_leaks_nothing(make_source):
    def abandon_iterators():
        next(LARGE_TABLE.prefetch(make_source([item, *map(str, range(100))]), key=lambda item: (item,)))
        next(LARGE_TABLE.prefetch(map(int, ["1000", "x"])))

    item = Item()
    refcount = sys.getrefcount(item)
    assert_no_leak(abandon_iterators)
    assert sys.getrefcount(item) == refcount


@pytest.mark.parametrize("referrer", ["item", "ring", "table", "key", "error", "list"])
def test_iterator_in_a_cycle_is_collected(referrer):
    def build_cycle():
        table, item, items = LARGE_TABLE.copy(), Item(), list(range(50))
        sources = {"list": items, "error": map(operator.getitem, [[0], {}], [0, item])}
        iterator = table.prefetch(sources.get(referrer, iter(items)), key=item.__eq__)
        items[5] = iterator if referrer in ("ring", "list") else item
        if referrer == "table":
            table[0] = iterator
        elif referrer not in ("ring", "list"):
            item.iterator = iterator
        next(iterator)
        if referrer != "list":
            items.clear()
        return weakref.ref(table)

    table_reference = build_cycle()
    gc.collect()
    assert table_reference() is None
    assert not any(type(obj) is Item for obj in gc.get_objects())


@for_each_source
def test_threads_that_share_an_iterator_get_each_item_once(make_source):
    table = LARGE_TABLE.copy()
    iterator = table.prefetch(make_source(list(range(20_000))), key=lambda item: item)
    results = run_in_threads(lambda _: [item for item in iterator if table.setdefault(item, 0) >= 0])
    assert sorted(itertools.chain(*results)) == list(range(20_000))
    check_invariants(table)


def test_loops_stay_correct_while_another_thread_changes_the_table_and_the_list():
    def run_loop_or_write(thread_index):
        for _ in range(30 if FREE_THREADED else 5):
            if thread_index:
                assert all(table.get(key, int(key)) == int(key) for key in table.prefetch(keys))
            else:
                keys[:] = map(str, range(random.randrange(3000)))
                table.clear()
                table.update(original)
                table.reserve(PIPELINED_CAPACITY)
        return thread_index

    original = OrderedZHash((str(n), n) for n in range(LARGE_COUNT))
    table, keys = original.copy(), list(map(str, range(3000)))
    assert run_in_threads(run_loop_or_write) == list(range(THREAD_COUNT))
