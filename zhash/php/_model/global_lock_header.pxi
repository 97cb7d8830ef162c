# The one lock on all PHP values. References and live children can connect any two values.
#
# A decref may run a finalizer or suspend the lock (see the core's locks_header.pxi), and Cython emits
# a decref for every temporary. So in the middle of a mutation:
#
# * Cython variables may refer to the model's own objects. Their constructors call merge_refcount(), so
#   only the last decref can block, and retain_until_unlock() delays it. Also, any thread frees such an
#   object immediately, so an unreachable array does not go on sharing its table and References.
# * The user's keys and values are accessed only through raw pointers, and stored by replace_field().

from cpython.object cimport PyObject

from zhash._core.cpython cimport merge_refcount, new_reference
from zhash._core.runtime cimport LockState, lock_object, queue_decref
from zhash._core.table_object cimport TableObject, new_object_without_gc


cdef PyObject *global_lock


cdef inline void acquire_global_lock(LockState *lock_state) noexcept:
    lock_object(lock_state, global_lock)


cdef inline void retain_until_unlock(object obj) noexcept:
    queue_decref(new_reference(obj))


cdef inline void replace_field(PyObject **field, PyObject *owned) noexcept:
    """Steal the reference `owned`, and defer the decref of the old value. Either may be NULL."""
    if field[0]:
        queue_decref(field[0])
    field[0] = owned


cdef inline TableObject new_side_table():
    """Create a table for the model's internal data. Runs no Python code."""
    table = new_object_without_gc(TableObject)
    merge_refcount(<PyObject *>table)
    return <TableObject>table
