"""Iterators and views. As PHP's foreach does, they iterate over a snapshot, but they yield live children."""

from collections import abc


cdef enum ViewKind:
    KEYS
    VALUES
    ITEMS


@cython.final
@cython.internal
cdef class ArrayIterator:
    cdef Handle handle
    cdef Node snapshot  # None once exhausted, so that the next write to the array does not clone it.
    cdef size_t offset
    cdef Py_ssize_t step
    cdef ViewKind kind
    # These two are copied from handle when the snapshot is taken, and whenever keys_by_array_id is built.
    cdef uint64_t key_shift
    cdef uint64_t renumber_count
    cdef TableObject keys_by_array_id  # None until the array is renumbered.

    def __cinit__(self):
        merge_refcount(<PyObject *>self)

    def __iter__(self):
        return self

    def __next__(self):
        cdef LockState lock_state
        cdef Py_ssize_t index = MISSING
        key = value = None
        acquire_global_lock(&lock_state)
        try:
            if self.snapshot is not None:
                index = find_next_index(get_table(self.snapshot), &self.offset, self.step)
            if index == MISSING:
                retain_until_unlock(self.snapshot)
                self.snapshot = None
                raise StopIteration
            if self.kind != VALUES:
                key = box_entry_key(get_table(self.snapshot), index)
            if self.kind != KEYS:
                value = get_iterator_value(self, index)
        finally:
            unlock_object(&lock_state)
        return key if self.kind == KEYS else value if self.kind == VALUES else (key, value)


cdef int map_array_ids_to_keys(ArrayIterator iterator) except -1:
    cdef TableObject keys_by_array_id = new_side_table()
    cdef Table *table = get_table(iterator.handle.node)
    cdef size_t offset = 0, index
    cdef Key key, array_id
    while advance_to_entry(table, &offset, &index):
        get_entry_key(table, index, &key)
        make_int_key(get_element_array_id(iterator.handle.node, index), &array_id)
        if key.kind == INT_KEY and search_table(get_table(keys_by_array_id), &array_id) == MISSING:
            insert_entry(keys_by_array_id, &array_id, make_int_zval(key.first))
    retain_until_unlock(iterator.keys_by_array_id)
    iterator.keys_by_array_id = keys_by_array_id
    iterator.key_shift, iterator.renumber_count = iterator.handle.key_shift, iterator.handle.renumber_count
    return 0


cdef Py_ssize_t find_current_index(ArrayIterator iterator, size_t index) except -2:
    """Return the current index of the nested array that the snapshot has at index, or MISSING."""
    cdef uint64_t array_id = get_element_array_id(iterator.snapshot, index)
    cdef Table *table = get_table(iterator.handle.node)
    cdef Py_ssize_t found_index
    cdef int64_t int_key
    cdef Key key
    get_entry_key(get_table(iterator.snapshot), index, &key)
    if key.kind == INT_KEY:
        int_key = key.first
        if iterator.renumber_count != iterator.handle.renumber_count:
            map_array_ids_to_keys(iterator)
        if iterator.keys_by_array_id is not None:
            make_int_key(array_id, &key)
            found_index = search_table(get_table(iterator.keys_by_array_id), &key)
            if found_index == MISSING:
                return MISSING
            int_key = get_value(get_table(iterator.keys_by_array_id), found_index).word.integer
        make_int_key(<int64_t>(<uint64_t>int_key + iterator.key_shift - iterator.handle.key_shift), &key)
    found_index = search_table(table, &key)
    if found_index == MISSING or get_element_array_id(iterator.handle.node, found_index) != array_id:
        return MISSING
    return found_index


cdef inline object get_iterator_value(ArrayIterator iterator, size_t index):
    cdef Zval value = get_value(get_table(iterator.snapshot), index)
    cdef Py_ssize_t found_index
    if not is_node(dereference_zval(value)):
        return box_zval(dereference_zval(value))
    found_index = find_current_index(iterator, index)
    if found_index != MISSING:
        return get_element(iterator.handle, found_index)
    if is_shared_reference(iterator.snapshot, index):
        return get_reference_value(get_reference(value))
    return new_handle(<Node>dereference_zval(value).word.object)


cdef object create_iterator(Handle handle, ViewKind kind, bint reverse):
    cdef ArrayIterator iterator = ArrayIterator.__new__(ArrayIterator)
    cdef LockState lock_state
    iterator.handle, iterator.kind, iterator.step = handle, kind, -1 if reverse else 1
    acquire_global_lock(&lock_state)
    try:
        iterator.snapshot = snapshot_array(handle)
        iterator.key_shift, iterator.renumber_count = handle.key_shift, handle.renumber_count
        iterator.offset = get_last_offset(get_table(iterator.snapshot)) if reverse else 0
    finally:
        unlock_object(&lock_state)
    return iterator


@cython.binding(True)
class SnapshotViewMixin:
    __slots__ = ()

    def __iter__(self):
        return create_iterator(self._mapping, self._kind, False)

    def __reversed__(self):
        return create_iterator(self._mapping, self._kind, True)


class KeysView(SnapshotViewMixin, abc.KeysView):
    __slots__ = ()
    _kind = KEYS


class ValuesView(SnapshotViewMixin, abc.ValuesView):
    __slots__ = ()
    _kind = VALUES


class ItemsView(SnapshotViewMixin, abc.ItemsView):
    __slots__ = ()
    _kind = ITEMS
