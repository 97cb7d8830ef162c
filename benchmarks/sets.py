"""OrderedSet, against set, the ordered-set package and pandas."""

import operator
from collections.abc import Callable, Iterator
from functools import lru_cache
from importlib.util import find_spec
from pkgutil import resolve_name

import numpy as np
import pandas as pd

from benchmarks.cell import Cell, create_setup, create_setups, get_pass_count
from benchmarks.collection_types import call_on_pairs
from benchmarks.keys import generate_key_sets, prepare_keys, shuffle_keys
from benchmarks.operations import call_on_each_argument
from benchmarks.programs import generate_key_stream
from zhash import OrderedSet

SIZES = (12, 1_000, 1_000_000)
KEY_KINDS = ("random ints", "words")
ALGEBRA = {"a & b": operator.and_, "a - b": operator.sub, "union": operator.or_}
SMALL_OPERAND_SIZE = 1_000
COLUMN_LENGTH = 2_000_000


def get_set_types(size: int) -> dict[str, str]:
    has_package = size <= 1_000 and find_spec("ordered_set")  # At a million keys it takes seconds.
    peers = {"ordered-set": "ordered_set:OrderedSet"} if has_package else {}
    return {"zhash": "zhash:OrderedSet", "set": "builtins:set"} | peers


@lru_cache(maxsize=3)
def build_operands(class_name: str, kind: str, size: int, other_size: int) -> tuple:
    """Return two sets in unrelated orders. Half of the second one's keys are in the first."""
    present, absent = generate_key_sets(kind, size)
    other = shuffle_keys(shuffle_keys(present, 1, other_size // 2) + absent[: other_size // 2])
    return tuple(resolve_name(class_name)(copy_keys(kind, keys)) for keys in (present, other))


def copy_keys(kind: str, keys: list) -> list:
    """Sets that were read from two sources do not share their objects."""
    return prepare_keys("new words", keys) if kind == "words" else np.array(keys).tolist()


def deduplicate_words(set_type, batches):
    for words in batches:
        seen = set_type()
        for word in words:
            if word not in seen:
                seen.add(word)
    return seen


def have_same_keys(zhash_result: OrderedSet, peer_result) -> bool:
    return len(zhash_result) == len(peer_result) and all(key in peer_result for key in zhash_result[::97])


def create_algebra_cell(work: str, operation: Callable, kind: str, size: int, other_size: int) -> Cell:
    def get_arguments(class_name: str) -> tuple:
        return operation, [build_operands(class_name, kind, size, other_size)] * get_pass_count(size)

    setups = create_setups(call_on_pairs, get_arguments, get_set_types(size))
    return Cell("OrderedSet", work, kind, size, setups, have_same_keys)


def create_loop_cell(size: int) -> Cell:
    def get_arguments(class_name: str) -> tuple:
        words = generate_key_stream("words", size)[: 2 * size]
        return resolve_name(class_name), [
            prepare_keys("new words", words) for _ in range(get_pass_count(size))
        ]

    setups = create_setups(deduplicate_words, get_arguments, get_set_types(size))
    return Cell("OrderedSet", "not in, then add", "new words", size, setups, have_same_keys)


@lru_cache(maxsize=1)
def build_series() -> pd.Series:
    return pd.Series(generate_key_stream("words", COLUMN_LENGTH // 2), dtype="str")


def create_column_cell() -> Cell:
    functions = {
        "zhash": lambda series: OrderedSet().add_many(series),
        "pandas": lambda series: ~series.duplicated().to_numpy(),
    }
    setups = {
        name: create_setup(call_on_each_argument, lambda function: (function, [build_series()]), function)
        for name, function in functions.items()
    }
    return Cell("OrderedSet", "add_many", "pandas str", COLUMN_LENGTH // 2, setups, np.array_equal)


def generate_cells() -> Iterator[Cell]:
    for size in SIZES:
        for kind in KEY_KINDS:
            yield from (create_algebra_cell(work, ALGEBRA[work], kind, size, size) for work in ALGEBRA)
        yield create_loop_cell(size)
    for work, operation in ALGEBRA.items():
        for name, function in {"small b": operation, "small a": lambda a, b, op=operation: op(b, a)}.items():
            yield create_algebra_cell(f"{work}, {name}", function, "words", SIZES[-1], SMALL_OPERAND_SIZE)
    yield create_column_cell()
