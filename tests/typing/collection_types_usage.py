"""Uses of Counter, defaultdict and LRUCache that mypy --strict and pyright must accept. Never run."""

import collections
from typing import assert_type

from zhash import Counter, LRUCache, defaultdict


def check_counter(words: list[str], other: collections.Counter[str]) -> None:
    counts = Counter(words)
    counts["a"] += 1
    counts += other
    assert_type(counts.most_common(2), list[tuple[str, int]])
    assert_type(counts - other, Counter[str])
    counts.update([1])  # type: ignore[list-item]


def check_defaultdict() -> None:
    groups: defaultdict[str, list[int]] = defaultdict(list)
    assert_type(groups["a"], list[int])


def check_lru_cache() -> None:
    cache = LRUCache[str, int](2, on_evict=print)
    assert_type(cache.get("a"), int | None)
    cache["a"] = "b"  # type: ignore[assignment]
