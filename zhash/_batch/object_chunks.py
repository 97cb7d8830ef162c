"""Creates Chunks of objects, for rows that cannot be read in place."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterable, Iterator

from zhash._batch.column import Chunk, make_list_chunk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The number of rows converted at once, so that memory use does not grow with the column.
ROWS_PER_SLICE = 1024
LIST_METHODS = ("tolist", "to_pylist", "to_list")


def has_list_method(column: object) -> bool:
    return any(hasattr(column, name) for name in LIST_METHODS)


def call_list_method(column: Any) -> list[Any]:
    return list(getattr(column, next(name for name in LIST_METHODS if hasattr(column, name)))())


def read_as_lists(column: Any, list_items: Callable[[Any], list[Any]] = call_list_method) -> Iterator[Chunk]:
    """list_items converts one slice of column. Slicing must not take time proportional to the column."""
    for start in range(0, len(column), ROWS_PER_SLICE):
        yield make_list_chunk(list_items(column[start : start + ROWS_PER_SLICE]))


def list_chunk_items(chunks: Iterable[Chunk]) -> list[Any]:
    return [item for chunk in chunks for item in chunk.list_items()]


def normalize_nans(row: Any) -> Any:
    """Replace NaNs by math.nan, because a tuple that contains a new NaN object equals no other tuple."""
    if type(row) is tuple:
        return tuple(map(normalize_nans, row))
    return math.nan if type(row) is float and row != row and row is not sys.modules["numpy"].nan else row
