# Inserts entries into a large table in batches, so that their cache misses overlap. An insert may be pending
# until flush_inserts(), so the source of the entries must not be able to read the table.

from cpython.object cimport PyObject

from zhash._core.cpython cimport incref
from zhash._core.key cimport OBJECT_KEY, Key, Zval, incref_zval, make_key, try_make_builtin_key
from zhash._core.layout cimport omits_values
from zhash._core.runtime cimport LockState, run_deferred_decrefs, unlock_object, unlock_objects
from zhash._core.table cimport BATCH_SIZE, should_prefetch


cdef struct InsertBuffer:
    size_t count  # The number of pending entries, which own references to their objects. Initialise to 0.
    Key keys[BATCH_SIZE]
    Zval values[BATCH_SIZE]

cdef int flush_inserts(BaseMapping mapping, InsertBuffer *buffer) except -1  # Call last, even on error.


cdef inline int buffer_key_insert(BaseMapping mapping, InsertBuffer *buffer, Key *key, Zval value) except -1:
    """May run Python code. Any non-object memory that key or value points to must outlive the flush."""
    if not should_prefetch(&mapping.table) or key.kind == OBJECT_KEY:
        if buffer.count:
            flush_inserts(mapping, buffer)
        store_key(mapping, key, value)
        run_deferred_decrefs()
        return 0
    if key.object:
        incref(key.object)
    incref_zval(value)
    buffer.keys[buffer.count], buffer.values[buffer.count] = key[0], value
    buffer.count += 1
    return flush_inserts(mapping, buffer) if buffer.count == BATCH_SIZE else 0


cdef inline int buffer_object_insert(
    BaseMapping mapping, InsertBuffer *buffer, object obj, Zval value
) except -1:
    cdef Key key
    if not buffer.count and not should_prefetch(&mapping.table):
        store_item(mapping, obj, value)
        run_deferred_decrefs()
        return 0
    if not try_make_builtin_key(<PyObject *>obj, &key):
        if buffer.count:
            flush_inserts(mapping, buffer)  # obj.__hash__ may read the table.
        make_key(obj, &key, omits_values(&mapping.table))
    return buffer_key_insert(mapping, buffer, &key, value)


cdef inline int flush_inserts_and_unlock(
    BaseMapping mapping, InsertBuffer *insert_buffer, LockState *lock_state, bint has_two_locks
) except -1:
    try:
        return flush_inserts(mapping, insert_buffer) if insert_buffer.count else 0
    finally:
        if has_two_locks:
            unlock_objects(lock_state)
        else:
            unlock_object(lock_state)
