"""Batch calls on dataframe columns, each against the column's own library.

Each contender takes the column and returns its library's result type. The table for get_many and
pandas' Index are built before the timing. pyarrow's index_in cannot reuse its table.
"""

from collections.abc import Callable, Iterator
from functools import cache, cached_property, lru_cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.batch import COMPARATORS, count_keys, factorize_keys
from benchmarks.cell import Cell, create_setups
from benchmarks.keys import generate_key_sets
from benchmarks.operations import call_on_each_argument

ROW_COUNT, FEW_DISTINCT, MANY_DISTINCT = 2_000_000, 1_000, 500_000
SHORT_LENGTH, LONG_LENGTH = 100, 20_000_000
SHORT_CALL_COUNT = 50


def generate_ints(shape: int | tuple[int, int], upper_bound: int = 2**62) -> np.ndarray:
    return np.random.default_rng(1).integers(0, upper_bound, shape)


def generate_strings(kind: str, count: int) -> pd.Series:
    return pd.Series(generate_key_sets(kind, count)[0], dtype="str")


# For each kind of column: a function that returns count distinct values.
VALUE_GENERATORS: dict[str, Callable[[int], Any]] = {
    "words": partial(generate_strings, "words"),
    "UUIDs": partial(generate_strings, "UUIDs"),
    "Int64": lambda count: pd.Series([None, *generate_ints(count - 1).tolist()], dtype="Int64"),
    "pairs": lambda count: generate_ints((count, 2), upper_bound=2**31),
    "dates": lambda count: pd.Series(pd.date_range("2020-01-01", periods=count)),
    "categories": lambda count: generate_strings("words", count).astype("category"),
    "int64": lambda count: pd.Series(generate_ints(count)),
    "floats": lambda count: pd.Series(np.random.default_rng(1).random(count)),
}


class Column:
    """length rows in random order, with count uniformly distributed distinct values."""

    def __init__(self, kind: str, length: int, count: int) -> None:
        distinct = VALUE_GENERATORS[kind](count)
        rows = distinct.take(np.random.default_rng(0).permutation(length) % count, axis=0)
        self.get_distinct = cache(partial(convert_column, distinct))
        self.get_rows = cache(partial(convert_column, rows))
        self.get_table = cache(lambda library: factorize_keys(self.get_distinct(library))[1])
        self.call_count = SHORT_CALL_COUNT if length == SHORT_LENGTH else 1

    @cached_property
    def index(self) -> pd.Index:
        index = build_index(self.get_distinct("pandas"))
        index.get_indexer(index[:1])  # pandas builds its hash table on first use.
        return index


def convert_column(column: Any, library: str) -> Any:
    if library == "pandas":
        return column
    array = import_module("pyarrow").array(column)
    return array if library == "pyarrow" else import_module("polars").from_arrow(array)


get_column = lru_cache(maxsize=1)(Column)


def build_index(rows: Any) -> pd.Index:
    return pd.MultiIndex.from_arrays(rows.T) if rows.ndim == 2 else pd.Index(rows)


def factorize_with_pandas(rows: Any) -> tuple:
    if rows.ndim == 2:
        return (pd.DataFrame(rows, copy=False).groupby([0, 1], sort=False).ngroup(),)
    return pd.factorize(rows, use_na_sentinel=False)


def count_with_pandas(rows: Any) -> pd.Series:
    column = pd.DataFrame(rows, copy=False) if rows.ndim == 2 else rows
    return column.value_counts(sort=False, dropna=False)


def look_up_with_pandas(index: pd.Index, rows: Any) -> np.ndarray:
    return index.get_indexer(build_index(rows))


def bind_arrow_index_in(column: Column, library: str) -> Callable:
    return partial(import_module("pyarrow.compute").index_in, value_set=column.get_distinct(library))


# Takes the column and the name of its library, and returns the function to time.
CallFactory = Callable[[Column, str], Callable]
ZHASH_CALLS: dict[str, CallFactory] = {
    "factorize": lambda *_: factorize_keys,
    "add_many": lambda *_: count_keys,
    "get_many": lambda column, library: column.get_table(library).get_many,
}
PEER_CALLS: dict[tuple[str, str], CallFactory] = {
    ("factorize", "pandas"): lambda *_: factorize_with_pandas,
    ("add_many", "pandas"): lambda *_: count_with_pandas,
    ("add_many", "polars"): lambda *_: import_module("polars").Series.value_counts,
    ("get_many", "pandas"): lambda column, _: partial(look_up_with_pandas, column.index),
    ("get_many", "pyarrow"): bind_arrow_index_in,
}

PANDAS_COMPARISONS = [("factorize", "pandas"), ("add_many", "pandas"), ("get_many", "pandas")]
ARROW_COMPARISONS = [*PANDAS_COMPARISONS[:2], ("add_many", "polars"), ("get_many", "pyarrow")]
# For each kind of column: the (work, library) pairs, and the numbers of distinct values.
COMPARISONS_BY_KIND = {
    "words": (ARROW_COMPARISONS, (FEW_DISTINCT, MANY_DISTINCT)),
    "UUIDs": (ARROW_COMPARISONS, (FEW_DISTINCT, MANY_DISTINCT)),
    "Int64": (ARROW_COMPARISONS, (FEW_DISTINCT, MANY_DISTINCT)),
    "pairs": (PANDAS_COMPARISONS, (FEW_DISTINCT, MANY_DISTINCT)),
    "dates": (ARROW_COMPARISONS, (FEW_DISTINCT,)),
    "categories": (PANDAS_COMPARISONS[:1], (FEW_DISTINCT,)),
    "int64": (PANDAS_COMPARISONS, (FEW_DISTINCT,)),
    "floats": (PANDAS_COMPARISONS[:1], (FEW_DISTINCT, MANY_DISTINCT)),
}


def get_call_arguments(factory: CallFactory, library: str, kind: str, *shape: int) -> tuple:
    column = get_column(kind, *shape)
    return factory(column, library), [column.get_rows(library)] * column.call_count


def generate_column_cells(section: str, size: int, kind: str, *shape: int) -> Iterator[Cell]:
    """shape is the column's length and its number of distinct keys."""
    for work, library in COMPARISONS_BY_KIND[kind][0]:
        factories = {"zhash": ZHASH_CALLS[work], library: PEER_CALLS[work, library]}
        setups = create_setups(call_on_each_argument, get_call_arguments, factories, library, kind, *shape)
        if not (find_spec(library) and find_spec("pyarrow")):
            setups = {}
        yield Cell(section, work, f"{kind} in {library}", size, setups, COMPARATORS[work])


def generate_cells() -> Iterator[Cell]:
    for kind, (_, counts) in COMPARISONS_BY_KIND.items():
        for distinct_count in counts:
            yield from generate_column_cells("columns", distinct_count, kind, ROW_COUNT, distinct_count)
    for kind in COMPARISONS_BY_KIND:
        yield from generate_column_cells("column sweep", SHORT_LENGTH, kind, SHORT_LENGTH, SHORT_LENGTH // 10)
    for kind in ("words", "Int64"):
        yield from generate_column_cells("column sweep", LONG_LENGTH, kind, LONG_LENGTH, FEW_DISTINCT * 100)
