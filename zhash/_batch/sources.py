"""Recognises each library's columns, and converts them into Chunks.

A column is equivalent to its tolist(), except where that would lose part of a time. A supported memory layout
is read in place. Encoded rows, such as dates, are decoded once per distinct value. Any other column is
converted to lists.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable

from zhash._batch.arrow_source import read_arrow_column
from zhash._batch.column import Chunk, ColumnRole, make_buffer_chunk
from zhash._batch.frame_source import is_dataframe, list_frame_columns, zip_columns
from zhash._batch.numpy_source import is_builtin_dtype, read_numpy_array
from zhash._batch.pandas_source import read_extension_array, read_pandas_column
from zhash._batch.scalars import is_instance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BUFFER_KINDS = {**dict.fromkeys("bhilqn", "i"), **dict.fromkeys("BHILQN", "u"), "f": "f", "d": "f", "?": "b"}


def is_pair_array(source: Any) -> bool:
    if not is_instance(source, "numpy", "ndarray"):
        return False
    return source.shape[1:] == (2,) and source.dtype.kind in "iu" and is_builtin_dtype(source.dtype)


def has_one_dimension(source: object) -> bool:
    """True also for an object that has no shape."""
    shape = getattr(source, "shape", None)
    return not isinstance(shape, tuple) or len(shape) == 1


def has_arrow_interface(source: object) -> bool:
    return hasattr(type(source), "__arrow_c_array__") or hasattr(type(source), "__arrow_c_stream__")


def is_key_column(source: Any) -> bool:
    """Whether source is a column or a buffer. A dataframe is not: its iterator gives its column names."""
    if is_instance(source, "numpy", "ndarray"):
        is_masked = is_instance(source, "numpy.ma", "MaskedArray")
        return not is_masked and source.ndim in (1, 2)
    is_pandas = any(is_instance(source, "pandas", name) for name in ("Series", "Index"))
    if (
        is_pandas
        or is_instance(source, "pandas.api.extensions", "ExtensionArray")
        or has_arrow_interface(source)
    ):
        return has_one_dimension(source)
    return type(source) is not bytes and has_one_dimension(source) and read_buffer_chunks(source) is not None


def check_shape(source: Any, role: ColumnRole, name: str) -> None:
    if has_one_dimension(source):
        return
    if role is not ColumnRole.KEY_COLUMN:
        raise ValueError(f"{name} must be one-dimensional, not of shape {source.shape}")
    is_matrix = is_instance(source, "numpy", "ndarray") or has_arrow_interface(source) or is_dataframe(source)
    if len(source.shape) != 2 or not is_matrix:
        raise ValueError(
            f"{name} must be one-dimensional, a dataframe or an (n, k) array, not of shape {source.shape}"
        )


def read_field_chunks(column: Any) -> Iterable[Chunk]:
    """Return the Chunks of one column of a frame."""
    if is_instance(column, "numpy", "ndarray"):
        return read_numpy_array(column, as_keys=True)
    return (
        read_pandas_column(column) if is_instance(column, "pandas", "Series") else read_arrow_column(column)
    )


def read_column_chunks(source: Any, role: ColumnRole, name: str) -> Iterable[Chunk] | None:
    """Return the Chunks of source, or None if it is not a column. name is for error messages."""
    check_shape(source, role, name)
    are_keys = role is ColumnRole.KEY_COLUMN
    if is_instance(source, "numpy", "ndarray"):
        if is_instance(source, "numpy.ma", "MaskedArray"):
            raise TypeError(f"{name} is a masked array; pass its .compressed() or .filled(...)")
        if source.ndim == 1 or is_pair_array(source):
            return read_numpy_array(source, as_keys=are_keys)
        return zip_columns(list_frame_columns(source), read_field_chunks)
    if is_instance(source, "pandas", "Series") or is_instance(source, "pandas", "Index"):
        return read_pandas_column(source)
    if is_instance(source, "pandas.api.extensions", "ExtensionArray"):
        return read_extension_array(source)
    if not has_one_dimension(source) and is_dataframe(source):
        return zip_columns(list_frame_columns(source), read_field_chunks)
    if has_arrow_interface(source):
        return read_arrow_column(source, read_field_chunks if are_keys else None)
    return None


def read_buffer_chunks(source: Any) -> Iterable[Chunk] | None:
    """Return the Chunks of a standard numeric buffer, or None. Other types' iterators may differ."""
    if type(source) in (memoryview, bytes, bytearray, getattr(sys.modules.get("array"), "array", None)):
        view = memoryview(source)
        if kind := BUFFER_KINDS.get(view.format.removeprefix("@")):
            return [make_buffer_chunk(view, kind)]
    return None
