"""Converts a pandas Series, Index or extension array into Chunks."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from functools import partial

from zhash._batch.arrow_source import read_pandas_arrow_array
from zhash._batch.column import Chunk, make_buffer_chunk, make_list_chunk
from zhash._batch.numpy_source import read_numpy_array
from zhash._batch.object_chunks import ROWS_PER_SLICE, list_chunk_items, normalize_nans, read_as_lists
from zhash._batch.operations import DictionaryEncoder
from zhash._batch.scalars import convert_numpy_number, is_instance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ROWS_PER_RANGE_SLICE = 65_536


def read_pandas_column(column: Any) -> Iterable[Chunk]:
    if is_instance(column, "pandas", "MultiIndex"):
        return read_multi_index(column)
    # It has no array, and would cache one if converted at once.
    if is_instance(column, "pandas", "RangeIndex"):
        return (
            make_buffer_chunk(column[start : start + ROWS_PER_RANGE_SLICE].to_numpy(), "i")
            for start in range(0, len(column), ROWS_PER_RANGE_SLICE)
        )
    if is_instance(column.dtype, "numpy", "dtype") and column.dtype.kind not in "mM":
        return read_numpy_array(column.values)
    return read_extension_array(column.array)


def read_extension_array(array: Any) -> Iterable[Chunk]:
    """Only exact types are read in place, because a subclass may interpret its rows differently."""
    name = type(array).__name__
    if type(array) is getattr(sys.modules.get("pandas.arrays"), name, None):
        if name in ("ArrowStringArray", "ArrowExtensionArray"):
            return read_pandas_arrow_array(array)
        if name in ("IntegerArray", "FloatingArray", "BooleanArray") and array._data.dtype.isnative:
            # The public accessors of _data and _mask copy them.
            return [
                make_buffer_chunk(array._data, array.dtype.kind).set_null_mask(
                    array._mask, array.dtype.na_value
                )
            ]
        if name in ("DatetimeArray", "TimedeltaArray", "PeriodArray"):
            return map(
                DictionaryEncoder(partial(make_temporal_items, array)).wrap_chunk,
                read_numpy_array(array.asi8),
            )
        if name == "NumpyExtensionArray" and array.dtype.kind not in "mM":
            return read_numpy_array(sys.modules["numpy"].asarray(array))
        if name == "Categorical":
            return read_categorical(array)
        if name == "SparseArray":
            return read_sparse_array(array)
    return read_as_lists(array, list_extension_items)


def list_extension_items(array: Any) -> list[Any]:
    return list(map(convert_numpy_number, array.tolist()) if array.dtype.kind in "biuf" else array.tolist())


def make_temporal_items(array: Any, counts: list[int]) -> list[Any]:
    """Return the items that array's dtype gives to the raw integers in counts."""
    items = array[:1].repeat(len(counts))
    items.asi8[:] = counts
    return list(items.tolist())


def read_sparse_array(array: Any) -> Iterator[Chunk]:
    """Slicing a sparse array scans all its stored values, so build each slice from sp_values instead."""
    indices, values = array.sp_index.to_int_index().indices, array.sp_values
    for start in range(0, len(array), ROWS_PER_SLICE):
        items = [convert_numpy_number(array.fill_value)] * min(ROWS_PER_SLICE, len(array) - start)
        first, last = indices.searchsorted(indices.dtype.type([start, start + len(items)]))
        stored_items = sys.modules["pandas"].Series(values[first:last], dtype=values.dtype).tolist()
        for row, item in zip((indices[first:last] - start).tolist(), stored_items, strict=True):
            items[row] = item
        yield make_list_chunk(items)


def drop_unused_values(codes: Any, values: Any) -> tuple[Any, Any]:
    """A filtered column retains its unused values. Return at most len(codes) values, with their new codes."""
    if len(values) <= len(codes):
        return codes, values
    used_codes = sys.modules["numpy"].unique(codes[codes >= 0])
    return used_codes.searchsorted(codes, "right") - 1, values.take(used_codes)


def read_categorical(array: Any) -> Iterable[Chunk]:
    codes, categories = drop_unused_values(array.codes, array.categories)
    has_nulls = len(codes) > 0 and codes.min() < 0
    null = array.take([codes.argmin()]).remove_unused_categories().tolist()[0] if has_nulls else None
    chunks = list(read_pandas_column(categories))
    # A DictionaryEncoder is efficient only if its rows are read in order.
    if chunks and chunks[0].decode_item is not None:
        items = [*list_chunk_items(chunks), null]
        return map(
            DictionaryEncoder(lambda new_codes: [items[code] for code in new_codes]).wrap_chunk,
            read_numpy_array(codes),
        )
    dictionary = chunks[0] if len(chunks) == 1 else make_list_chunk(list_chunk_items(chunks))
    return [make_buffer_chunk(codes, "i").set_dictionary(dictionary, null)]


def read_multi_index(index: Any) -> Iterator[Chunk]:
    """tolist() on a slice of a MultiIndex converts its complete levels, so convert each level once."""
    levels = []
    for level_index, (level_codes, level) in enumerate(zip(index.codes, index.levels, strict=True)):
        codes, values = drop_unused_values(level_codes, level)
        items = list(map(normalize_nans, list_chunk_items(read_pandas_column(values))))
        if len(codes) > 0 and codes.min() < 0:  # The code -1 selects the last item.
            null = index.take([codes.argmin()]).remove_unused_levels().tolist()[0][level_index]
            items.append(sys.modules["numpy"].nan if type(null) is float else null)  # As in index[row].
        levels.append((codes, items))
    for start in range(0, len(index), ROWS_PER_SLICE):
        fields = (
            map(items.__getitem__, codes[start : start + ROWS_PER_SLICE].tolist()) for codes, items in levels
        )
        yield make_list_chunk(list(zip(*fields, strict=True)))
