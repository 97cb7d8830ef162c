"""Iterators and views of a table."""

from cpython.exc cimport (
    PyErr_CheckSignals, PyErr_Clear, PyErr_ExceptionMatches, PyErr_Fetch, PyErr_Occurred, PyErr_Restore,
    PyErr_SetString,
)
from cpython.list cimport PyList_Check
from cpython.number cimport PyIndex_Check, PyNumber_AsSsize_t
from cpython.object cimport (
    Py_GE, Py_GT, Py_NE, PyObject_RichCompareBool, PyTypeObject, inquiry, traverseproc, visitproc,
)
from cpython.slice cimport PySlice_AdjustIndices, PySlice_Unpack
from cpython.tuple cimport PyTuple_Check
from libc.stdint cimport uint64_t

from zhash._batch.column cimport (
    ROW_BATCH_SIZE, VALUE_COLUMN, Column, count_ready_rows, is_scalar, open_column, read_values, skip_rows,
)
from zhash._batch.operations cimport ResultBuilder, append_result, finish_result, new_result_builder
from zhash._containers.key_operations cimport lock_and_test_membership
from zhash._core.compiler cimport unlikely
from zhash._core.cpython cimport (
    Py_ReprEnter, Py_ReprLeave, call_with_argument, get_object_size, get_raw_tuple_items, get_sequence_items,
    has_iter_of, is_exact_tuple, read_next, set_next_slot,
)
from zhash._core.key cimport (
    INT, STRING_OBJECT_KEY, Key, Zval, are_values_equal, borrow_zval, load_string_data, try_make_builtin_key,
)
from zhash._core.layout cimport (
    MISSING, advance_to_entry, find_next_index, get_last_offset, may_have_object_values, omits_values,
)
from zhash._core.runtime cimport LockState, lock_object, lock_objects, unlock_object, unlock_objects
from zhash._core.table cimport (
    BLOCK_SIZE, MAX_UNPIPELINED_CAPACITY, PIPELINE_LENGTH, Pipeline, advance_pipeline, apply_pipeline_hint,
    prefetch_lookups, prefetch_object, search_table, set_hint, should_use_pipeline, skip_pipeline_to,
)
from zhash._core.table_object cimport (
    Join, JoinBatch, advance_join, find_object, get_index_at_position, get_position, get_table,
    lock_and_get_count, lock_and_take_snapshot, start_join,
)

cimport cython

include "iterator.pxi"
include "prefetch.pxi"
include "indexing.pxi"
include "views.pxi"
include "view_algebra.pxi"
