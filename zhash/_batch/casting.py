"""Casts results to the requested dtype, and raises ValueError if the cast would change a value."""

from __future__ import annotations

import reprlib
import sys
from typing import Any

from zhash._batch.scalars import convert_numpy_scalar, is_instance
from zhash._batch.temporal_values import AWARE_DATETIME, canonicalize_time, is_temporal

FLOAT64_EXACT_INT_LIMIT = 2**53


def is_equal_exactly(left: Any, right: Any) -> bool:
    """Convert NumPy scalars first, because they compare ints with floats inexactly."""
    if convert_numpy_scalar(convert_numpy_scalar(left) == convert_numpy_scalar(right)) is True:
        return True
    return all(isinstance(side, float) and side != side for side in map(convert_numpy_scalar, (left, right)))


def is_null(value: object) -> bool:
    """Whether value is what a temporal column has for a missing row."""
    is_nat = is_temporal(value) and bool(value != value)
    return is_nat or value is None or value is getattr(sys.modules.get("pandas"), "NA", None)


def is_value_preserved(value: Any, result: Any) -> bool:
    """Whether result, the one-item array that was cast from value, equals value."""
    if result.dtype.kind in "mM" and is_null(value):
        return is_null(result[0])
    if (canonical_time := canonicalize_time(value)) is not None:
        return canonical_time == canonicalize_time(result[0])
    return not is_null(value) and is_equal_exactly(result.item(), value)


def convert_to_numpy_temporal(value: Any) -> Any:
    """Return an equivalent of value that NumPy converts with no warning and no loss of nanoseconds."""
    canonical_time = canonicalize_time(value)
    if is_null(value) or (canonical_time is not None and canonical_time[0] == AWARE_DATETIME):
        return None  # is_value_preserved() then rejects an aware datetime.
    return (
        value.asm8
        if is_instance(value, "pandas", "Timestamp") or is_instance(value, "pandas", "Timedelta")
        else value
    )


def try_cast_array(values: Any, dtype: Any) -> Any:
    """Return values.astype(dtype), which may silently wrap or round, or None if that raises."""
    import numpy

    try:
        with numpy.errstate(all="ignore"):
            return values.astype(dtype)
    except (TypeError, ValueError, OverflowError, Warning):
        return None


def cast_values_exactly(values: Any, dtype: Any) -> Any:
    import numpy

    if values.dtype == dtype:
        return values
    if values.dtype.kind != "O" or dtype.kind not in "mM":
        return cast_and_verify_values(values, values, dtype)
    # Rows share their objects, and each is slow to convert and verify.
    addresses = numpy.fromiter(map(id, values), numpy.uintp, len(values))
    _, first_rows, codes = numpy.unique(addresses, return_index=True, return_inverse=True)
    distinct = values[first_rows]
    return cast_and_verify_values(
        distinct, numpy.frompyfunc(convert_to_numpy_temporal, 1, 1)(distinct), dtype
    )[codes]


def cast_and_verify_values(values: Any, convertible: Any, dtype: Any) -> Any:
    """Cast convertible, which has an equivalent of each item of values, and check it against values."""
    cast = try_cast_array(convertible, dtype)
    unverified_rows = range(len(values))
    if cast is not None and values.dtype.kind in "bif" and dtype.kind in "biufc":
        # NumPy compares ints with floats as floats, which is exact only for small ones.
        differs = (cast != values) & ((values == values) | (cast == cast))
        if (values.dtype.kind == "f") != (dtype.kind in "fc"):
            differs |= (values >= FLOAT64_EXACT_INT_LIMIT) | (values <= -FLOAT64_EXACT_INT_LIMIT)
        unverified_rows = differs.nonzero()[0]
    for row in unverified_rows:
        result = try_cast_array(convertible[row : row + 1], dtype) if cast is None else cast[row : row + 1]
        value = values[row] if values.dtype.kind in "mM" else values.item(row)
        if result is None or not is_value_preserved(value, result):
            raise ValueError(f"{dtype} cannot represent the value {reprlib.repr(value)} exactly")
    return convertible.astype(dtype) if cast is None else cast


class TypedArrayBuilder:
    """Builds an array of one dtype incrementally, so that no complete copy in a wider dtype is allocated."""

    def __init__(self, dtype: Any, expected_count: int) -> None:
        import numpy

        self.dtype, self.count = dtype, 0
        self.array = numpy.zeros(expected_count, dtype)

    def append_values(self, values: Any) -> None:
        import numpy

        new_values = cast_values_exactly(values, self.dtype)
        # With a dtype such as "U", the values determine the item size.
        if new_values.dtype != self.array.dtype:
            dtype = numpy.promote_types(self.array.dtype, new_values.dtype)
            cast = (
                cast_values_exactly if dtype.kind in "mM" else numpy.ndarray.astype
            )  # A finer unit can overflow.
            existing, new_values = cast(self.array[: self.count], dtype), cast(new_values, dtype)
            if dtype != self.array.dtype:
                self.array = numpy.zeros(len(self.array), dtype)
                self.array[: self.count] = existing
        end = self.count + len(new_values)
        if end > len(self.array):
            self.array.resize(2 * end, refcheck=False)
        self.array[self.count : end] = new_values
        self.count = end

    def finish_array(self) -> Any:
        self.array.resize(self.count, refcheck=False)
        return self.array
