"""OrderedSet, and its set algebra."""

from cpython.mem cimport PyMem_Free
from cpython.object cimport Py_GE, Py_GT, Py_NE, PyObject, PyObject_RichCompareBool, PyTypeObject
from cpython.set cimport PySet_Contains, PySet_Size
from cpython.type cimport PyType_Modified
from libc.stdint cimport uint32_t
from libc.stdlib cimport qsort

from collections.abc import MutableSet, Set
from types import GenericAlias

from zhash._containers.mapping import _fill_columns
from zhash._containers.pickle_state import PickledCall, apply_state

from zhash._base.base_mapping cimport BaseMapping, add_entry, remove_entry, share_entries
from zhash._batch.arrow_export cimport convert_to_arrow
from zhash._batch.column cimport is_key_column
from zhash._batch.operations cimport insert_many, list_column_keys
from zhash._containers.key_operations cimport lock_and_test_membership
from zhash._containers.mapping cimport (
    OrderedZHash, build_column, insert_keys, list_pickled_keys, lock_and_clear, lock_and_contains_many,
    lock_and_delete_many, lock_and_reserve, lock_and_share_entries,
)
from zhash._containers.subclassing cimport create_uninitialized_instance, inherit_dealloc
from zhash._containers.views cimport (
    KEYS, build_element_list, create_iterator, create_prefetcher, create_view, get_key_view_table,
)
from zhash._core.compiler cimport unlikely
from zhash._core.cpython cimport (
    Py_ReprEnter, Py_ReprLeave, get_argument_count, has_iter_of, is_unhashable, set_call_slot, set_type_name,
)
from zhash._core.diagnostics cimport compute_stats
from zhash._core.errors cimport raise_key_error
from zhash._core.key cimport Key, make_int_zval
from zhash._core.layout cimport (
    BOXED_CAPACITY, MISSING, Table, box_entry_key, get_last_index, get_offset, may_have_object_keys,
    omit_values,
)
from zhash._core.runtime cimport (
    LockState, grow_stack, lock_object, lock_objects, run_deferred_decrefs, unlock_object, unlock_objects,
)
from zhash._core.table cimport clone_keys, prefetch_evictions
from zhash._core.table_object cimport (
    Join, JoinBatch, TableObject, advance_join, find_object, get_table, get_table_identity,
    lock_and_get_count, lock_and_get_sizeof, lock_and_take_snapshot, reserve_entries, start_join,
)
from zhash._files.persistence cimport load_mapping, save_mapping

cimport cython

include "ordered_set.pxi"
include "set_algebra.pxi"
