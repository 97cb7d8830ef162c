"""The pointer-free form of a Table that a file stores, and its validation."""

from cpython.buffer cimport PyBuffer_FillInfo
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from cpython.object cimport PyObject
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcmp, memset

from zhash._core.compiler cimport likely, prefetch, unlikely
from zhash._core.cpython cimport get_float_value, is_exact_float, is_uniquely_referenced
from zhash._core.key cimport (
    ANY_KIND, CONSTANT_COUNT, CONSTANT_KEY, FLOAT_KEY, HOLE, INLINE_SIZE, KEYED, LONG_RECORD_KEY,
    LONG_STRING_KEY, NEEDS_SLOW_PATH, OBJECT, OBJECT_KEY, PAIR_KEY, RECORD, RECORD_HEADER_SIZE,
    SHORT_STRING_KEY, SHORT_TUPLE_KEY, UNSIGNED_KEY, FieldReader, FieldScratch, Key, Zval, are_valid_fields,
    box_key, box_zval, get_arena_size, get_hash_modulus, get_key_double, get_key_string, get_record_size,
    has_second_word, import_uuid_class, is_number_zval, is_numeric_kind, is_record_kind, is_scalar_record,
    is_string_kind, is_valid_record, make_float_zval, make_int_key, make_int_zval, make_key_from_record,
    make_object_zval, open_fields, string_masks, try_make_builtin_key, try_make_field, unbox_zval, uses_arena,
)
from zhash._core.layout cimport (
    HAS_FILE_RECORDS, HAS_PAIRS, HAS_RECORD_KEYS, HAS_STRING_LIKE_KEYS, HAS_STRINGS, MISSING, PACKED,
    VALUE_SHIFT, WIDE, Arena, Bucket, WideBucket, advance_to_entry, align_arena_size, box_entry_key,
    get_bucket, get_cell, get_entry_start, get_key_kind, get_stored_value, get_value, is_packed, omit_values,
    omits_values, read_unboxed_key, set_entry_layout, write_value,
)
from zhash._core.runtime cimport allocate_buffer, free_buffer
from zhash._core.string_view cimport LATIN1, is_valid_string
from zhash._core.table cimport (
    MAX_CAPACITY, PREFETCH_DISTANCE, ChainCursor, advance_cursor, append_record, has_hash, has_next_entry,
    hash_for_table, init_file_hash_mode, make_link, match_entry, open_cursor_after, prefetch_bucket,
    round_up_capacity, search_table,
)
from zhash._core.table_object cimport attach_file, copy_table_unboxed, insert_entry

cimport cython

include "validation.pxi"
include "image.pxi"
