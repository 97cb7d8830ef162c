"""Batch calls on arrays and lists, against each peer's fastest way to compute the same result.

The tables and indexes for lookups are built before the timing.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

from benchmarks.cell import Cell, create_setups, get_pass_count
from benchmarks.keys import generate_key_sets, prepare_keys, sample_zipf
from benchmarks.operations import call_on_each_argument
from zhash import OrderedZHash

# For each kind of key: the length of the input, and the numbers of distinct keys in it.
DISTINCT_COUNT_SWEEP = {
    "int64": (5_000_000, (150_000, 3_000_000)),
    "new words": (1_000_000, (2_000, 300_000)),
    "words": (1_000_000, (2_000, 300_000)),
}
# For each kind of key: the lengths of the input. The number of distinct keys is a tenth of the length.
LENGTH_SWEEP = {"int64": (100, 10_000, 1_000_000, 10_000_000), "new words": (100, 10_000, 1_000_000)}
DISTINCT_BATCH_LENGTHS = (1_000, 10_000, 100_000, 2_000_000)


class Column:
    """An input that contains every distinct key. Ints are uniformly distributed, and words by Zipf's law."""

    def __init__(self, kind: str, length: int, distinct_count: int) -> None:
        self.kind, self.pass_count = kind, get_pass_count(length)
        if kind == "int64":
            rng = np.random.default_rng(distinct_count)
            self.distinct = rng.integers(-(2**63), 2**63, distinct_count)
            self.keys = rng.permutation(np.resize(self.distinct, length))
        else:
            self.distinct = generate_key_sets("words", distinct_count)[0]
            self.keys = sample_zipf(self.distinct, length)

    def create_inputs(self) -> list:
        return [prepare_keys(self.kind, self.keys) for _ in range(self.pass_count)]

    @cached_property
    def table(self) -> OrderedZHash:
        table = OrderedZHash()
        table.factorize(self.distinct)
        return table

    @cached_property
    def builtin_dict(self) -> dict:
        return self.table.to_dict()

    @cached_property
    def index(self) -> pd.Index:
        index = pd.Index(self.distinct)
        index.get_indexer(self.distinct[:1])  # pandas builds its hash table on first use.
        return index

    @cached_property
    def cykhash_map(self):
        return build_cykhash_index(self.distinct)


get_column = lru_cache(maxsize=1)(Column)


def count_keys(keys):
    counts = OrderedZHash()
    counts.add_many(keys)
    return counts


def factorize_keys(keys):
    table = OrderedZHash()
    return table.factorize(keys), table


def build_cykhash_index(distinct):
    from cykhash import Int64toInt64Map_from_buffers

    return Int64toInt64Map_from_buffers(distinct, np.arange(len(distinct)))


def look_up_with_cykhash(table, keys):
    from cykhash import Int64toInt64Map_to

    values = np.empty_like(keys)
    Int64toInt64Map_to(table, keys, values)
    return values


def factorize_with_cykhash(keys):
    from cykhash import unique_stable_int64

    table = build_cykhash_index(np.frombuffer(unique_stable_int64(keys), np.int64))
    return look_up_with_cykhash(table, keys), table


def count_with_pandas(series, _keys):
    """series is built before the timing, because a pandas user already has one."""
    return series.value_counts(sort=False)


def look_up_with_dict(table, keys):
    return list(map(table.get, keys))


def are_codes_equivalent(zhash_result: tuple, peer_result: tuple) -> bool:
    """Return whether the codes are equal apart from their numbering."""
    # numpy.unique returns the distinct values before the codes.
    codes = peer_result[1] if len(peer_result[0]) < len(zhash_result[0]) else peer_result[0]
    return np.array_equal(zhash_result[0], pd.factorize(np.asarray(codes))[0])


def are_counts_equal(zhash_result: OrderedZHash, peer_result) -> bool:
    """Compare the counts ignoring their order, which differs between libraries."""
    if isinstance(peer_result, Counter):
        return zhash_result == peer_result
    counts = peer_result[1] if isinstance(peer_result, tuple) else peer_result
    if hasattr(peer_result, "columns"):  # A polars DataFrame.
        counts = peer_result["count"]
    return np.array_equal(np.sort(zhash_result.values()), np.sort(np.asarray(counts)))


COMPARATORS = {"get_many": np.array_equal, "factorize": are_codes_equivalent, "add_many": are_counts_equal}

# For each call and contender: a factory that takes the column and returns the function to time.
CallFactories = dict[str, dict[str, Callable[[Column], Callable]]]
INT_CALLS: CallFactories = {
    "get_many": {
        "zhash": lambda column: column.table.get_many,
        "pandas": lambda column: column.index.get_indexer,
        "cykhash": lambda column: partial(look_up_with_cykhash, column.cykhash_map),
    },
    "factorize": {
        "zhash": lambda _: factorize_keys,
        "pandas": lambda _: pd.factorize,
        "numpy.unique": lambda _: partial(np.unique, return_inverse=True),
        "cykhash": lambda _: factorize_with_cykhash,
    },
    "add_many": {
        "zhash": lambda _: count_keys,
        "pandas": lambda column: partial(count_with_pandas, pd.Series(column.keys, copy=False)),
        "numpy.unique": lambda _: partial(np.unique, return_counts=True),
    },
}
WORD_CALLS: CallFactories = {
    "get_many": {
        "zhash": lambda column: column.table.get_many,
        "dict": lambda column: partial(look_up_with_dict, column.builtin_dict),
    },
    "add_many": {"zhash": lambda _: count_keys, "Counter": lambda _: Counter},
}


def get_call_arguments(factory: Callable[[Column], Callable], kind: str, *shape: int) -> tuple:
    column = get_column(kind, *shape)
    return factory(column), column.create_inputs()


def generate_column_cells(section: str, size: int, kind: str, *shape: int) -> Iterator[Cell]:
    """shape is the column's length and its number of distinct keys."""
    for work, factories in (INT_CALLS if kind == "int64" else WORD_CALLS).items():
        setups = create_setups(call_on_each_argument, get_call_arguments, factories, kind, *shape)
        if not find_spec("cykhash"):
            setups.pop("cykhash", None)
        yield Cell(section, work, kind, size, setups, COMPARATORS[work])


def generate_cells() -> Iterator[Cell]:
    for kind, (length, counts) in DISTINCT_COUNT_SWEEP.items():
        for distinct_count in counts:
            yield from generate_column_cells("batch", distinct_count, kind, length, distinct_count)
    for kind, lengths in LENGTH_SWEEP.items():
        for length in lengths:
            yield from generate_column_cells("batch sweep", length, kind, length, length // 10)
    for length in DISTINCT_BATCH_LENGTHS:
        yield from generate_column_cells("distinct batch", length, "int64", length, length)
