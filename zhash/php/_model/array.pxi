"""Array: the public class for PHP's arrays, with the operations that Properties lacks."""

import copy
from collections.abc import Mapping


@cython.no_gc_clear
cdef class Array(BaseArray):
    """PHP's array: an ordered mapping with int and string keys, and value semantics.

    It takes a mapping or (key, value) pairs. Storing an array stores a copy;
    reading one returns the live child, through which writes reach this array.

    >>> a = Array({"7": "x", "rows": []})
    >>> b = a.copy()
    >>> a["rows"].append(1)
    0
    >>> a.to_python(), b.to_python()
    ({7: 'x', 'rows': [1]}, {7: 'x', 'rows': []})
    """

    def __init__(self, source=ABSENT, /):
        if source is not ABSENT:
            lock_and_replace_elements(self, build_node_from_items(source, False))

    @classmethod
    def from_list(cls, values, /):
        """Return an array of these values under the keys 0, 1, 2..."""
        if isinstance(values, (str, bytes)) or isinstance(values, Mapping):
            raise TypeError(f"values must be an iterable of array values, not a {type(values).__name__}")
        return _restore_slots(cls, build_node_from_values(values))

    def copy(self):
        """Return PHP's `$b = $a`, in O(1). Shared references stay shared."""
        if is_subclass_instance(self):
            return copy.copy(self)
        return new_handle(lock_and_snapshot_array(self))

    def append(self, value, /):
        """Do PHP's `$a[] = value` and return the key. Raises OverflowError if PHP_INT_MAX is in use."""
        cdef LockState lock_state
        cdef Key key
        stored = convert_to_element(value)
        acquire_global_lock(&lock_state)
        try:
            make_handle_writable(self)
            append_value(self.node, borrow_zval(stored), &key)
        finally:
            unlock_object(&lock_state)
        return box_key(&key)

    def pop_last(self):
        """array_pop: remove and return the last value, or None. Resets the internal pointer."""
        cdef LockState lock_state
        acquire_global_lock(&lock_state)
        try:
            if not get_table(self.node).count:
                return None
            index = get_last_index(get_table(self.node))
            value = prepare_removal(self, index)
            pop_element(self)
            return value
        finally:
            unlock_object(&lock_state)

    def shift(self):
        """array_shift: remove and return the first value, or None, and renumber the int keys.

        O(1) for a list or for string keys alone; otherwise O(n).
        """
        cdef LockState lock_state
        acquire_global_lock(&lock_state)
        try:
            if not get_table(self.node).count:
                return None
            index = get_first_index(get_table(self.node))
            value = prepare_removal(self, index)
            shift_element(self)
            return value
        finally:
            unlock_object(&lock_state)

    def unshift(self, *values):
        """array_unshift: prepend values, renumber the int keys and return the new count.

        O(1) per value for a list; otherwise O(n).
        """
        cdef LockState lock_state
        cdef list stored = []
        for value in values:  # If a comprehension cannot grow, Cython 3.3 releases the item twice.
            stored.append(convert_to_element(value))
        acquire_global_lock(&lock_state)
        try:
            make_handle_writable(self)
            unshift_elements(self, stored)
            return get_table(self.node).count
        finally:
            unlock_object(&lock_state)

    def is_list(self):
        """array_is_list: whether the keys are 0, 1, 2... in order."""
        cdef LockState lock_state
        acquire_global_lock(&lock_state)
        try:
            return is_list(self.node)
        finally:
            unlock_object(&lock_state)

    def current(self):
        """Return the value at the internal pointer, or False if it is past either end."""
        cdef LockState lock_state
        acquire_global_lock(&lock_state)
        try:
            return get_current_value(self)
        finally:
            unlock_object(&lock_state)

    def key(self):
        """Return the key at the internal pointer, or None if it is past either end."""
        cdef LockState lock_state
        cdef Py_ssize_t index
        acquire_global_lock(&lock_state)
        try:
            index = find_pointer_index(self.node)
            return None if index == MISSING else box_entry_key(get_table(self.node), index)
        finally:
            unlock_object(&lock_state)

    def reset(self):
        """Move the internal pointer to the first entry and return current()."""
        cdef LockState lock_state
        acquire_global_lock(&lock_state)
        try:
            make_handle_writable(self)
            reset_pointer(self.node)
            return get_current_value(self)
        finally:
            unlock_object(&lock_state)

    def end(self):
        """Move the internal pointer to the last entry and return current()."""
        cdef LockState lock_state
        acquire_global_lock(&lock_state)
        try:
            make_handle_writable(self)
            move_pointer(self.node, get_last_offset(get_table(self.node)), -1)
            return get_current_value(self)
        finally:
            unlock_object(&lock_state)

    def next(self):
        """Move the internal pointer forward and return current()."""
        return step_pointer(self, 1)

    def prev(self):
        """Move the internal pointer back and return current()."""
        return step_pointer(self, -1)


cdef object get_current_value(Array array):
    cdef Py_ssize_t index = find_pointer_index(array.node)
    return False if index == MISSING else get_element(array, index)


cdef object step_pointer(Array array, Py_ssize_t step):
    cdef LockState lock_state
    cdef Py_ssize_t index
    acquire_global_lock(&lock_state)
    try:
        make_handle_writable(array)
        index = find_pointer_index(array.node)
        if index != MISSING:
            move_pointer(array.node, get_offset(get_table(array.node), index) + step, step)
        return get_current_value(array)
    finally:
        unlock_object(&lock_state)


register_array_type(Array)
set_type_name(Array, "zhash.php.Array")
clear_sequence_slots(Array)
