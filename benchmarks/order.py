"""Sorting, and access by position."""

import random
from collections.abc import Callable, Iterator

from benchmarks.cell import MIN_STEP_COUNT, Cell, are_results_equal, create_setup
from benchmarks.operations import call_on_each_argument, get_dataset
from zhash import OrderedZHash


def sort_table(table):
    table.sort()
    return table


def sort_dict(table):
    return dict(sorted(table.items()))


def evict_by_position(table, replacements):
    keys = table.keys()
    for position, new_key in replacements:
        del table[keys[position]]
        table[new_key] = 0


def evict_with_key_list(table, keys, replacements):
    """The usual O(1) technique for a dict: a separate list of the keys, not in insertion order."""
    for position, new_key in replacements:
        del table[keys[position]]
        keys[position] = new_key
        table[new_key] = 0


def are_equal_in_order(zhash_result, peer_result) -> bool:
    return are_results_equal(zhash_result, peer_result) and list(zhash_result) == list(peer_result)


def get_sort_arguments(sort: Callable, mapping_type: Callable, kind: str, size: int) -> tuple:
    dataset = get_dataset(kind, size)
    return sort, [dataset.build_table(mapping_type) for _ in range(dataset.pass_count)]


def get_eviction_arguments(mapping_type: Callable, kind: str, size: int) -> tuple:
    dataset, rng = get_dataset(kind, size), random.Random(size)
    replacements = [(rng.randrange(size), key) for key in dataset.absent[: 4 * MIN_STEP_COUNT]]
    table = dataset.build_table(mapping_type)
    return (table, list(table), replacements) if mapping_type is dict else (table, replacements)


def generate_cells() -> Iterator[Cell]:
    for kind in ("random ints", "words"):
        for size in (1_000, 200_000):
            sorts = {
                "zhash": create_setup(
                    call_on_each_argument, get_sort_arguments, sort_table, OrderedZHash, kind, size
                ),
                "dict": create_setup(call_on_each_argument, get_sort_arguments, sort_dict, dict, kind, size),
            }
            yield Cell("order", "sort", kind, size, sorts, are_equal_in_order)
            evictions = {
                "zhash": create_setup(evict_by_position, get_eviction_arguments, OrderedZHash, kind, size),
                "dict and list": create_setup(evict_with_key_list, get_eviction_arguments, dict, kind, size),
            }
            yield Cell("order", "random eviction", kind, size, evictions)
