"""The public classes: Array, Properties, Ref, Object, EnumCase and Custom."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport Py_EQ, Py_TYPE, PyObject, PyObject_RichCompareBool
from cpython.tuple cimport PyTuple_New
from libc.stdint cimport int64_t, uint64_t

from zhash._core.cpython cimport (
    clear_sequence_slots, enter_recursion, get_tuple_items, leave_recursion, merge_refcount, new_reference,
    set_type_name,
)
from zhash._core.errors cimport raise_key_error
from zhash._core.key cimport INT_KEY, Key, Zval, borrow_zval, box_key, box_zval, make_int_key, make_int_zval
from zhash._core.layout cimport (
    MISSING, Table, advance_to_entry, box_entry_key, find_next_index, get_entry_key, get_first_index,
    get_last_index, get_last_offset, get_offset, get_value,
)
from zhash._core.runtime cimport LockState, unlock_object
from zhash._core.table cimport search_table, search_table_inline
from zhash._core.table_object cimport (
    TableObject, get_allocated_bytes, get_table, get_table_identity, insert_entry,
)
from zhash.php._model.value_model cimport (
    Reference, Variable, acquire_global_lock, add_entry_slow, append_value, assign_element,
    build_node_from_items, build_node_from_values, convert_arrays_to_builtins, convert_to_builtin_dict,
    convert_to_element, convert_to_value, dereference_zval, find_pointer_index, get_element,
    get_element_array_id, get_node_state, get_reference, get_reference_value, get_weakref_field, is_binding,
    is_child_at_key, is_list, is_node, is_shared_reference, lock_and_list_items, lock_and_snapshot_array,
    make_element_reference, make_handle_writable, make_php_key, move_pointer, new_binding, new_handle,
    new_node, new_side_table, pop_element, register_array_type, remove_element, replace_elements,
    replace_field, reset_pointer, restore_node_state, retain_until_unlock, set_reference_value, shift_element,
    snapshot_array, snapshot_element, snapshot_reference_value, unshift_elements, wrap_value,
)
from zhash.php._scalars.strings cimport canonicalize_string, get_string_bytes, is_digit, is_string

cimport cython

include "equality.pxi"
include "repr.pxi"
include "iterator.pxi"
include "ref.pxi"
include "base_array.pxi"
include "array.pxi"
include "pickling.pxi"
include "objects.pxi"
