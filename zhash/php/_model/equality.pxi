"""Python's `==` for an Array or Properties."""

from collections.abc import Mapping


cdef object MISSING_VALUE = object()


cdef bint is_container(object value) except -1:
    # With a tuple of types, Cython would treat an exception from the Mapping check as True.
    return isinstance(value, (list, tuple, dict)) or type(value) is Node or isinstance(value, Mapping)


cdef bint compare_values(object value, object expected, list pending) except -1:
    """If both are containers, append them to pending and return True."""
    if type(value) is Node and is_container(expected):
        pending.append((value, expected))
        return True
    return PyObject_RichCompareBool(wrap_value(value), wrap_value(expected), Py_EQ)


cdef bint compare_elements(Node node, object other, list pending) except -1:
    """Compare one nesting level, and append the pairs of nested arrays to pending."""
    cdef size_t offset = 0, index
    cdef Py_ssize_t other_index, position = 0
    cdef Key key
    if get_table(node).count != (get_table(<Node>other).count if type(other) is Node else len(other)):
        return False
    if isinstance(other, (list, tuple)):
        other = tuple(other)
        if not is_list(node) or get_table(node).count != len(other):
            return False
    elif type(other) is not Node and type(other) is not dict:
        other = dict(other.items())
    while advance_to_entry(get_table(node), &offset, &index):
        if type(other) is Node:
            get_entry_key(get_table(node), index, &key)
            other_index = search_table(get_table(<Node>other), &key)
            expected = MISSING_VALUE if other_index == MISSING else snapshot_element(<Node>other, other_index)
        elif type(other) is tuple:
            expected = other[position]
            position += 1
        else:
            expected = (<dict>other).get(box_entry_key(get_table(node), index), MISSING_VALUE)
        if expected is MISSING_VALUE or not compare_values(snapshot_element(node, index), expected, pending):
            return False
    return True


cdef object compare_with_container(Handle handle, object other):
    """Each pair of containers is compared once, because sharing can give 2**40 paths to one array.

    So two cycles are equal if no difference is found.
    """
    cdef LockState lock_state
    cdef dict compared = {}
    cdef Node node
    if not is_container(other) or (handle.has_literal_keys and isinstance(other, (list, tuple))):
        return NotImplemented
    acquire_global_lock(&lock_state)
    try:
        pending = [(snapshot_array(handle), other)]
        while pending:
            node, other = pending.pop()
            if isinstance(other, Handle):
                other = snapshot_array(<Handle>other)
            other_identity = get_table_identity(<Node>other) if type(other) is Node else id(other)
            identities = get_table_identity(node), other_identity
            if identities[0] != identities[1] and identities not in compared:
                compared[identities] = node, other  # Kept alive, so that the identities are not reused.
                if not compare_elements(node, other, pending):
                    return False
                PyErr_CheckSignals()
        return True
    finally:
        unlock_object(&lock_state)
