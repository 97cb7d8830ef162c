"""An LRUCache iterator yields the entries present at its creation, regardless of later mutations."""

import collections
import copy
import gc
import operator
import pickle
import random
import threading
import time
import weakref

import pytest

from zhash import LRUCache

KEY_FACTORIES = {
    "consecutive ints": lambda number: number,
    "colliding ints": lambda number: number << 20,
    "strings": lambda number: f"https://example.org/{number}",
    "mixed": lambda number: (number, str(number), frozenset([number]))[number % 3],
}


def create_cache(entry_count, cls=LRUCache):
    cache = cls(entry_count)
    cache.update((f"https://example.org/{number}", [number]) for number in range(entry_count))
    return cache


@pytest.mark.parametrize("maxsize", [1, 7, 300])
@pytest.mark.parametrize("create_key", KEY_FACTORIES.values(), ids=KEY_FACTORIES)
def test_iterators_match_a_snapshot_taken_at_creation(create_key, maxsize):
    generator, cache, model = random.Random(maxsize), LRUCache(maxsize), collections.OrderedDict()
    iterators = []  # Pairs of an iterator and its remaining expected elements.

    def store_entry(key):
        cache[key] = model[key] = generator.random()
        model.move_to_end(key)
        if len(model) > maxsize:
            model.popitem(last=False)

    def write_entry(key):
        operation = generator.choice(["delete", "delete", "read", "store", "insert"])
        if operation == "delete":
            assert cache.pop(key, None) == model.pop(key, None)
        elif operation == "read" and key in model:
            assert cache[key] == model[key]
            model.move_to_end(key)
        else:
            store_entry(key if operation == "store" else create_key(generator.randrange(3 * maxsize)))

    for _ in range(200):
        if generator.random() < 0.3:
            cache.clear()
            model.clear()
        for number in range(generator.choice([0, maxsize // 2, maxsize])):
            store_entry(create_key(number))
        keys, iterators = list(model), generator.sample(iterators, len(iterators) // 2)
        for _ in range(generator.choice([1, 1, 2, 12])):
            get_view = generator.choice(
                [iter, operator.methodcaller("values"), operator.methodcaller("items")]
            )
            iterators.append((iter(get_view(cache)), collections.deque(get_view(model))))
        for key in keys[: generator.choice([3, maxsize])]:
            for iterator, expected in iterators:
                assert next(iterator, None) == (expected.popleft() if expected else None)
            write_entry(key)
            if generator.random() < 0.02:
                write_entry(generator.choice(keys))
        for iterator, expected in iterators:
            assert operator.length_hint(iterator) == len(expected)
            assert list(copy.copy(iterator)) == list(expected)
        assert list(cache.items()) == list(model.items())


@pytest.mark.parametrize("entry_count", [100, 40_000])
def test_iteration_is_complete_when_deletes_shrink_the_table(entry_count):
    cache = create_cache(entry_count)
    expected, yielded = list(cache.items()), []
    for key, value in cache.items():
        yielded.append((key, value))
        if value[0] % 50:
            del cache[key]
    assert yielded == expected and list(cache.items()) == expected[::50]


def test_iterator_stays_valid_after_reinitialisation_and_pickling():
    cache = create_cache(5)
    expected, iterator = list(cache)[1:], iter(cache)
    next(iterator)
    assert list(pickle.loads(pickle.dumps(iterator))) == expected
    cache.__init__(2)
    assert list(iterator) == expected and list(iterator) == []


@pytest.mark.parametrize("is_detached", [False, True])
def test_cycle_through_an_iterator_is_collected(is_detached):
    cache, holder = LRUCache(2), []
    cache["holder"] = holder
    holder += cache, iter(cache)
    if is_detached:
        cache.clear()
    reference = weakref.ref(cache)
    del cache, holder
    gc.collect()
    assert reference() is None


def test_iteration_yields_each_key_once_while_other_threads_reorder():
    cache, lengths = create_cache(50), []

    def rotate_entries():
        for _ in range(300):
            keys = []
            for key in cache:
                keys.append(key)
                cache.get(key)
            lengths.append((len(keys), len(set(keys))))
            next(iter(cache.items()))

    threads = [threading.Thread(target=rotate_entries) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert lengths == [(50, 50)] * 1200


class DelegatingCache(LRUCache):
    def __getitem__(self, key):
        return super().__getitem__(key)


KEY_ITERABLES = {
    "cache": lambda cache: cache,
    "keys": lambda cache: cache.keys(),
    "items": lambda cache: (key for key, _ in cache.items()),
    "values": lambda cache: (f"https://example.org/{value[0]}" for value in cache.values()),
}
WRITES = {
    "del": operator.delitem,
    "pop": lambda cache, key: cache.pop(key),
    "read then del": lambda cache, key: (cache[key], operator.delitem(cache, key)),
}


@pytest.mark.parametrize("cls", [LRUCache, DelegatingCache])
def test_removing_the_first_key_inside_a_loop_takes_constant_time(cls):
    def measure_cpu_seconds(cache, get_keys, write):
        start_time = time.process_time()
        for _ in range(300):
            for key in get_keys(cache):
                write(cache, key)
                break
        return time.process_time() - start_time

    small_cache, large_cache = create_cache(5_000, cls), create_cache(200_000, cls)
    for iterable_name, get_keys in KEY_ITERABLES.items():
        for write_name, write in WRITES.items():
            max_seconds = 5 * measure_cpu_seconds(small_cache, get_keys, write) + 0.05
            assert measure_cpu_seconds(large_cache, get_keys, write) < max_seconds, (
                iterable_name,
                write_name,
            )
