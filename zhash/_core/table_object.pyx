"""The Python object that has a Table: copy-on-write, lookups that call __eq__, and positions."""

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.object cimport (
    Py_EQ, PyObject_RichCompareBool, PyObject_TypeCheck, PyTypeObject, inquiry, traverseproc, visitproc,
)
from libc.stdint cimport INT64_MIN, UINT64_MAX
from libc.string cimport memset

from zhash._core.cpython cimport (
    PY_VERSION_HEX, PyTuple_Type, add_recursion_depth, decref, get_object_size, get_raw_tuple_items,
    has_richcompare_of, incref, is_tuple, merge_refcount, new_reference, pause_gc, resume_gc,
)
from zhash._core.key cimport (
    ANY_KIND, BOXED_KEY, CONSTANT_KEY, FIELD_PADDING, KEYED, OBJECT, OBJECT_KEY, OWN_RECORD_HASHES,
    PYTHON_HASHES, RECORD_OBJECT_KEY, add_to_tuple_hash, box_key, box_zval, compute_own_field_hash,
    compute_python_hash, constants, finish_tuple_hash, get_arena_size, is_builtin_tuple, is_foreign_key,
    load_record_data, load_string_data, make_int_zval, make_key, make_object_zval, mix_hash, start_tuple_hash,
    try_make_field, unbox_zval, unify_null_fields, uuid_class,
)
from zhash._core.layout cimport (
    HAS_FILE_RECORDS, HAS_GC_REFERENCES, HAS_MODE_DEPENDENT_KEYS, HAS_OBJECT_KEYS, PACKED, box_entry_key,
    get_bucket, get_entry_key, get_index_at_offset, get_key_kind, get_key_object, get_value, has_holes,
    is_packed, omit_values, omits_values,
)
from zhash._core.runtime cimport atomic_add, defer_decref, queue_decref, run_deferred_decrefs
from zhash._core.table cimport (
    MAX_CAPACITY, ChainCursor, adapt_to_unhashed_strings, advance_cursor, clone_table, find_batch,
    find_hinted_entry, find_tuple_fast, free_table, get_table_bytes, grow_table, hash_for_table,
    is_unhashed_string, may_equal_record, needs_foreign_type_check, open_cursor, prepare_table_for_key,
    prepare_table_for_move, prepend_packed_entry, record_lookup_result, record_unhashed_hit, reorder_table,
    reseed_table, round_up_capacity, scan_chain, search_packed, search_table, switch_to_python_hashes,
    switch_to_python_record_hashes,
)

cimport cython

include "gc_support.pxi"
include "copy_on_write.pxi"
include "lookup.pxi"
include "join.pxi"
include "capacity.pxi"
include "rank_index.pxi"
include "positions.pxi"
