"""LRUCache and its iterator."""

from cpython.exc cimport PyErr_Occurred
from cpython.pyport cimport PY_SSIZE_T_MAX
from cpython.tuple cimport PyTuple_New

from zhash._containers.key_operations cimport fill_item_tuple, lock_and_pop_value, lock_and_test_membership
from zhash._containers.mapping cimport are_tables_equal, format_entries, is_equal_to_dict, preserve_null_keys
from zhash._containers.subclassing cimport handle_missing_key, has_override
from zhash._containers.views cimport (
    ITEMS, KEYS, VALUES, ViewKind, build_element_list, create_prefetcher, create_view, new_item_reference,
    new_key_or_value_reference,
)
from zhash._core.compiler cimport likely, unlikely
from zhash._core.cpython cimport (
    clear_sequence_slots, set_next_slot, set_subscript_slot, set_type_name, steal_reference,
)
from zhash._core.errors cimport raise_key_error, set_key_error
from zhash._core.key cimport Key, borrow_zval, box_zval, new_value_reference
from zhash._core.layout cimport (
    MISSING, box_entry_key, find_next_index, get_first_index, get_last_index, get_offset, get_value,
)
from zhash._core.runtime cimport (
    FREE_THREADED, LockState, lock_object, lock_objects, unlock_object, unlock_objects,
)
from zhash._core.table cimport may_have_unboxable_entries, prefetch_evictions, unbox_earlier_entries
from zhash._core.table_object cimport (
    clear_table, delete_entry, find_object, get_table, get_writable_table, insert_entry, insert_entry_inline,
    lock_and_get_count, lock_and_get_sizeof, lock_and_take_snapshot, overwrite_value, relocate_entry,
    share_table,
)

cimport cython

include "lru_iterator.pxi"
include "lru_cache.pxi"
