"""LRUCache: recency order, eviction, and compatibility with cachetools."""

import copy
import gc
import inspect
import math
import pickle
import threading
import weakref
from collections.abc import MutableMapping

import pytest

from tests.support import LARGE_COUNT, assert_matches_model, capture_outcome
from zhash import LRUCache, OrderedZHash
from zhash._core.diagnostics import get_layout_traits


def build_full_cache(cls=LRUCache, **options):
    cache = cls(3, **options)
    cache.update(a=1, b=2, c=3)
    return cache


class EvictionLoggingCache(LRUCache):
    def __init__(self, maxsize):
        super().__init__(maxsize, on_evict=self.log_eviction)
        self.log = []

    def log_eviction(self, key, value):
        self.log.append(key)


RECENCY_UPDATES = {
    "subscript": lambda cache: cache["a"],
    "get": lambda cache: cache.get("a", default=0),
    "setdefault": lambda cache: cache.setdefault("a"),
    "overwrite": lambda cache: cache.update(a=0),
}
ORDER_PRESERVING_READS = {
    "in": lambda cache: "a" in cache and "a" in cache.keys() and 1 in cache.values(),
    "in items": lambda cache: ("a", 1) in cache.items(),
    "iterate": lambda cache: next(iter(cache.items())) == ("a", 1) and next(iter(cache.values())) == 1,
    "equality": lambda cache: cache == {"c": 3, "b": 2, "a": 1} == cache == OrderedZHash(a=1, b=2, c=3),
    "inequality": lambda cache: cache != {"a": 1, "b": 0, "c": 3} and cache != list(cache),
    "repr": lambda cache: repr(cache) == "LRUCache({'a': 1, 'b': 2, 'c': 3}, maxsize=3, currsize=3)",
    "pickle": pickle.dumps,
}


@pytest.mark.parametrize("access", RECENCY_UPDATES.values(), ids=RECENCY_UPDATES)
def test_access_marks_entry_as_most_recently_used(access):
    cache = build_full_cache()
    access(cache)
    cache["d"] = 4
    assert list(cache) == ["c", "a", "d"]


@pytest.mark.parametrize("read", ORDER_PRESERVING_READS.values(), ids=ORDER_PRESERVING_READS)
def test_membership_iteration_and_comparison_keep_recency_order(read):
    cache = build_full_cache()
    assert read(cache)
    assert list(cache) == ["a", "b", "c"]


def test_entries_can_be_read_and_written_while_iterating():
    cache, read_values = build_full_cache(), []
    for key in cache:
        read_values.append(cache[key])
        cache[key] = cache["a"]
    assert read_values == [1, 2, 3] and dict(cache) == {"a": 1, "b": 1, "c": 1}


def test_maxsize_is_validated_and_enforced():
    for invalid_maxsize in -1, -math.inf, math.nan:
        assert capture_outcome(LRUCache, invalid_maxsize) is ValueError
    assert capture_outcome(LRUCache, None) is capture_outcome(lambda: LRUCache(1, on_evict=1)) is TypeError
    assert capture_outcome(LRUCache(0).setdefault, "a") is ValueError
    assert capture_outcome(LRUCache(0).update, {"a": 1}) is ValueError
    for maxsize, expected_size in (2.5, 2), (math.inf, 9), (2**80, 9):
        cache = LRUCache(maxsize)
        cache.update((n, n) for n in range(9))
        assert (cache.maxsize, cache.currsize) == (maxsize, expected_size)


def test_custom_getsizeof_raises_type_error():
    class GetsizeofOverride(LRUCache):
        getsizeof = len

    with pytest.raises(TypeError, match="getsizeof"):
        GetsizeofOverride(5)
    with pytest.raises(TypeError, match="getsizeof"):
        LRUCache(5, len)


def test_default_getsizeof_is_accepted():
    for cache in LRUCache(2, None), LRUCache(maxsize=2, getsizeof=None), LRUCache(2, LRUCache(1).getsizeof):
        cache.update(a=[1, 2, 3], b=[], c=[4, 5])
        assert (list(cache), cache.currsize, cache.getsizeof([1, 2])) == (["b", "c"], 2, 1)


def test_cache_has_every_public_attribute_of_cachetools():
    members = inspect.getmembers(pytest.importorskip("cachetools").LRUCache)
    names = {name for name, member in members if name[0] != "_" or inspect.isfunction(member)}
    assert {name for name in names if not name.startswith("__annotate")} <= set(dir(LRUCache))
    assert capture_outcome(reversed, build_full_cache()) is TypeError


@pytest.mark.parametrize("key", ["missing", (1, 2), None])
def test_inherited_missing_raises_key_error(key):
    def get_error_arguments(base):
        class DelegatingCache(base):
            def __missing__(self, key):
                return super().__missing__(key)

        class InheritingCache(base):
            pass

        arguments = []
        for lookup in DelegatingCache(1).__getitem__, InheritingCache(1).__getitem__, base(1).__missing__:
            with pytest.raises(KeyError) as caught:
                lookup(key)
            arguments.append(caught.value.args)
        return arguments

    assert get_error_arguments(LRUCache) == get_error_arguments(pytest.importorskip("cachetools").LRUCache)


