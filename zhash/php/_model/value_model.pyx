"""The internal representation of PHP values, and their conversion from and to Python values."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.list cimport PyList_GET_ITEM
from cpython.object cimport PyTypeObject, destructor
from cpython.ref cimport Py_XDECREF, Py_XINCREF
from libc.stdint cimport INT64_MIN, UINT64_MAX

from zhash._core.cpython cimport (
    PY_VERSION_HEX, enter_recursion, get_float_value, get_refcount, get_str_length, leave_recursion,
    propagate_error, steal_reference,
)
from zhash._core.key cimport (
    box_key, compute_python_hash, make_int_key, make_int_zval, make_object_zval, new_key_reference,
)
from zhash._core.layout cimport (
    Table, advance_to_entry, box_entry_key, find_next_index, get_entry_key, get_first_index, get_last_index,
    get_offset, is_dense_from_zero, may_have_object_values, new_entry_key_reference,
)
from zhash._core.runtime cimport atomic_add, run_deferred_decrefs, try_incref, unlock_object
from zhash._core.table cimport are_keys_equal
from zhash._core.table_object cimport (
    delete_entry, insert_entry, prepend_value, presize_table, renumber_keys_from_zero, reserve_entries,
    share_table, unshare_table,
)
from zhash.php._scalars.numbers cimport (
    ROUND_TRIP_PRECISION, format_float, is_in_int64_range, parse_integer_key, wrap_to_int64,
)
from zhash.php._scalars.strings cimport ByteView, canonicalize_string, is_string

cimport cython

include "global_lock.pxi"
include "node.pxi"
include "reference.pxi"
include "handle.pxi"
include "separation.pxi"
include "elements.pxi"
include "resource.pxi"
include "key_coercion.pxi"
include "from_python.pxi"
include "to_python.pxi"
