"""A Table: its index, arena, policy and writes. Nothing here calls a key's Python methods."""

from cpython.ref cimport Py_XINCREF
from libc.stdint cimport uint16_t

from zhash._core.cpython cimport decref, has_weak_references, is_uniquely_referenced
from zhash._core.key cimport (
    FIELD_PADDING, FLOAT_KEY, HAS_NUMPY_NAN, HAS_UUID, IS_SCALAR, RECORD_HEADER_SIZE, UNSIGNED_KEY, UUID_KEY,
    FieldReader, FieldScratch, compute_record_size, decref_zval, get_key_double, get_key_string,
    get_min_object_size, has_next_field, incref_zval, is_foreign_key, is_numeric_kind, is_scalar_record,
    is_uuid_kind, load_record_data, make_int_key, make_int_zval, make_key_from_record, make_object_zval,
    make_tuple_key, may_be_uuid, new_seed, new_value_reference, open_fields, read_next_field,
    try_hash_without_callbacks, try_make_builtin_key, write_record,
)
from zhash._core.layout cimport (
    advance_to_entry, get_entry_size, get_entry_start, get_first_index, get_stored_value, has_holes,
    set_entry_layout, write_record_value,
)
from zhash._core.runtime cimport allocate_buffer, free_buffer, grow_buffer, queue_decref, reserve_decref_queue
from zhash._core.string_view cimport get_string_view

include "arena.pxi"
include "policy.pxi"
include "index.pxi"
include "key_equality.pxi"
include "collision_monitor.pxi"
include "batch_lookup.pxi"
include "pipeline.pxi"
include "buffer.pxi"
include "unboxing.pxi"
include "resize.pxi"
include "batch_insert.pxi"
include "clone.pxi"
