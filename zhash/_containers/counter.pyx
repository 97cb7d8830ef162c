"""Counter and its arithmetic."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport Py_EQ, Py_GE, Py_GT, Py_LE, Py_LT, Py_NE, PyObject, PyObject_RichCompare
from libc.stdint cimport int64_t

from zhash._base.base_mapping cimport (
    ADD_TO_ZERO, MAXIMUM, SUBTRACT_FROM_ZERO, BaseMapping, Operation, combine_numbers, put_entry,
    remove_entry,
)
from zhash._batch.column cimport is_key_column, is_key_frame
from zhash._batch.operations cimport add_many, count_private_keys, list_column_keys, subtract_many
from zhash._containers.mapping cimport OrderedZHash, is_union_operand
from zhash._containers.subclassing cimport has_override, inherit_dealloc
from zhash._containers.views cimport VALUES, create_iterator, create_snapshot_view
from zhash._core.compiler cimport likely
from zhash._core.cpython cimport (
    call_with_arguments, enter_recursion, get_argument_count, has_iter_of, leave_recursion, set_call_slot,
    set_type_name,
)
from zhash._core.key cimport FLOAT, INT, Key, Zval, box_zval, make_int_zval, unbox_zval
from zhash._core.layout cimport MISSING, Table, advance_to_entry, box_entry_key, get_entry_key, get_value
from zhash._core.runtime cimport LockState, lock_object, run_deferred_decrefs, unlock_object
from zhash._core.table cimport BATCH_SIZE
from zhash._core.table_object cimport (
    Join, JoinBatch, TableObject, advance_join, find_key, lock_and_take_snapshot, start_join, take_snapshot,
)

include "count_arithmetic.pxi"
include "counter.pxi"
