"""Converts a dataframe, a struct column or a two-dimensional array into Chunks whose rows are tuples."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from itertools import chain

from zhash._batch.column import ArrowReader, Chunk, make_tuple_chunk
from zhash._batch.scalars import is_instance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ColumnReader = Callable[[object], Iterable[Chunk]]


def is_pyarrow_table(source: object) -> bool:
    return is_instance(source, "pyarrow", "Table") or is_instance(source, "pyarrow", "RecordBatch")


def is_dataframe(source: object) -> bool:
    libraries = ("pandas", "polars")
    return any(is_instance(source, library, "DataFrame") for library in libraries) or is_pyarrow_table(source)


def list_frame_columns(frame: Any) -> list[Any]:
    if is_instance(frame, "numpy", "ndarray"):
        return list(sys.modules["numpy"].asarray(frame).T)
    if is_instance(frame, "pandas", "DataFrame"):
        return [column for _, column in frame.items()]
    return list(frame.columns if is_pyarrow_table(frame) else frame.get_columns())


def zip_columns(columns: list[Any], read_column: ColumnReader) -> Iterator[Chunk]:
    """Return the rows of columns of one length, whose own chunks may end at different rows."""
    if not columns:
        raise ValueError("keys must have at least one column")
    return zip_chunks([filter(len, read_column(column)) for column in columns])


def zip_chunks(readers: list[Iterator[Chunk]]) -> Iterator[Chunk]:
    positions: list[tuple[Any, int]] = [((), 0)] * len(readers)  # Each field's chunk, and its next row.
    while True:
        positions = [
            (chunk, row) if row < len(chunk) else (next(reader, ()), 0)
            for (chunk, row), reader in zip(positions, readers, strict=True)
        ]
        if not (row_count := min(len(chunk) - row for chunk, row in positions)):
            return
        yield make_tuple_chunk(positions, row_count)
        positions = [(chunk, row + row_count) for chunk, row in positions]


def mark_null_rows(chunks: Iterable[Chunk], is_null: Any) -> Iterator[Chunk]:
    """A null row of a struct column is None, as in the column's list."""
    start = 0
    for chunk in chunks:
        yield chunk.set_null_mask(is_null[start : start + len(chunk)], None)
        start += len(chunk)


def read_pyarrow_struct(array: Any, read_column: ColumnReader) -> Iterable[Chunk]:
    chunks = zip_columns(array.flatten(), read_column)
    if not array.null_count:
        return chunks
    return mark_null_rows(chunks, array.is_null().to_numpy(zero_copy_only=False))


def read_struct_column(source: Any, reader: ArrowReader, read_column: ColumnReader) -> Iterable[Chunk]:
    """reader has the export of source, which may be its only one."""
    if is_instance(source, "polars", "Series"):
        chunks = zip_columns(source.struct.unnest().get_columns(), read_column)
        return mark_null_rows(chunks, source.is_null().to_numpy()) if source.null_count() else chunks
    if is_instance(source, "pyarrow", "ChunkedArray"):
        return chain.from_iterable(read_pyarrow_struct(array, read_column) for array in source.iterchunks())
    try:
        pyarrow = import_module("pyarrow")
    except ImportError as error:
        raise TypeError(f"reading the rows of this {type(source).__name__} requires pyarrow") from error
    arrays = map(pyarrow.array, iter(reader.reexport_next_array, None))
    return chain.from_iterable(read_pyarrow_struct(array, read_column) for array in arrays)
