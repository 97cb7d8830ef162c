"""Indexing of a view by position, or by a list or array of positions."""


cdef Py_ssize_t resolve_position(TableObject table_object, Py_ssize_t position) except -1:
    """Return the entry's index. A negative position counts from the end. The caller holds the lock."""
    cdef Py_ssize_t count = get_table(table_object).count
    if not -count <= position < count:
        raise IndexError(f"position {position} is out of range for {count} entries")
    return get_index_at_position(table_object, position + count if position < 0 else position)


cdef bint is_position_column(object subscript) except -1:
    if type(subscript) is int or isinstance(subscript, (tuple, str, bytes, set, frozenset, dict)):
        return False
    return not is_scalar(subscript)


cdef inline Py_ssize_t convert_to_position(Zval value) except? -1:
    if value.kind == INT:
        return value.word.integer
    position = box_zval(value)
    if type(position) is bool or not PyIndex_Check(position):  # In NumPy, bools are a mask.
        raise TypeError(f"positions must be integers, not {type(position).__name__}")
    return PyNumber_AsSsize_t(position, IndexError)


cdef object collect_elements(TableObject table_object, ViewKind view_kind, Column column):
    cdef ResultBuilder results = new_result_builder(column.length, column.is_array)
    cdef uint64_t version = table_object.table.version
    cdef Py_ssize_t size = get_table(table_object).count, count, i, position, index
    # Positions often repeat, so each unboxed key is boxed only once.
    cdef list boxed_keys = [None] * size if view_kind == KEYS and column.length >= size else None
    cdef Zval batch[ROW_BATCH_SIZE]
    while count := read_values(column, count_ready_rows(column), batch):
        PyErr_CheckSignals()
        for i in range(count):
            position = convert_to_position(batch[i])
            if view_kind == VALUES:
                check_version(table_object, version)
                index = resolve_position(table_object, position)
                append_result(results, get_value(get_table(table_object), index))
                continue
            element = boxed_keys[position] if boxed_keys is not None and 0 <= position < size else None
            if element is None:
                check_version(table_object, version)
                index = resolve_position(table_object, position)
                element = box_element(get_table(table_object), index, view_kind)
                if boxed_keys is not None and position >= 0:
                    boxed_keys[position] = element
            append_result(results, borrow_zval(element))
        skip_rows(column, count)
    return finish_result(results, "int64")


cdef object get_elements_at_positions(TableObject table_object, ViewKind view_kind, object positions):
    cdef Column column = open_column(positions, VALUE_COLUMN, "positions")
    cdef LockState lock_state
    lock_object(&lock_state, <PyObject *>table_object)
    try:
        return collect_elements(table_object, view_kind, column)
    finally:
        unlock_object(&lock_state)
