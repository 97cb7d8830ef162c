"""The iterator over keys, values or items, in either direction."""


cdef inline const char *get_mutation_message(TableObject table_object) noexcept:
    if omits_values(get_table(table_object)):
        return "Set changed size during iteration"
    return "OrderedZHash changed size or order during iteration"


cdef int check_version(TableObject table_object, uint64_t version) except -1:
    if table_object.table.version != version:
        raise RuntimeError(get_mutation_message(table_object).decode("ascii"))
    return 0


@cython.final
@cython.freelist(8)
cdef class Iterator:
    """Stores the table object and an offset, not a buffer pointer, so it sees overwrites and clones."""

    cdef TableObject table_object  # None once finished.
    cdef tuple pair  # The reusable item tuple. See new_item_reference().
    cdef uint64_t version
    cdef size_t offset
    cdef Py_ssize_t step
    cdef Py_ssize_t remaining_count
    cdef ViewKind view_kind

    def __iter__(self):
        return self

    def __next__(self):
        cdef LockState lock_state
        cdef TableObject table_object = get_table_object(self)
        cdef PyObject *item
        lock_object(&lock_state, <PyObject *>table_object)
        item = advance_iterator(self, table_object)
        unlock_object(&lock_state)
        if not item and not PyErr_Occurred():
            raise StopIteration
        return steal_reference(item)

    def __length_hint__(self):
        cdef TableObject table_object = get_table_object(self)
        is_valid = table_object is not None and table_object.table.version == self.version
        return self.remaining_count if is_valid else 0

    def __reduce__(self):
        cdef TableObject table_object = get_table_object(self)
        cdef Iterator duplicate
        if table_object is None:
            return iter, ([],)
        duplicate = create_iterator(lock_and_take_snapshot(table_object), self.view_kind, self.step < 0)
        duplicate.version, duplicate.offset = self.version, self.offset
        duplicate.remaining_count = self.remaining_count
        return iter, (list(duplicate),)


cdef inline TableObject get_table_object(Iterator iterator):
    cdef LockState lock_state
    lock_object(&lock_state, <PyObject *>iterator)
    table_object = iterator.table_object
    unlock_object(&lock_state)
    return table_object


cdef inline PyObject *advance_iterator(Iterator iterator, TableObject table_object) noexcept:
    """As tp_iternext: NULL at the end, or with an exception set."""
    cdef Py_ssize_t index
    if unlikely(table_object is None or table_object.table.version != iterator.version):
        return finish_iteration(iterator, table_object)
    index = find_next_index(get_table(table_object), &iterator.offset, iterator.step)
    if unlikely(index == MISSING):
        return finish_iteration(iterator, table_object)
    iterator.remaining_count -= 1
    set_hint(get_table(table_object), index)
    if iterator.view_kind != ITEMS:
        return new_key_or_value_reference(get_table(table_object), index, iterator.view_kind)
    cdef PyObject *item = new_item_reference(get_table(table_object), index, <PyObject *>iterator.pair)
    if not FREE_THREADED and unlikely(iterator.pair is None) and item:
        iterator.pair = <tuple>item
    return item


cdef PyObject *advance_iterator_with_gil(Iterator iterator) noexcept:
    """The tp_iternext slot in builds with the GIL. It avoids an incref and a StopIteration object."""
    cdef PyObject *table_object = <PyObject *>iterator.table_object
    return advance_iterator(iterator, <TableObject>table_object)


cdef PyObject *finish_iteration(Iterator iterator, TableObject table_object) noexcept:
    cdef LockState lock_state
    if table_object is not None and table_object.table.version != iterator.version:
        PyErr_SetString(RuntimeError, get_mutation_message(table_object))
    else:
        lock_object(&lock_state, <PyObject *>iterator)
        _old_table_object = iterator.table_object  # Cython decrefs a field before it stores the new value.
        _old_pair = iterator.pair
        iterator.table_object = iterator.pair = None
        unlock_object(&lock_state)
    return NULL


cdef object create_iterator(TableObject table_object, ViewKind view_kind, bint is_reversed):
    cdef Iterator iterator = Iterator.__new__(Iterator)
    cdef LockState lock_state
    iterator.table_object = table_object
    iterator.view_kind = view_kind
    iterator.step = -1 if is_reversed else 1
    lock_object(&lock_state, <PyObject *>table_object)
    iterator.version = table_object.table.version
    iterator.offset = get_last_offset(get_table(table_object)) if is_reversed else 0
    iterator.remaining_count = get_table(table_object).count
    unlock_object(&lock_state)
    return iterator


cdef bint is_unstarted_item_iterator(object iterator, TableObject table_object) noexcept:
    """Whether iterator is an iter(table_object.items()) that has not been advanced."""
    return (
        type(iterator) is Iterator
        and (<Iterator>iterator).table_object is table_object
        and (<Iterator>iterator).view_kind == ITEMS
        and (<Iterator>iterator).step == 1
        and not (<Iterator>iterator).offset
    )


if not FREE_THREADED:
    set_next_slot(Iterator, <void *>advance_iterator_with_gil)
