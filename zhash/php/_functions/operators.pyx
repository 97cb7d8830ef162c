"""PHP's casts and comparisons, and the value inspection that dump.py needs."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from libc.math cimport isfinite, isnan
from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t
from libc.string cimport memcmp

from zhash._core.cpython cimport get_float_value, get_refcount, is_exact_float, is_exact_int
from zhash._core.key cimport FLOAT, INT, OBJECT, Key, Zval, box_zval, make_int_zval
from zhash._core.layout cimport MISSING, advance_to_entry, box_entry_key, get_entry_key, get_value, is_packed
from zhash._core.runtime cimport LockState, unlock_object
from zhash._core.table cimport are_keys_equal, search_table
from zhash._core.table_object cimport get_share_count, get_table, get_table_identity
from zhash.php._model.public_types cimport Array, EnumCase, Object, new_object
from zhash.php._model.value_model cimport (
    Instance, Node, Resource, acquire_global_lock, build_node_from_items, build_node_from_values,
    convert_to_int64, convert_to_value, dereference_zval, get_reference, get_reference_count, is_binding,
    is_node, is_shared_reference, lock_and_list_items, snapshot_array, snapshot_element, wrap_value,
)
from zhash.php._scalars.numbers cimport (
    DISPLAY_PRECISION, MAX_NUMBER_LENGTH, Number, format_float, is_in_int64_range, scan_numeric_string,
    wrap_to_int64, write_float, write_int,
)
from zhash.php._scalars.strings cimport (
    ByteView, canonicalize_string, decode_utf8, get_string_bytes, is_string,
)

cimport cython

include "casts.pxi"
include "compare.pxi"
include "dump_support.pxi"
