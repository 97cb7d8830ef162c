"""The test oracle for columns: a batch call must match the equivalent loop over the column's list."""

import math

from tests import loops
from tests.support import assert_matches_model, to_typed_form
from zhash import OrderedZHash


def convert_to_list(column):
    """Return the column's items as a list, with every NaN replaced by math.nan."""
    method_name = next(name for name in ("tolist", "to_pylist", "to_list") if hasattr(column, name))
    items = getattr(column, method_name)()
    if type(column).__name__ == "NumpyExtensionArray":
        # Its tolist() returns NumPy scalars, whose sums would overflow.
        items = column.to_numpy().tolist()
    return [math.nan if isinstance(item, float) and item != item else item for item in items]


def infer_dtype(items):
    types = set(map(type, items))
    if types == {int}:
        return "int64" if all(-(2**63) <= item < 2**63 for item in items) else "object"
    if types == {int, float}:
        return "float64" if all(type(item) is float or float(item) == item for item in items) else "object"
    return "float64" if types == {float} else "bool" if types == {bool} else "object"


def assert_array_matches(result, expected):
    assert type(result).__name__ == "ndarray" and result.shape == (len(expected),)
    assert not expected or result.dtype == infer_dtype(expected)
    if result.dtype == "float64":
        expected = [float(item) for item in expected]
    assert to_typed_form(result.tolist()) == to_typed_form(expected)


def assert_calls_match_loops(source, items, preloaded_count=2):
    """Compare each batch call with its loop, on a table that contains items[:preloaded_count]."""
    for name in loops.BATCH_CALL_NAMES:
        model = {key: code for code, key in enumerate(dict.fromkeys(items[:preloaded_count]))}
        table = OrderedZHash(model)
        expected = getattr(loops, name)(model, *loops.make_arguments(name, items))
        result = getattr(table, name)(*loops.make_arguments(name, source))
        assert_matches_model(table, model)
        if type(expected) is list:
            assert_array_matches(result, expected)
        else:
            assert result == expected
