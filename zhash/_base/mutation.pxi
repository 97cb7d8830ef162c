"""The non-inline writes of a BaseMapping, and next free keys outside the int64 range."""

import operator


cdef extern from "Python.h":
    int try_compare "PyObject_RichCompareBool"(PyObject *left, PyObject *right, int operation)
    int Py_GT

cdef object MAX_UNSIGNED = UINT64_MAX


@cython.trashcan(True)
cdef class BaseMapping(TableObject):
    pass


cdef void set_max_big_key(BaseMapping mapping, object key) noexcept:
    if mapping.max_big_key is not None:
        incref(<PyObject *>mapping.max_big_key)
        queue_decref(<PyObject *>mapping.max_big_key)
    mapping.max_big_key = key


cdef void update_next_key(BaseMapping mapping, Key key) noexcept:
    cdef PyObject *big_key = key.object
    if key.kind == UNSIGNED_KEY:
        if <uint64_t>key.first < UINT64_MAX:
            mapping.next_key = max(mapping.next_key, <uint64_t>key.first + 1)
            return
        big_key = <PyObject *>MAX_UNSIGNED
    if not is_above_int64(big_key):
        return
    if mapping.max_big_key is None or try_compare(big_key, <PyObject *>mapping.max_big_key, Py_GT):
        set_max_big_key(mapping, <object>big_key)


cdef int store_key(BaseMapping mapping, Key *key, Zval value) except -1:
    return put_entry(mapping, find_key_inline(mapping, key), key, value)


cdef int store_item(BaseMapping mapping, object obj, Zval value) except -1:
    return store_item_inline(mapping, obj, value)


cdef object get_next_free_key(BaseMapping mapping):
    return mapping.next_key if mapping.max_big_key is None else mapping.max_big_key + 1


cdef int set_next_free_key(BaseMapping mapping, object next_key) except -1:
    """mapping must be empty."""
    if next_key > MAX_UNSIGNED:
        mapping.max_big_key = operator.index(next_key) - 1
    else:
        mapping.next_key = next_key
    return 0


cdef int share_entries(BaseMapping mapping, BaseMapping source) except -1:
    share_table(mapping, source)
    mapping.next_key, mapping.verified_code_count = source.next_key, source.verified_code_count
    if mapping.max_big_key is not source.max_big_key:
        set_max_big_key(mapping, source.max_big_key)
    return 0


cdef void clear_entries(BaseMapping mapping) noexcept:
    set_max_big_key(mapping, None)
    mapping.next_key = mapping.verified_code_count = mapping.sweep_countdown = 0
    clear_table(mapping)
