"""The batch calls: rows become keys, the keys are looked up together, and results are collected."""

from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.datetime cimport PyDate_Check, PyDateTime_Check, datetime_tzinfo, import_datetime
from cpython.exc cimport PyErr_CheckSignals
from cpython.list cimport PyList_New
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.float cimport DBL_MAX
from libc.math cimport isnan
from libc.stdint cimport UINT32_MAX, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp, memset

from zhash._base.base_mapping cimport (
    ADD_TO_ZERO, FIRST, LAST, MAXIMUM, MINIMUM, SUBTRACT_FROM_ZERO, SUM, Operation, add_entry,
    combine_in_place, combine_numbers, insert_keys_in_place, put_entry, remove_entry, store_item,
)
from zhash._batch.arrow_export cimport (
    RowBuilder, append_row_value, create_row_builder, finish_typed_array, is_arrow_type,
)
from zhash._batch.column cimport (
    BINARY, BOOLEAN, CODES, ITERATOR, OBJECTS, OFFSETS32, OFFSETS64, PRIVATE_ITERATOR, REAL, ROW_BATCH_SIZE,
    SIGNED, TUPLES, UINT32, UNSIGNED, UNSIGNED_PAIRS, UTF8, UTF32, VALUE_COLUMN, VIEWS, WORD64, ByteSpan,
    Chunk, Column, Layout, LogicalType, TupleField, count_ready_rows, get_bit, get_row_item, get_row_object,
    get_row_span, has_nulls, has_object_rows, has_string_rows, has_word_rows, is_null, is_scalar,
    is_valid_code, load_number, load_row_word, load_second_word, open_array, open_collection, open_column,
    open_keys, read_values, read_words, skip_rows,
)
from zhash._core.compiler cimport load_word, unlikely
from zhash._core.cpython cimport (
    decref, get_ascii_data, get_str_length, is_ascii, is_bool, is_exact_int, is_exact_str,
)
from zhash._core.key cimport (
    FIELD_PADDING, HOLE, INLINE_SIZE, INT_KEY, LONG_RECORD_KEY, LONG_STRING_KEY, NEEDS_SLOW_PATH, OBJECT_KEY,
    OWN_RECORD_HASHES, PAIR_KEY, SHORT_STRING_KEY, UUID_KEY, Key, add_to_tuple_hash, borrow_zval, box_zval,
    compute_own_field_hash, finish_tuple_hash, get_arena_size, has_ascii_data, hash_field, is_number_zval,
    is_record_kind, load_string_data, make_constant_key, make_encoded_key, make_float_key, make_int_key,
    make_int_zval, make_key, make_object_zval, make_padded_string_key, make_pair_key, make_string_key,
    make_unsigned_key, numpy_nan, start_tuple_hash, try_make_builtin_key, write_field,
)
from zhash._core.layout cimport (
    MISSING, Table, advance_to_entry, box_entry_key, get_key_object, get_last_offset, get_offset, get_value,
    is_packed, may_have_object_values, omits_values, write_value,
)
from zhash._core.runtime cimport LockState, lock_object, run_deferred_decrefs, unlock_object
from zhash._core.string_view cimport BYTES, LATIN1, UCS2, UCS4
from zhash._core.table cimport (
    BATCH_SIZE, SKIPPED_KEY, find_batch, find_hashed_batch, find_int_batch, has_field_hashes, search_table,
    should_prefetch,
)
from zhash._core.table_object cimport (
    copy_table_unboxed, find_key, find_object_slow, get_index_at_position, get_table, is_hint_valid,
    take_snapshot,
)

cimport cython

include "result_builder.pxi"
include "row_keys.pxi"
include "tuple_keys.pxi"
include "lookup_cache.pxi"
include "column_lookup.pxi"
include "temporal_lookup.pxi"
include "read.pxi"
include "write.pxi"
include "aggregate.pxi"
include "factorize.pxi"
include "dictionary_encoder.pxi"
