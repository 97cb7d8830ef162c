"""Uses of OrderedZHash that mypy --strict and pyright must accept. This file is never run."""

import random
from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray

from zhash import OrderedZHash, Stats, djbx33a


class Subclass(OrderedZHash[str, int]):
    def __missing__(self, key: str) -> int:
        return 0


def check_construction(builtin_dict: dict[int, str], pairs: list[tuple[bytes, float]], number: int) -> None:
    assert_type(OrderedZHash(builtin_dict), OrderedZHash[int, str])
    assert_type(OrderedZHash(pairs), OrderedZHash[bytes, float])
    assert_type(OrderedZHash(a=number), OrderedZHash[str, int])
    assert_type(OrderedZHash[int, str].fromkeys(builtin_dict, b"".join([])), OrderedZHash[int, bytes])
    assert_type(Subclass().copy(), Subclass)
    assert_type(builtin_dict | OrderedZHash(builtin_dict), OrderedZHash[int, str])


def check_single_key_methods(table: OrderedZHash[str, int], label: str) -> None:
    assert_type(table["a"], int)
    assert_type(table.get("a"), int | None)
    assert_type(table.get("a", 0), int)
    assert_type(table.get("a", label), int | str)
    assert_type(table.pop("a"), int)
    assert_type(table.pop("a", default=None), int | None)
    assert_type(table.setdefault("a", default=0), int)
    assert_type(table.popitem(last=False), tuple[str, int])


def check_views(table: OrderedZHash[str, int]) -> None:
    assert_type(table.keys()[0], str)
    assert_type(table.values()[1:], list[int])
    assert_type(table.items()[-1], tuple[str, int])
    assert_type(table.keys() | {"a"}, set[str])
    assert_type(reversed(table).__iter__(), Iterator[str])
    assert_type(random.choice(table.keys()), str)


def check_batch_methods(table: OrderedZHash[int, float], ids: NDArray[np.int64], id_list: list[int]) -> None:
    assert_type(table.get_many(id_list), list[float])
    assert_type(table.get_many(id_list, None), list[float | None])
    assert_type(table.get_many(ids, 0.0), NDArray[Any])
    assert_type(table.contains_many(id_list), list[bool])
    assert_type(table.contains_many(ids), NDArray[np.bool_])
    assert_type(table.factorize(id_list), list[int])
    assert_type(table.factorize(ids), NDArray[np.int64])
    table.set_many(ids, [0.5])
    table.add_many(id_list, ids)


def check_mapping_methods(
    table: OrderedZHash[str, int],
) -> tuple[Mapping[str, float], MutableMapping[str, int]]:
    table |= {"a": 1}
    table.update([("b", 2)], c=3)
    table.sort(key=lambda word: word.lower())
    table.sort(key=lambda count: count.bit_length(), by="value", reverse=True)
    assert_type(next(table.prefetch([("a", 0.5)], key=lambda row: row[0].lower())), tuple[str, float])
    assert_type(table.to_dict(), dict[str, int])
    assert_type(table.stats(), Stats)
    assert_type(table.stats().count, int)
    assert_type(djbx33a(b"foo"), int)
    return table, table


def check_type_errors(table: OrderedZHash[str, int]) -> None:
    table["a"] = "b"  # type: ignore[assignment]
    table.get_many([1])  # type: ignore[list-item]
    table.sort(by="size")  # type: ignore[call-overload]
