"""The slow paths of writes: each unshares the table and ensures its capacity, or raises."""


cdef int raise_too_many_entries() except -1:
    raise OverflowError(f"a table can contain at most {MAX_CAPACITY} entries")


cdef int replace_record_with_object(Zval *value) except -1:
    cdef PyObject *boxed = new_reference(box_zval(value[0]))
    queue_decref(boxed)  # The queue keeps it alive until it is stored.
    value[0] = make_object_zval(boxed)
    return 0


cdef int insert_entry(TableObject table_object, Key *key, Zval value) except -1:
    return insert_entry_inline(table_object, key, value)


cdef int prepare_insert(TableObject table_object, Key *key) except -1:
    cdef Table *table = &table_object.table
    if table.count == MAX_CAPACITY:
        raise_too_many_entries()
    unshare_table(table_object)
    if not can_append_key(table, key) and not prepare_table_for_key(table, key, 0):
        raise MemoryError
    key.hash = hash_for_table(table, key)
    return 0


cdef Py_ssize_t prepare_move(TableObject table_object, size_t index, bint last) except -1:
    cdef Py_ssize_t new_index
    unshare_table(table_object)
    new_index = prepare_table_for_move(&table_object.table, index, last)
    if new_index == MISSING:
        raise MemoryError
    return new_index


cdef int reserve_entries(TableObject table_object, Py_ssize_t count) except -1:
    if count > MAX_CAPACITY:
        raise_too_many_entries()
    if count > table_object.table.capacity:
        unshare_table(table_object)
        if not grow_table(&table_object.table, round_up_capacity(count)):
            raise MemoryError
    return 0


cdef int presize_table(TableObject table_object, Key first, Py_ssize_t count) except -1:
    """As reserve_entries(), but an empty table also gets the layout for its first key, in one allocation."""
    if table_object.table.count or count > MAX_CAPACITY:
        return reserve_entries(table_object, count)
    unshare_table(table_object)
    if not prepare_table_for_key(&table_object.table, &first, round_up_capacity(count)):
        raise MemoryError
    return 0


cdef int reorder_entries(TableObject table_object, const uint32_t *order) except -1:
    """order lists the index of each entry once, in the new order."""
    unshare_table(table_object)
    if not reorder_table(&table_object.table, order):
        raise MemoryError
    return 0


cdef int prepend_value(TableObject table_object, Zval value) except -1:
    """Insert value at key 0 of a table for which is_dense_from_zero() is true, renumbering the rest."""
    box_value_if_record(&value)
    reserve_entries(table_object, table_object.table.count + 1)
    unshare_table(table_object)
    prepend_packed_entry(&table_object.table, value)
    renumber_keys_from_zero(table_object)
    return 0


cdef void renumber_keys_from_zero(TableObject table_object) noexcept:
    """Make 0 the first key of a packed table, in O(1). Any other table is unchanged."""
    if table_object.table.entry_layout == PACKED:
        table_object.table.parameter.first_key = 0
        table_object.table.version += 1
        table_object.table.index_version += 1
