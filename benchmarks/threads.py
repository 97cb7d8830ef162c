"""Two threads that each read their own copy of a table, against one thread that does all the reading."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.cell import Cell, are_results_equal, copy_function, create_setups
from benchmarks.operations import get_dataset, look_up_keys
from zhash import OrderedZHash

LOOKUP_COUNT = 500_000  # For each copy.
HAS_GIL = getattr(sys, "_is_gil_enabled", lambda: True)()
CONTENDERS = {"zhash": (OrderedZHash, 2), "zhash, one thread": (OrderedZHash, 1), "dict": (dict, 2)}


def read_copies(thread_count, read, copies, batches):
    with ThreadPoolExecutor(thread_count) as pool:
        return list(pool.map(read, copies, batches))


def get_arguments(contender: tuple[Callable, int], size: int) -> tuple:
    mapping_type, thread_count = contender
    dataset = get_dataset("random ints", size)
    # Each thread has its own key objects, to avoid contention on their reference counts.
    batches = [np.resize(dataset.hits, LOOKUP_COUNT).tolist() for _ in range(2)]
    copies = [dataset.get_table(mapping_type).copy() for _ in batches]
    return thread_count, copy_function(look_up_keys), copies, batches


def generate_cells() -> Iterator[Cell]:
    for work, needs_gil in (("read copies, GIL", True), ("read copies, no GIL", False)):
        contenders = CONTENDERS if needs_gil == HAS_GIL else {}
        for size in (1_000, 1_000_000):
            setups = create_setups(read_copies, get_arguments, contenders, size)
            yield Cell("threads", work, "random ints", size, setups, are_results_equal)
