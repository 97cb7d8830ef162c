"""Converts a column that has Arrow's C interface into Chunks."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from itertools import chain

from zhash._batch.arrow_items import UNIT_NAMES, make_arrow_items
from zhash._batch.column import ArrowReader, Chunk, ReadMode, make_list_chunk
from zhash._batch.frame_source import ColumnReader, read_struct_column
from zhash._batch.object_chunks import call_list_method, has_list_method, read_as_lists
from zhash._batch.operations import DictionaryEncoder
from zhash._batch.scalars import is_instance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TIMESTAMP_AND_DURATION = ("ts", "tD")
WRAPPER_FORMATS = ("+r", "+u")  # Run-end encodings and unions, whose lists may truncate times.


def read_arrow_column(source: Any, read_field: ColumnReader | None = None) -> Iterable[Chunk]:
    """With read_field, which reads a struct's field, the rows of a struct column are tuples."""
    is_polars = is_instance(source, "polars", "Series")
    if is_polars and source.dtype == sys.modules["polars"].Object:
        return read_as_lists(source)  # Its Arrow export contains only the objects' addresses.
    if is_polars and source.dtype in (sys.modules["polars"].Enum, sys.modules["polars"].Categorical):
        source = source.rechunk()  # polars copies the whole dictionary into each chunk that it exports.
    reader = ArrowReader(source, None)
    if read_field and reader.is_struct:
        return read_struct_column(source, reader, read_field)
    is_pyarrow = is_instance(source, "pyarrow", "Array") or is_instance(source, "pyarrow", "ChunkedArray")
    if reader.read_mode is not ReadMode.UNSUPPORTED:
        make_items = partial(make_pyarrow_items if is_pyarrow else make_arrow_items, reader.item_format)
        return read_arrow_chunks(reader, make_items)
    if is_polars:
        return chain.from_iterable(map(read_as_lists, source.get_chunks()))
    if is_pyarrow:
        return read_pyarrow_as_lists(source, list_pyarrow_items)
    # A stream without a length may be exportable only once, and reader has that export.
    is_reusable = hasattr(source, "__len__") or not hasattr(source, "__arrow_c_stream__")
    if is_reusable and has_list_method(source) and not reader.item_format.startswith(WRAPPER_FORMATS):
        return [make_list_chunk(call_list_method(source))]
    try:
        pyarrow = import_module("pyarrow")
    except ImportError as error:
        raise TypeError(f"reading the Arrow type of this {type(source).__name__} requires pyarrow") from error
    exporter = reader.reexport_data()
    is_stream = hasattr(exporter, "__arrow_c_stream__")
    return read_arrow_column(pyarrow.chunked_array(exporter) if is_stream else pyarrow.array(exporter))


def read_pandas_arrow_array(array: Any) -> Iterable[Chunk]:
    column = array.__arrow_array__()
    reader = ArrowReader(column, array.dtype.na_value)
    if reader.read_mode is ReadMode.UNSUPPORTED:
        if has_nanosecond_times(column.type):
            return read_pyarrow_as_lists(column, list_pyarrow_items)
        return read_pyarrow_as_lists(column, lambda rows: list(type(array)(rows).tolist()))
    if reader.item_format.startswith(TIMESTAMP_AND_DURATION):
        return read_arrow_chunks(
            reader, lambda counts: list(type(array)(build_temporal_array(reader.item_format, counts)))
        )
    return read_arrow_chunks(reader, partial(make_arrow_items, reader.item_format))


def read_arrow_chunks(reader: ArrowReader, make_items: Callable[[list[Any]], list[Any]]) -> Iterable[Chunk]:
    return (
        reader
        if reader.read_mode is ReadMode.IN_PLACE
        else map(DictionaryEncoder(make_items).wrap_chunk, reader)
    )


def read_pyarrow_as_lists(column: Any, list_items: Callable[[Any], list[Any]]) -> Iterable[Chunk]:
    """Convert one array at a time, because slicing a ChunkedArray scans its chunks."""
    arrays = column.iterchunks() if is_instance(column, "pyarrow", "ChunkedArray") else [column]
    return chain.from_iterable(read_as_lists(array, list_items) for array in arrays)


def has_nanosecond_times(arrow_type: Any) -> bool:
    """pyarrow's to_pylist() silently truncates such times."""
    return "time64[ns]" in str(getattr(arrow_type, "storage_type", arrow_type))


def convert_pyarrow_scalar(scalar: Any) -> object:
    """as_py(), but exact for a time inside a run-end encoding, a union or an extension type."""
    pyarrow, inner = sys.modules["pyarrow"], scalar
    while isinstance(getattr(inner, "value", None), pyarrow.Scalar):
        inner = inner.value
    if inner.is_valid and inner.type == pyarrow.time64("ns"):
        return make_arrow_items("ttn", [inner.value])[0]
    return scalar.as_py()


def list_pyarrow_items(array: Any) -> list[Any]:
    return list(map(convert_pyarrow_scalar, array) if has_nanosecond_times(array.type) else array.to_pylist())


def build_temporal_array(item_format: str, counts: list[int]) -> Any:
    """Return a pyarrow array of timestamps or durations."""
    pyarrow, unit, zone = sys.modules["pyarrow"], UNIT_NAMES[item_format[2]], item_format[4:] or None
    is_timestamp = item_format.startswith("ts")
    return pyarrow.array(counts, pyarrow.timestamp(unit, zone) if is_timestamp else pyarrow.duration(unit))


def make_pyarrow_items(item_format: str, raw_values: list[Any]) -> list[Any]:
    """Match to_pylist(): nanoseconds give pandas objects if pandas is installed, and zones may be pytz's."""
    if item_format.startswith(("tsn", "tDn")) and find_spec("pandas"):
        return list(build_temporal_array(item_format, raw_values).to_pylist())
    if item_format.startswith("ts") and item_format[4:]:
        zone = build_temporal_array(f"tss:{item_format[4:]}", [0])[0].as_py().tzinfo
        return make_arrow_items(item_format, raw_values, zone)
    return make_arrow_items(item_format, raw_values)
