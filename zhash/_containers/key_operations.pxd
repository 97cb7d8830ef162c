"""Single-key operations that OrderedZHash, LRUCache and the views share."""

from cpython.object cimport PyObject

from zhash._core.cpython cimport get_tuple_items, new_reference
from zhash._core.key cimport Key, box_zval
from zhash._core.layout cimport MISSING, Table, box_entry_key, get_value
from zhash._core.runtime cimport LockState, lock_object, unlock_object
from zhash._core.table_object cimport TableObject, find_object, get_table

# Deletes the entry at index, and updates the state that the container keeps beside its table.
ctypedef int (*RemoveFunction)(TableObject table_object, size_t index) except -1


cdef inline bint lock_and_test_membership(TableObject table_object, object key) except -1:
    cdef LockState lock_state
    cdef Key table_key
    lock_object(&lock_state, <PyObject *>table_object)
    try:
        return find_object(table_object, key, &table_key) != MISSING
    finally:
        unlock_object(&lock_state)


cdef inline object lock_and_pop_value(
    TableObject table_object, object key, object default, RemoveFunction remove, bint should_always_hash
):
    """Remove key and return its value, or default. An empty table hashes key only if should_always_hash."""
    cdef LockState lock_state
    cdef Key table_key
    cdef Py_ssize_t index = MISSING
    lock_object(&lock_state, <PyObject *>table_object)
    try:
        if should_always_hash or get_table(table_object).count:
            index = find_object(table_object, key, &table_key)
        if index == MISSING:
            return default
        value = box_zval(get_value(get_table(table_object), index))
        remove(table_object, index)
        return value
    finally:
        unlock_object(&lock_state)


cdef inline int fill_item_tuple(object item, const Table *table, size_t index) except -1:
    """Store the entry at index in item, a new tuple of size 2.

    The caller allocates item before locking, because allocation may run the garbage collector.
    """
    get_tuple_items(item)[0] = new_reference(box_entry_key(table, index))
    get_tuple_items(item)[1] = new_reference(box_zval(get_value(table, index)))
    return 0
