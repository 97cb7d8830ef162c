"""Subclasses of Counter and LRUCache that override lookup methods."""

import math

import pytest

from zhash import Counter, LRUCache


class CounterWithMissing(Counter):
    def __missing__(self, key):
        return 0


def test_counter_subclass_counts_column_rows_as_python_values():
    np, pa = pytest.importorskip("numpy"), pytest.importorskip("pyarrow")
    assert CounterWithMissing(pa.array(["a", None, "a"])) == {"a": 2, None: 1}
    assert CounterWithMissing(np.array([np.nan, 0.5, np.nan])) == {math.nan: 2, 0.5: 1}
    assert CounterWithMissing(np.array([[1, 2], [1, 2]])) == {(1, 2): 2}


@pytest.mark.parametrize("make_iterable", [list, iter, str, lambda string: (letter for letter in string)])
def test_counter_subclass_counts_any_iterable(make_iterable):
    assert CounterWithMissing(make_iterable("aba")) == {"a": 2, "b": 1}


def test_cache_views_and_get_call_the_overrides():
    class GetitemOverride(LRUCache):
        def __getitem__(self, key):
            return -super().__getitem__(key)

    class ContainsOverride(LRUCache):
        def __contains__(self, key):
            return False

    getitem_cache, contains_cache = GetitemOverride(2), ContainsOverride(2)
    getitem_cache[1] = contains_cache[1] = 5
    assert (list(getitem_cache.items()), list(getitem_cache.values())) == ([(1, -5)], [-5])
    assert contains_cache.get(1) is None
