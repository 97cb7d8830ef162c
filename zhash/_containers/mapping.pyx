"""OrderedZHash, and the dict operations that the other containers share with it."""

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_GET_SIZE
from cpython.dict cimport PyDict_Next
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.object cimport (
    Py_EQ, Py_NE, Py_TPFLAGS_BASETYPE, Py_TPFLAGS_HEAPTYPE, PyObject_TypeCheck, PyTypeObject,
)
from cpython.sequence cimport PySequence_Fast, PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from cpython.tuple cimport PyTuple_New
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from zhash._base.base_mapping cimport (
    InsertBuffer, add_entry, buffer_key_insert, buffer_object_insert, clear_entries, flush_inserts,
    flush_inserts_and_unlock, get_next_free_key, move_entry, remove_entry, set_next_free_key, share_entries,
    store_item, store_item_inline,
)
from zhash._batch.arrow_export cimport convert_to_arrow
from zhash._batch.column cimport is_key_column, is_scalar
from zhash._batch.operations cimport (
    add_many, aggregate, contains_many, delete_many, factorize, fill_many, get_many, list_column_keys,
    set_many,
)
from zhash._containers.key_operations cimport fill_item_tuple, lock_and_pop_value, lock_and_test_membership
from zhash._containers.subclassing cimport (
    create_uninitialized_instance, handle_missing_key, inherit_dealloc, is_compiled_class, is_compiled_method,
)
from zhash._containers.views cimport (
    ITEMS, KEYS, VALUES, build_element_list, create_iterator, create_prefetcher, create_view,
    is_unstarted_item_iterator,
)
from zhash._core.compiler cimport likely, prefetch, unlikely
from zhash._core.cpython cimport (
    PY_VERSION_HEX, Py_ReprEnter, Py_ReprLeave, clear_sequence_slots, decref, enter_recursion,
    get_argument_count, get_dict_size, get_refcount, get_tuple_items, has_iter_of, incref, leave_recursion,
    new_presized_dict, new_reference, set_call_slot, set_subscript_slot, set_type_name, steal_reference,
)
from zhash._core.diagnostics cimport compute_stats
from zhash._core.errors cimport raise_key_error
from zhash._core.key cimport (
    FIELD_PADDING, FLOAT_KEY, INLINE_SIZE, INT_KEY, INT_TAG, LONG_SIZE, LONG_STRING_KEY, NEEDS_SLOW_PATH,
    OBJECT_KEY, PAIR_KEY, RECORD_OBJECT_KEY, SHORT_TUPLE_KEY, UUID_FIELD_SIZE, UUID_TAG, Key,
    are_valid_fields, are_values_equal, borrow_zval, box_key, box_zval, get_arena_size, get_key_double,
    get_key_string, has_null_field, has_second_word, import_uuid_class, is_int_tag, is_numpy_nan,
    is_record_kind, is_scalar_record, load_string_data, make_encoded_key, make_float_zval, make_int_key,
    make_int_zval, make_key, make_key_from_value, make_padded_string_key, make_pair_key, make_unsigned_key,
    new_value_reference, read_field, read_int_field, skip_valid_field, uses_arena, write_field, write_fields,
    write_int_field, write_string_header, write_tagged_word,
)
from zhash._core.layout cimport (
    BOXED_CAPACITY, MISSING, Table, advance_to_entry, box_entry_key, get_entry_key, get_first_index,
    get_last_index, get_value, omits_values,
)
from zhash._core.runtime cimport (
    FREE_THREADED, LockState, defer_decref, lock_object, lock_objects, run_deferred_decrefs, unlock_object,
    unlock_objects,
)
from zhash._core.string_view cimport LATIN1, StringView, is_valid_string
from zhash._core.table cimport (
    BATCH_SIZE, find_key_fast, is_smaller_unboxed, prefetch_evictions, prefetch_lookups, prefetch_object,
    search_table, should_prefetch,
)
from zhash._core.table_object cimport (
    Join, JoinBatch, advance_join, box_shared_records, find_object, find_object_slow, get_table,
    get_table_identity, lock_and_get_count, lock_and_get_sizeof, lock_and_take_snapshot, presize_table,
    reorder_entries, reserve_entries, start_join, take_snapshot,
)
from zhash._files.persistence cimport load_mapping, save_mapping

cimport cython

include "class_proxy.pxi"
include "equality.pxi"
include "to_dict.pxi"
include "repr.pxi"
include "sort.pxi"
include "update.pxi"
include "null_key.pxi"
include "column_pickle.pxi"
include "table_operations.pxi"
include "ordered_zhash.pxi"
