"""Converts a NumPy array into Chunks."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from zhash._batch.column import Chunk, make_buffer_chunk
from zhash._batch.object_chunks import ROWS_PER_SLICE, normalize_nans, read_as_lists
from zhash._batch.operations import DictionaryEncoder
from zhash._batch.scalars import is_builtin_number_dtype

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LEGACY_DTYPE_COUNT = 24  # NPY_NTYPES_LEGACY.
DATE_UNITS = ("Y", "M", "W", "D")
SUBMICROSECOND_UNITS = ("ns", "ps", "fs", "as")


def is_builtin_dtype(dtype: Any) -> bool:
    """A user-defined dtype can report any kind, regardless of its memory layout."""
    return bool(0 <= dtype.num < LEGACY_DTYPE_COUNT)


def list_temporal_items(array: Any) -> list[Any]:
    """Like tolist(), but keep the NumPy scalar where tolist() gives an int, which has no unit."""
    items: list[Any] = array.tolist()
    if sys.modules["numpy"].datetime_data(array.dtype)[0] == "generic":
        return items
    return [array[row] if type(item) is int else item for row, item in enumerate(items)]


def list_temporal_keys(array: Any) -> list[Any]:
    """Return keys that equal the elements of array and have the same hashes."""
    unit = sys.modules["numpy"].datetime_data(array.dtype)[0]
    items = list_temporal_items(array)
    if array.dtype.kind == "M" and unit in DATE_UNITS:  # A date does not hash as its datetime64 does.
        return [None if item is None else array[row] for row, item in enumerate(items)]
    if unit in SUBMICROSECOND_UNITS:  # In microseconds, an element also equals its datetime or timedelta.
        microseconds = array.astype(f"{array.dtype.kind}8[us]")
        for row in (microseconds.astype(array.dtype) == array).nonzero()[0].tolist():
            items[row] = microseconds[row]
    return items


def has_temporal_fields(dtype: Any) -> bool:
    fields = (dtype[name] for name in dtype.names or ())
    return any(field.kind in "mM" or has_temporal_fields(field) for field in fields)


def list_lossless_items(array: Any) -> list[Any]:
    """tolist(), with list_temporal_items() for each temporal field of a structured array."""
    if has_temporal_fields(array.dtype):
        return list(zip(*(list_lossless_items(array[name]) for name in array.dtype.names), strict=True))
    if array.ndim > 1:  # A field that is itself an array.
        return list(array)
    return list_temporal_items(array) if array.dtype.kind in "mM" else list(array.tolist())


def read_temporal_array(array: Any, as_keys: bool) -> Iterable[Chunk]:
    numpy, dtype = sys.modules["numpy"], array.dtype
    list_items = list_temporal_keys if as_keys else list_temporal_items
    encoder = DictionaryEncoder(
        lambda counts: list_items(numpy.array(counts, "i8").view(dtype.newbyteorder("=")))
    )
    return map(encoder.wrap_chunk, read_numpy_array(array.view(f"{dtype.byteorder}i8")))


def read_numpy_array(array: Any, as_keys: bool = False) -> Iterable[Chunk]:
    numpy, dtype = sys.modules["numpy"], array.dtype
    if (type(array).tolist is not numpy.ndarray.tolist and array.ndim == 1) or not is_builtin_dtype(dtype):
        return read_as_lists(array)
    array = numpy.asarray(array)
    if dtype.kind in "mM":
        return read_temporal_array(array, as_keys)
    if dtype.names:
        return read_as_lists(array, lambda rows: list(map(normalize_nans, list_lossless_items(rows))))
    if not (is_builtin_number_dtype(dtype) or dtype.kind in "SU"):
        return read_as_lists(array)
    native_dtype = numpy.float32 if dtype.char == "e" else dtype if dtype.isnative else dtype.newbyteorder()
    if native_dtype is dtype:
        return [make_buffer_chunk(array, dtype.kind)]
    return (
        make_buffer_chunk(array[start : start + ROWS_PER_SLICE].astype(native_dtype), dtype.kind)
        for start in range(0, len(array), ROWS_PER_SLICE)
    )
