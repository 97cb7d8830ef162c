"""Uses of OrderedSet that mypy --strict and pyright must accept. Never run."""

from collections.abc import MutableSet
from typing import assert_type

import numpy as np
from numpy.typing import NDArray

from zhash import OrderedSet


def check_single_key_calls(words: list[str]) -> MutableSet[str]:
    seen = OrderedSet(words)
    assert_type(seen, OrderedSet[str])
    assert_type(seen.pop(), str)
    assert_type(seen[0], str)
    assert_type(seen[1:], list[str])
    seen.add(1)  # type: ignore[arg-type]
    return seen


def check_algebra(words: OrderedSet[str], numbers: set[int]) -> None:
    assert_type(words | numbers, OrderedSet[str | int])
    assert_type(words & numbers, OrderedSet[str])
    assert_type(words.difference([1], "a"), OrderedSet[str])
    words |= {"a"}
    words.update([1])  # type: ignore[list-item]


def check_batch_calls(numbers: OrderedSet[int], column: NDArray[np.int64]) -> None:
    assert_type(numbers.add_many(column), NDArray[np.bool_])
    assert_type(numbers.add_many([1]), list[bool])
    assert_type(OrderedSet[int].load("numbers.zhash", mmap=True), OrderedSet[int])
