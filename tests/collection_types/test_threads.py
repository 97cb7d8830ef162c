"""No update is lost when threads share a table that another thread built."""

import collections

import pytest

from tests.support import BOXED_CAPACITY, assert_matches_model
from tests.threads import THREAD_COUNT, run_in_threads
from zhash import Counter, LRUCache, defaultdict


@pytest.mark.parametrize("word_count", [300, BOXED_CAPACITY + 100])
def test_concurrent_updates_lose_no_counts(word_count):
    words = [f"word{number}" for number in range(word_count)]
    total, increments = Counter(words[:100]), Counter(words)

    def run_worker(thread_index):
        for source in words, increments, increments:
            total.update(source)
        total.subtract(words)
        return total.most_common(3)

    assert all(len(most_common) == 3 for most_common in run_in_threads(run_worker))
    assert_matches_model(total, collections.Counter(words[:100] + (2 * THREAD_COUNT * words)))


def test_threads_get_the_same_default_value():
    groups = defaultdict(lambda: [], {f"old{number}": [] for number in range(8)})
    run_in_threads(lambda number: [groups[f"key{key}"].append(number) for key in range(3000)])
    assert all(sorted(groups[f"key{key}"]) == list(range(THREAD_COUNT)) for key in range(3000))


@pytest.mark.parametrize("maxsize", [8, BOXED_CAPACITY + 100])
def test_each_entry_is_cached_or_was_evicted_once(maxsize):
    evicted = []
    cache = LRUCache(maxsize, on_evict=lambda key, value: evicted.append((key, value)))
    initial_items = [(f"old{number}", [number]) for number in range(maxsize)]
    items_by_thread = [
        [(f"{thread_index}-{number}", [number]) for number in range(3000)]
        for thread_index in range(THREAD_COUNT)
    ]
    cache.update(initial_items)

    def run_worker(thread_index):
        for number, (key, value) in enumerate(items_by_thread[thread_index]):
            cache[key] = value
            assert cache.get(f"{thread_index - 1}-{number}", value) == value
            assert len(cache) == maxsize

    run_in_threads(run_worker)
    assert sorted([*evicted, *cache.items()]) == sorted(sum(items_by_thread, initial_items))
    assert_matches_model(cache, dict(cache.items()))
