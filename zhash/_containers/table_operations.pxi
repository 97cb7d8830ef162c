"""The calls on a whole table that OrderedZHash and OrderedSet share. Each takes the locks that it needs."""

import operator


cdef object lock_and_contains_many(BaseMapping mapping, object keys):
    cdef LockState lock_state
    lock_object(&lock_state, <PyObject *>mapping)
    try:
        return contains_many(mapping, keys)
    finally:
        unlock_object(&lock_state)


cdef object lock_and_delete_many(BaseMapping mapping, object keys):
    cdef LockState lock_state
    lock_object(&lock_state, <PyObject *>mapping)
    try:
        return delete_many(mapping, keys)
    finally:
        unlock_object(&lock_state)


cdef int lock_and_reserve(BaseMapping mapping, object n) except -1:
    cdef LockState lock_state
    cdef Py_ssize_t count = max(operator.index(n), -1)
    if count < 0:
        raise ValueError(f"n must be non-negative, not {n!r}")
    lock_object(&lock_state, <PyObject *>mapping)
    try:
        return reserve_entries(mapping, count)
    finally:
        unlock_object(&lock_state)


cdef void lock_and_clear(BaseMapping mapping) noexcept:
    cdef LockState lock_state
    lock_object(&lock_state, <PyObject *>mapping)
    clear_entries(mapping)
    unlock_object(&lock_state)


cdef BaseMapping lock_and_share_entries(BaseMapping target, BaseMapping source):
    """Make target an O(1) copy of source, and return it."""
    cdef LockState lock_state
    lock_objects(&lock_state, <PyObject *>target, <PyObject *>source)
    try:
        share_entries(target, source)
    finally:
        unlock_objects(&lock_state)
    return target
