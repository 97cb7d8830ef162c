"""The batch calls that write. Each looks up a row batch, then applies its rows in order."""

from collections.abc import Mapping


cdef bint is_mapping(object source) except -1:
    return type(source) is not list and isinstance(source, Mapping)


cdef Column open_value_column(Column keys, object source, str name):
    if is_mapping(source):
        raise TypeError(f"{name} must not be a mapping, which iterates over its keys; pass {name}.values()")
    cdef Column value_column = open_column(source, VALUE_COLUMN, name)
    if keys.length != value_column.length and min(keys.length, value_column.length) >= 0:
        raise ValueError(f"keys and {name} differ in length: {keys.length} and {value_column.length}")
    return value_column


cdef Py_ssize_t read_value_batch(Column keys, Column value_column, Zval *values) except -1:
    """Read the values for the next row batch of keys, and return how many: 0 at the end."""
    cdef Py_ssize_t count = count_ready_rows(keys), value_count = count_ready_rows(value_column)
    if (count == 0) != (value_count == 0):
        shorter_name = "keys" if count == 0 else "the values or amounts"
        raise ValueError(f"the arguments differ in length: {shorter_name} ended after {keys.position} rows")
    count = read_values(value_column, min(count, value_count), values)
    skip_rows(value_column, count)
    return count


cdef int set_many(BaseMapping mapping, object keys, object values) except -1:
    cdef Column column = open_keys(keys)
    cdef Column value_column = open_value_column(column, values, "values")
    cdef ColumnLookup lookup = create_lookup(mapping, column, True)
    cdef Zval zvals[ROW_BATCH_SIZE]
    cdef Py_ssize_t count, i
    while count := read_value_batch(column, value_column, zvals):
        find_row_batch(lookup, count)
        insert_missing_rows(mapping, lookup, count, False)
        for i in range(count):
            put_entry(mapping, find_row_for_write(lookup, mapping, i), &lookup.keys[i], zvals[i])
        skip_rows(column, count)
    return 0


cdef int fill_many(BaseMapping mapping, object keys, Zval value) except -1:
    """Like set_many(), with the same value for every key."""
    cdef Column column = open_keys(keys)
    cdef ColumnLookup lookup = create_lookup(mapping, column, True)
    cdef Py_ssize_t count, i
    while count := count_ready_rows(column):
        find_row_batch(lookup, count)
        insert_missing_rows(mapping, lookup, count, False)
        for i in range(count):
            put_entry(mapping, find_row_for_write(lookup, mapping, i), &lookup.keys[i], value)
        skip_rows(column, count)
    return 0


cdef int insert_row_batch(BaseMapping mapping, ColumnLookup lookup, Py_ssize_t count, char *flags) except -1:
    """Set flags[i] to whether row i was new."""
    cdef Table *table = get_table(mapping)
    cdef size_t old_count = table.count
    cdef Py_ssize_t i, index
    cdef bint is_new
    insert_missing_rows(mapping, lookup, count, False)
    # Those keys are the last entries, in the order of their first rows.
    cdef size_t end_offset = get_last_offset(table) + 1, new_offset = end_offset - (table.count - old_count)
    for i in range(count):
        index = find_row_for_write(lookup, mapping, i)
        is_new = True
        if likely(index != MISSING):
            is_new = (get_offset(table, index) == new_offset) & (new_offset != end_offset)
            new_offset += is_new
        else:
            add_entry(mapping, &lookup.keys[i], make_int_zval(0))
        flags[i] = is_new
    return 0


cdef object insert_many(BaseMapping mapping, object keys):
    """Insert the missing keys, and return whether each row was one."""
    cdef Column column = open_keys(keys)
    cdef ResultBuilder builder = new_result_builder(column.length, column.is_array)
    cdef ColumnLookup lookup = create_lookup(mapping, column, True)
    cdef char flags[ROW_BATCH_SIZE]
    cdef Py_ssize_t count, i
    while count := count_ready_rows(column):
        find_row_batch(lookup, count)
        insert_row_batch(mapping, lookup, count, flags)
        for i in range(count):
            append_result(builder, make_object_zval(constants[FALSE_CODE + flags[i]]))
        skip_rows(column, count)
    return finish_result(builder, "bool")


cdef Py_ssize_t delete_many(BaseMapping mapping, object keys) except -1:
    cdef Column column = open_keys(keys)
    cdef ColumnLookup lookup = create_lookup(mapping, column, False)
    cdef Py_ssize_t count, i, index, removed_count = 0
    while count := count_ready_rows(column):
        find_row_batch(lookup, count)
        for i in range(count):
            index = find_row_for_read(lookup, mapping, i)
            if index != MISSING:
                remove_entry(mapping, index)
                removed_count += 1
        skip_rows(column, count)
    return removed_count
