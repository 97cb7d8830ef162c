# BaseMapping, and the inline writes that maintain its fields. Mappings and batch calls must write through
# these functions, never directly through the core. Callers hold the mapping's lock.

from cpython.object cimport PyObject
from libc.stdint cimport uint32_t, uint64_t

from zhash._core.compiler cimport debug_assert, unlikely
from zhash._core.cpython cimport is_exact_int
from zhash._core.key cimport INT_KEY, OBJECT_KEY, UNSIGNED_KEY, Key, Zval
from zhash._core.layout cimport MISSING, get_last_index, get_min_position, omits_values
from zhash._core.runtime cimport holds_lock
from zhash._core.table cimport may_have_unboxable_entries, unbox_earlier_entries
from zhash._core.table_object cimport (
    TableObject, delete_entry, find_object_again, insert_entry_inline, overwrite_value, relocate_entry,
)


cdef class BaseMapping(TableObject):
    cdef uint64_t next_key  # The largest int key ever stored plus 1, or 0.
    cdef object max_big_key  # That largest key, if next_key would overflow. Otherwise None.
    cdef uint32_t verified_code_count  # The count of leading entries known to have value == position.
    cdef uint32_t sweep_countdown  # For unbox_earlier_entries().

cdef void update_next_key(BaseMapping mapping, Key key) noexcept
cdef int store_key(BaseMapping mapping, Key *key, Zval value) except -1  # May run Python code.
cdef int store_item(BaseMapping mapping, object obj, Zval value) except -1
cdef object get_next_free_key(BaseMapping mapping)
cdef int set_next_free_key(BaseMapping mapping, object next_key) except -1
cdef int share_entries(BaseMapping mapping, BaseMapping source) except -1  # Both must be locked.
cdef void clear_entries(BaseMapping mapping) noexcept  # May run Python code.


cdef inline void assert_locked(BaseMapping mapping) noexcept:
    debug_assert(holds_lock(<PyObject *>mapping), "mapping must be locked before it is written")


cdef inline void invalidate_codes_from(BaseMapping mapping, size_t index) noexcept:
    if unlikely(mapping.verified_code_count):
        mapping.verified_code_count = min(
            mapping.verified_code_count, get_min_position(&mapping.table, index)
        )


cdef inline void unbox_before(BaseMapping mapping, size_t index) noexcept:
    if may_have_unboxable_entries(&mapping.table):
        unbox_earlier_entries(&mapping.table, index, &mapping.sweep_countdown)


cdef inline int add_entry(BaseMapping mapping, Key *key, Zval value) except -1:
    """Append key, which the last lookup must have reported as MISSING."""
    assert_locked(mapping)
    insert_entry_inline(mapping, key, value)
    if key.kind == INT_KEY:
        mapping.next_key = max(mapping.next_key, <uint64_t>max(key.first, -1) + 1)
    elif unlikely(key.kind == UNSIGNED_KEY or (key.kind == OBJECT_KEY and is_exact_int(key.object))):
        update_next_key(mapping, key[0])
    unbox_before(mapping, get_last_index(&mapping.table))
    return 0


cdef inline int set_value(BaseMapping mapping, size_t index, Zval value) except -1:
    assert_locked(mapping)
    if unlikely(mapping.storage is not None) and omits_values(&mapping.table):
        return 0  # Adding a key that a set already has must not clone it.
    invalidate_codes_from(mapping, index)
    overwrite_value(mapping, index, value)
    unbox_before(mapping, index)
    return 0


cdef inline int put_entry(BaseMapping mapping, Py_ssize_t index, Key *key, Zval value) except -1:
    """Insert or overwrite. index is the result of the last lookup of key."""
    if index == MISSING:
        return add_entry(mapping, key, value)
    return set_value(mapping, index, value)


cdef inline int store_item_inline(BaseMapping mapping, object obj, Zval value) except -1:
    """May run Python code during the lookup of obj."""
    cdef Key key
    return put_entry(mapping, find_object_again(mapping, obj, &key, True), &key, value)


cdef inline int remove_entry(BaseMapping mapping, size_t index) except -1:
    assert_locked(mapping)
    invalidate_codes_from(mapping, index)
    return delete_entry(mapping, index)


cdef inline Py_ssize_t move_entry(BaseMapping mapping, size_t index, bint last) except -1:
    """Move the entry at index to the end if last, otherwise to the start. Return its new index."""
    assert_locked(mapping)
    mapping.verified_code_count = 0
    return relocate_entry(mapping, index, last)
