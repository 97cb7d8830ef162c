"""Fills Arrow arrays from stored keys and values, with no object for an unboxed one."""

from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_GET_SIZE
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from libc.math cimport NAN
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memset

from zhash._core.compiler cimport likely, store_word, unlikely
from zhash._core.cpython cimport is_tuple
from zhash._core.key cimport (
    CONSTANT_KEY, FIELD_PADDING, FLOAT_KEY, INT_KEY, NAN_CODE, NONE_CODE, OBJECT, OBJECT_KEY, PAIR_KEY,
    TRUE_CODE, UNSIGNED_KEY, UUID_KEY, FieldReader, FieldScratch, Key, box_key, box_zval, count_fields,
    get_key_double, get_key_string, has_ascii_data, is_record_kind, is_scalar_record, is_string_kind,
    is_uuid_kind, load_string_data, make_constant_key, make_float_key, make_key_from_value, open_fields,
    open_tuple_object, read_next_field, try_make_field, write_string_data,
)
from zhash._core.layout cimport Table, advance_to_entry, box_entry_key, get_entry_key, get_value, omits_values
from zhash._core.string_view cimport BYTES, LATIN1, StringView
from zhash._core.table_object cimport get_table, lock_and_take_snapshot

cimport cython

include "arrow_column.pxi"
include "arrow_rows.pxi"
