"""The parts of Arrow output that use pyarrow's Python interface. It is imported only by those calls."""

import datetime
import reprlib
import sys
from collections.abc import Iterable
from typing import Any

import pyarrow as pa  # type: ignore  # It is optional, and has no type information.

from zhash._batch.scalars import is_instance

TYPES_BY_NAME = {
    "int": pa.int64(),
    "uint": pa.uint64(),
    "float": pa.float64(),
    "bool": pa.bool_(),
    "str": pa.large_string(),
    "bytes": pa.large_binary(),
    "UUID": pa.binary(16),
}


def get_type_name(arrow_type: Any) -> str:
    """Return the key of TYPES_BY_NAME whose arrays can be cast to arrow_type, or "object"."""
    types = pa.types
    if types.is_dictionary(arrow_type):
        return get_type_name(arrow_type.value_type)
    if types.is_integer(arrow_type):
        return "uint" if arrow_type == pa.uint64() else "int"
    if arrow_type in (pa.string(), pa.large_string(), pa.string_view()):
        return "str"
    if arrow_type in (pa.binary(), pa.large_binary(), pa.binary_view()) or types.is_fixed_size_binary(
        arrow_type
    ):
        return "bytes"
    if types.is_floating(arrow_type):
        return "float"
    return "bool" if arrow_type == pa.bool_() else "UUID" if arrow_type == pa.uuid() else "object"


def list_field_types(arrow_type: Any) -> list[Any] | None:
    return [field.type for field in arrow_type] if pa.types.is_struct(arrow_type) else None


def build_array(type_name: str, length: int, buffers: list[bytearray | None]) -> Any:
    if type_name == "None":
        return pa.nulls(length)
    arrow_buffers = [None if buffer is None else pa.py_buffer(buffer) for buffer in buffers]
    array = pa.Array.from_buffers(TYPES_BY_NAME[type_name], length, arrow_buffers)
    return pa.ExtensionArray.from_storage(pa.uuid(), array) if type_name == "UUID" else array


def describe_object_type(obj: Any) -> str:
    """Objects with one description can share a column without changing their meaning."""
    if isinstance(obj, datetime.datetime):
        return "naive datetime" if obj.utcoffset() is None else "aware datetime"
    return "timedelta" if isinstance(obj, datetime.timedelta) else type(obj).__name__


def build_object_array(objects: list[Any]) -> Any:
    """pyarrow's own inference would drop pandas' nanoseconds, and rejects NumPy times in two units."""
    first: Any = next((obj for obj in objects if obj is not None), None)
    if is_instance(first, "numpy", "datetime64") or is_instance(first, "numpy", "timedelta64"):
        return pa.array(sys.modules["numpy"].array(objects, first.dtype.kind + "8"))
    if isinstance(first, datetime.datetime) and any(getattr(obj, "nanosecond", 0) for obj in objects):
        return pa.array(objects, pa.timestamp("ns", pa.scalar(first).type.tz))
    if isinstance(first, datetime.timedelta) and any(getattr(obj, "nanoseconds", 0) for obj in objects):
        return pa.array(objects, pa.duration("ns"))
    return pa.array(objects)


def cast_array_exactly(array: Any, arrow_type: Any) -> Any:
    """Raise ValueError unless arrow_type represents every value of array."""
    if array.type == arrow_type:
        return array
    try:
        value_type = arrow_type.value_type if pa.types.is_dictionary(arrow_type) else arrow_type
        values = array.cast(value_type)
        if not pa.types.is_null(array.type):
            check_round_trip(array, values)
        return values if value_type is arrow_type else values.dictionary_encode().cast(arrow_type)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise ValueError(f"dtype {arrow_type} cannot represent the values exactly: {error}") from None


def check_round_trip(array: Any, cast: Any) -> None:
    """pyarrow's safe cast rounds floats, drops the time of a date, and reinterprets a missing time zone."""
    is_aware = [getattr(side.type, "tz", None) is not None for side in (array, cast)]
    restored = cast.cast(array.type)
    if is_aware[0] == is_aware[1] and restored.equals(array):
        return
    for value, result in zip(array.to_pylist(), restored.to_pylist(), strict=True):
        if value is not None and value == value and (value != result or is_aware[0] != is_aware[1]):
            raise ValueError(f"dtype {cast.type} cannot represent the value {reprlib.repr(value)} exactly")


def build_struct_array(arrays: list[Any], arrow_type: Any, null_flags: bytearray) -> Any:
    mask = pa.Array.from_buffers(pa.uint8(), len(null_flags), [None, pa.py_buffer(null_flags)]).cast(
        pa.bool_()
    )
    fields = [cast_array_exactly(array, field.type) for array, field in zip(arrays, arrow_type, strict=True)]
    return pa.StructArray.from_arrays(fields, fields=list(arrow_type), mask=mask)


def check_names(names: Iterable[str] | None) -> list[str] | None:
    if names is None:
        return None
    name_list = [None] if isinstance(names, (str, bytes)) else list(names)
    if not all(isinstance(name, str) for name in name_list):
        raise TypeError(f"names must be an iterable of str, not {reprlib.repr(names)}")
    return name_list  # type: ignore[return-value]


def build_table(columns: dict[str, Any], names: list[str] | None, is_empty: bool) -> Any:
    """An empty table has no tuples whose length could be counted, so it accepts more names."""
    arrays = list(columns.values())
    if names is not None and is_empty and len(names) > len(arrays):
        arrays = [pa.nulls(0)] * len(names)
    if names is not None and len(names) != len(arrays):
        raise ValueError(
            f"names must have {len(arrays)} items, for the columns {list(columns)}, not {names!r}"
        )
    return pa.Table.from_arrays(arrays, list(columns) if names is None else names)
