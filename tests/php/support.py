"""Helpers shared by the tests of PHP values."""

import gc
import sysconfig
import warnings

from zhash import php
from zhash._core.diagnostics import check_invariants
from zhash._core.table_object import TableObject

# Too small for recursion to the tested depths. The interpreter itself needs more stack on musl.
SMALL_STACK_SIZE = (2048 if "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or "") else 512) << 10


def check_table_invariants(array):
    """Check the invariants of every table that is reachable from `array`, including live children."""
    pending, seen = [array], set()
    table_count = 0
    while pending:
        obj = pending.pop()
        if id(obj) not in seen and type(obj).__module__.startswith("zhash"):
            seen.add(id(obj))
            if isinstance(obj, TableObject):
                check_invariants(obj)
                table_count += 1
            pending += gc.get_referents(obj)
    assert table_count


def capture_warnings(function, *arguments):
    """Return the result of function(*arguments) and the messages of its ConversionWarnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", php.ConversionWarning)
        result = function(*arguments)
    return result, [str(warning.message) for warning in caught]
