"""Values and keys as data: their kinds, equality, hashes and objects."""

from cpython.exc cimport PyErr_Clear
from cpython.object cimport Py_TPFLAGS_HEAPTYPE
from cpython.ref cimport Py_XDECREF
from libc.math cimport isnan
from libc.string cimport strcmp, strncmp, strrchr

from zhash._core.cpython cimport (
    HAS_STR_LAYOUT, PY_VERSION_HEX, Py_TPFLAGS_IMMUTABLETYPE, PyBytes_Type, PyUnicode_Type, get_member_offset,
    get_tuple_items, has_identity_hash, hash_buffer, is_gc_type, is_interned, is_member_descriptor,
    is_uniquely_referenced, lookup_type_attribute, new_instance, new_reference, new_tuple, new_uint128,
    new_uninitialized_str, new_unsigned, pause_gc, propagate_error, read_uint128, reset_ascii_str, resume_gc,
    untrack_object,
)
from zhash._core.runtime cimport atomic_add, publish_pointer
from zhash._core.string_view cimport is_valid_string, new_string

include "uuid_objects.pxi"
include "field.pxi"
include "record.pxi"
include "key.pxi"
include "boxing.pxi"
include "foreign_keys.pxi"
include "siphash.pxi"
include "hashing.pxi"