def test_views_call_iter_override():
    def read_views(base):
        class FilteredCache(base):
            def __iter__(self):
                return (key for key in super().__iter__() if key != "b")

        cache = build_full_cache(FilteredCache)
        return sorted(cache.keys()), sorted(cache.values()), sorted(cache.items())

    assert read_views(LRUCache) == read_views(pytest.importorskip("cachetools").LRUCache)


def test_on_evict_is_called_only_for_maxsize_evictions():
    cache = build_full_cache(EvictionLoggingCache)
    cache["a"] = cache["d"] = 0
    cache.setdefault("e")
    cache.pop("a"), cache.popitem(), cache.clear()
    assert cache.log == ["b", "c"]


def test_entry_is_stored_though_on_evict_raises():
    cache = build_full_cache(on_evict=lambda key, value: 1 / 0)
    assert capture_outcome(cache.__setitem__, "d", 4) is ZeroDivisionError
    assert list(cache) == ["b", "c", "d"]


def test_on_evict_can_mutate_the_cache():
    def reinsert_key_a(key, value):
        evicted.append((key, key in cache, len(cache)))
        if key == "a":
            cache[key] = value

    cache, evicted = build_full_cache(on_evict=reinsert_key_a), []
    cache["d"] = 4
    assert (list(cache), evicted) == (["c", "d", "a"], [("a", False, 3), ("b", False, 3)])


def test_overrides_are_called_as_in_cachetools():
    def run_scenario(base):
        class CallLoggingCache(base):
            def __missing__(self, key):
                self[key] = key
                return key

            def __getitem__(self, key):
                log.append(("read", key))
                return super().__getitem__(key)

            def __setitem__(self, key, value):
                log.append(("store", key))
                super().__setitem__(key, value)

            def __delitem__(self, key):
                log.append(("delete", key))
                super().__delitem__(key)

            def popitem(self):
                log.append(item := super().popitem())
                return item

        log = []
        cache = build_full_cache(CallLoggingCache)
        results = cache["d"], cache.get("b"), cache.get("x"), cache.setdefault("e", 5), cache.pop("d")
        return log, results, sorted(cache)

    assert run_scenario(LRUCache) == run_scenario(pytest.importorskip("cachetools").LRUCache)


def test_on_evict_receives_item_from_popitem_override():
    class CustomEvictionCache(EvictionLoggingCache):
        def popitem(self):
            return "b", self.pop("b")

    cache = build_full_cache(CustomEvictionCache)
    cache["d"] = 4
    assert (list(cache), cache.log) == (["a", "c", "d"], ["b"])


def test_maxsize_is_enforced_when_popitem_override_removes_no_entry():
    class NoOpPopitemCache(LRUCache):
        def popitem(self):
            return None, None

    cache = build_full_cache(NoOpPopitemCache)
    cache["d"] = 4
    assert list(cache) == ["b", "c", "d"]


@pytest.mark.parametrize("has_lock", [False, True])
def test_cachetools_cached_decorator_accepts_the_cache(has_lock):
    cachetools = pytest.importorskip("cachetools")

    @cachetools.cached(LRUCache(2), lock=threading.Lock() if has_lock else None, info=True)
    def compute_square(number):
        return number**2

    assert list(map(compute_square, [1, 2, 1, 3, 2])) == [1, 4, 1, 9, 4]
    assert compute_square.cache_info() == (1, 4, 2, 2)


@pytest.mark.parametrize("copy_cache", [copy.deepcopy, lambda cache: pickle.loads(pickle.dumps(cache))])
def test_deep_copy_keeps_the_order_the_callback_and_cycles(copy_cache):
    original = build_full_cache(EvictionLoggingCache)
    original["a"] = original
    copied = copy_cache(original)
    copied["d"] = 4
    assert (list(copied), copied.log, original.log) == (["c", "a", "d"], ["b"], [])
    assert copied["a"] is copied


def test_shallow_copy_has_independent_entries_and_order():
    original = build_full_cache()
    copied = copy.copy(original)
    copied["a"], copied["d"] = 0, 4
    assert (list(copied), list(original), copied.maxsize) == (["c", "a", "d"], ["a", "b", "c"], 3)


def test_cache_is_a_generic_mutable_mapping():
    assert (
        isinstance(build_full_cache(), MutableMapping)
        and capture_outcome(hash, build_full_cache()) is TypeError
    )
    assert LRUCache[str, int](1).maxsize == 1
    match build_full_cache():
        case {"a": value}:
            pass
    assert value == 1


def test_cycle_through_the_callback_is_collected():
    reference = weakref.ref(build_full_cache(EvictionLoggingCache))
    gc.collect()
    assert reference() is None


def test_overwritten_values_of_a_large_cache_are_unboxed():
    cache = LRUCache(LARGE_COUNT)
    cache.update(dict.fromkeys(range(LARGE_COUNT), 0))
    for key in range(LARGE_COUNT):
        cache[key] = f"value {key}"
    assert "records" in get_layout_traits(cache)
    assert_matches_model(cache, {key: f"value {key}" for key in range(LARGE_COUNT)})
