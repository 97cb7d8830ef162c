"""The == operator, with dict's rules."""


cdef bint are_tables_equal(TableObject table_object, TableObject other) except -1:
    """As dict does, iterate over table_object and look up each key in other."""
    cdef LockState lock_state
    cdef TableObject snapshot = lock_and_take_snapshot(table_object)
    cdef Table *table = get_table(snapshot)
    cdef JoinBatch batch
    cdef Join join = start_join(&batch)
    lock_object(&lock_state, <PyObject *>other)
    try:
        if get_table(other).count != table.count:
            return False
        if get_table_identity(other) == get_table_identity(snapshot):
            return True
        while advance_join(&join, table, other):
            if join.match == MISSING:
                return False
            if not are_values_equal(get_value(table, join.index), get_value(get_table(other), join.match)):
                return False
    finally:
        unlock_object(&lock_state)
    return True


cdef void prefetch_dict_entries(const Table *table, object source, Py_ssize_t position) noexcept:
    """Prefetch the lookups of the next BATCH_SIZE keys of source, a dict, and its values."""
    cdef PyObject *keys[BATCH_SIZE]
    cdef PyObject *value
    cdef size_t count = 0, i
    while count < BATCH_SIZE and PyDict_Next(source, &position, &keys[count], &value):
        prefetch_object(keys[count])
        prefetch(value)
        count += 1
    for i in range(count):
        incref(keys[i])
    prefetch_lookups(table, keys, count)


cdef bint is_equal_to_dict(TableObject table_object, object other) except -1:
    cdef Py_ssize_t position = 0, found_index
    cdef size_t count = 0
    cdef PyObject *borrowed_key
    cdef PyObject *borrowed_value
    cdef Key table_key
    cdef LockState lock_state
    lock_objects(&lock_state, <PyObject *>table_object, <PyObject *>other)
    try:
        if get_table(table_object).count != len(<dict>other):
            return False
        while PyDict_Next(other, &position, &borrowed_key, &borrowed_value):
            key, value = <object>borrowed_key, <object>borrowed_value
            if count % BATCH_SIZE == 0 and should_prefetch(get_table(table_object)):
                prefetch_dict_entries(get_table(table_object), other, position)
            count += 1
            found_index = find_object(table_object, key, &table_key)
            if found_index == MISSING:
                return False
            if not are_values_equal(get_value(get_table(table_object), found_index), borrow_zval(value)):
                return False
    finally:
        unlock_objects(&lock_state)
    return True
