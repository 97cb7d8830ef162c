"""Recognises and converts other libraries' scalars, without importing those libraries."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # `import zhash` loads this module, and should not have to load typing.
if TYPE_CHECKING:
    from typing import Any


def is_instance(source: object, module: str, name: str) -> bool:
    """An instance implies that module is imported. name may be missing while another thread imports it."""
    return isinstance(source, getattr(sys.modules.get(module), name, ()))


def is_builtin_number_dtype(dtype: object) -> bool:
    """Whether dtype is a bool, an integer, or a float of up to 64 bits."""
    return getattr(dtype, "kind", "O") in "biuf" and getattr(dtype, "itemsize", 16) <= 8


def convert_numpy_number(number: Any) -> Any:
    """Convert a NumPy bool, int or float to the builtin type, whose sums do not wrap. Return others as is."""
    return number.item() if is_builtin_number_dtype(getattr(number, "dtype", None)) else number


def may_be_nan(value: object) -> bool:
    """Whether the type of value may have a NaN. NumPy's user-defined floats derive only from generic."""
    if isinstance(value, float | complex):
        return True
    return is_instance(value, "numpy", "generic") and not is_instance(value, "numpy", "flexible")


def convert_numpy_scalar(obj: Any) -> Any:
    """Return a NumPy scalar's item(), unless that converts a time to an int. Otherwise return obj."""
    if not is_instance(obj, "numpy", "generic"):
        return obj
    item = obj.item()
    return obj if type(item) is int and obj.dtype.kind in "mM" else item


def is_null_scalar(value: Any) -> bool:
    """Whether value is None, a NaN, or what pandas or NumPy has for a missing value."""
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
        return True
    has_nan = may_be_nan(value) or is_instance(value, "decimal", "Decimal")
    return bool(value != value) if has_nan else value is getattr(sys.modules.get("pandas"), "NaT", None)
