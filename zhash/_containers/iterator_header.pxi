from cpython.object cimport PyObject
from cpython.ref cimport Py_XDECREF

from zhash._core.compiler cimport likely
from zhash._core.cpython cimport (
    decref, get_refcount, get_tuple_items, incref, is_gc_type, new_tuple, reset_tuple_hash, steal_reference,
)
from zhash._core.key cimport box_zval, new_value_reference
from zhash._core.layout cimport Table, box_entry_key, get_value, new_entry_key_reference
from zhash._core.runtime cimport FREE_THREADED
from zhash._core.table_object cimport TableObject


cdef extern from "Python.h":
    bint PyObject_GC_IsTracked(PyObject *obj)
    void PyObject_GC_Track(PyObject *obj)

cdef enum ViewKind:
    KEYS
    VALUES
    ITEMS

cdef object create_iterator(TableObject table_object, ViewKind view_kind, bint is_reversed)
cdef bint is_unstarted_item_iterator(object iterator, TableObject table_object) noexcept


cdef inline PyObject *new_key_or_value_reference(
    const Table *table, size_t index, ViewKind view_kind
) noexcept:
    """Return a new reference, or NULL with MemoryError set. view_kind is KEYS or VALUES."""
    if view_kind == KEYS:
        return new_entry_key_reference(table, index)
    return new_value_reference(get_value(table, index))


cdef inline PyObject *new_item_reference(const Table *table, size_t index, PyObject *pair) noexcept:
    """Return a new reference to the (key, value) tuple at index, or NULL with MemoryError set.

    pair is None or an earlier result, which is reused if the iterator has the only reference to it.
    May run Python code.
    """
    cdef PyObject *key = new_entry_key_reference(table, index)
    cdef PyObject *value = new_value_reference(get_value(table, index)) if key else NULL
    cdef PyObject **fields
    cdef PyObject *old_key
    cdef PyObject *old_value
    if not FREE_THREADED and likely(value and pair != <PyObject *>None and get_refcount(pair) == 1):
        fields = get_tuple_items(<object>pair)
        old_key, old_value = fields[0], fields[1]
        fields[0], fields[1] = key, value
        reset_tuple_hash(pair)
        incref(pair)
        # The garbage collector untracks a tuple that contains no tracked objects.
        if (is_gc_type(key.ob_type) or is_gc_type(value.ob_type)) and not PyObject_GC_IsTracked(pair):
            PyObject_GC_Track(pair)
        decref(old_key)
        decref(old_value)
        return pair
    pair = new_tuple(2) if value else NULL
    if not pair:
        Py_XDECREF(key)
        Py_XDECREF(value)
        return NULL
    get_tuple_items(<object>pair)[0], get_tuple_items(<object>pair)[1] = key, value
    return pair


cdef inline object box_element(const Table *table, size_t index, ViewKind view_kind):
    """Return the key, value or item at index. Allocating an item may run Python code, after the read."""
    if view_kind == ITEMS:
        return box_entry_key(table, index), box_zval(get_value(table, index))
    return steal_reference(new_key_or_value_reference(table, index, view_kind))
