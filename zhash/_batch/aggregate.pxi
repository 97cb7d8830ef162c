"""The calls that combine each row's value with its key's: add_many, aggregate and Counter's counting."""

from zhash._batch.scalars import convert_numpy_number, is_null_scalar


cdef dict OPERATIONS = {"sum": SUM, "min": MINIMUM, "max": MAXIMUM, "first": FIRST, "last": LAST}


cdef object combine_objects(Operation operation, object current, object value):
    """For an operation other than FIRST and LAST. min() and max() keep the first of two equal items."""
    if operation == MINIMUM:
        return value if value < current else current
    if operation == MAXIMUM:
        return value if value > current else current
    return current - value if operation == SUBTRACT_FROM_ZERO else current + value


cdef inline bint starts_from_zero(Operation operation) noexcept:
    return operation == ADD_TO_ZERO or operation == SUBTRACT_FROM_ZERO


cdef int combine_row(
    BaseMapping mapping, ColumnLookup lookup, Py_ssize_t i, Zval value, Operation operation
) except -1:
    cdef Py_ssize_t index = find_row_for_write(lookup, mapping, i)
    cdef Zval current = make_int_zval(0) if index == MISSING else get_value(get_table(mapping), index), result
    if operation == LAST or (index == MISSING and not starts_from_zero(operation)):
        return put_entry(mapping, index, &lookup.keys[i], value)
    if operation == FIRST:
        return 0
    if likely(combine_numbers(operation, unbox_zval(current), unbox_zval(value), &result)):
        return put_entry(mapping, index, &lookup.keys[i], result)
    combined = combine_objects(operation, box_zval(current), box_zval(value))  # May change the table.
    return store_item(mapping, resolve_key_object(lookup, mapping, i), borrow_zval(combined))


cdef inline bint are_all_unboxed(const Zval *values, Py_ssize_t count) noexcept:
    """Whether each value is an unboxed number. If so, no later pass has to look for objects or nulls."""
    cdef uint32_t kinds = 0
    cdef Py_ssize_t i
    for i in range(count):
        kinds |= values[i].kind - INT
    return kinds <= FLOAT - INT


cdef inline bint are_all_numbers(const Zval *values, Py_ssize_t count) noexcept:
    cdef Py_ssize_t i
    for i in range(count):
        if values[i].kind != HOLE and not is_number_zval(unbox_zval(values[i])):
            return False
    return True


cdef void store_first_values(
    BaseMapping mapping, ColumnLookup lookup, Py_ssize_t count, Zval *values, size_t new_count
) noexcept:
    """Give each of the last new_count entries the value of its first row, and mark that row as done."""
    cdef Table *table = get_table(mapping)
    cdef size_t end_offset = get_last_offset(table) + 1
    cdef Py_ssize_t i = 0, index
    while new_count and i < count:
        index = lookup.indices[i]
        if index < 0 and values[i].kind != HOLE:  # The table was compacted, and then could not grow.
            index = search_table(table, &lookup.keys[i]) if not is_unresolved(&lookup.keys[i]) else MISSING
        if values[i].kind != HOLE and index >= 0 and get_offset(table, index) == end_offset - new_count:
            write_value(table, index, unbox_zval(values[i]))
            values[i].kind = HOLE
            new_count -= 1
        i += 1


cdef int combine_row_batch(
    BaseMapping mapping, ColumnLookup lookup, Py_ssize_t count, Zval *values, Operation operation,
    bint are_unboxed
) except -1:
    """values is NULL to count the rows. A row whose value is a HOLE is skipped."""
    cdef Table *table = get_table(mapping)
    cdef size_t old_count = table.count
    cdef Py_ssize_t i
    # With only numbers, no Python code can run or raise before the new entries have their values.
    if not may_have_object_values(table) and (are_unboxed or are_all_numbers(values, count)):
        if not are_unboxed and not starts_from_zero(operation):
            for i in range(count):
                lookup.indices[i] = SKIPPED_KEY if values[i].kind == HOLE else lookup.indices[i]
        if insert_missing_rows(mapping, lookup, count, False) and not starts_from_zero(operation):
            store_first_values(mapping, lookup, count, values, table.count - old_count)
    i = 0
    while i < count:
        if lookup.index_version == table.index_version:
            i = combine_in_place(mapping, lookup.indices, i, count, values, operation)
            if i == count:
                break
        if values == NULL or values[i].kind != HOLE:
            combine_row(mapping, lookup, i, values[i] if values else make_int_zval(1), operation)
        i += 1
    return 0


cdef int mark_null_values(Zval *values, Py_ssize_t count) except -1:
    """Turn each null or NaN into a HOLE. May run Python code."""
    cdef PyObject *obj
    cdef Py_ssize_t i
    for i in range(count):
        obj = values[i].word.object
        if values[i].kind != OBJECT or is_exact_int(obj) or is_exact_str(obj) or is_bool(obj):
            continue
        if isnan(get_float_value(obj)) if is_exact_float(obj) else is_null_scalar(<object>obj):
            values[i].kind = HOLE
    return 0


cdef int combine_columns(
    BaseMapping mapping, Column column, Column value_column, object amount, Operation operation
) except -1:
    """Combine each row of value_column with its key's value or, if value_column is None, amount."""
    cdef ColumnLookup lookup = create_lookup(mapping, column, True)
    cdef bint is_counting = value_column is None and is_int_one(amount)
    cdef Zval values[ROW_BATCH_SIZE]
    cdef bint are_unboxed
    cdef Py_ssize_t count, i
    if value_column is None and not is_counting:
        for i in range(ROW_BATCH_SIZE):
            values[i] = unbox_zval(borrow_zval(amount))
    while count := (
        count_ready_rows(column) if value_column is None else read_value_batch(column, value_column, values)
    ):
        are_unboxed = is_counting or are_all_unboxed(values, count)
        if not are_unboxed and not starts_from_zero(operation):
            mark_null_values(values, count)
        find_row_batch(lookup, count)
        combine_row_batch(mapping, lookup, count, NULL if is_counting else &values[0], operation, are_unboxed)
        skip_rows(column, count)
    return 0


cdef int aggregate(BaseMapping mapping, object keys, object values, object how) except -1:
    operation = OPERATIONS.get(how) if isinstance(how, str) else None
    if operation is None:
        raise ValueError(f"how must be one of {', '.join(map(repr, OPERATIONS))}, not {how!r}")
    cdef Column column = open_keys(keys)
    return combine_columns(mapping, column, open_value_column(column, values, "values"), None, operation)


cdef bint is_int_one(object amount) except -1:
    return type(amount) is int and amount == 1


cdef int count_keys(BaseMapping mapping, object keys, Operation operation) except -1:
    """Implements Counter.update() and Counter.subtract()."""
    if not is_mapping(keys):
        return combine_columns(mapping, open_keys(keys), None, 1, operation)
    # Iterating over these types runs no Python code.
    if type(keys).__iter__ is dict.__iter__ or isinstance(keys, TableObject):
        column, value_column = open_collection(keys), open_collection(keys.values())
    else:
        column, value_column = open_keys(iter(keys)), open_column(keys.values(), VALUE_COLUMN, "amounts")
    return combine_columns(mapping, column, value_column, None, operation)


cdef int add_many(BaseMapping mapping, object keys, object amounts) except -1:
    cdef Column column
    if type(amounts) is not int and not is_scalar(amounts):
        column = open_keys(keys)
        value_column = open_value_column(column, amounts, "amounts")
        return combine_columns(mapping, column, value_column, None, ADD_TO_ZERO)
    amount = amounts if type(amounts) is int else convert_numpy_number(amounts)
    if is_int_one(amount):
        return count_keys(mapping, keys, ADD_TO_ZERO)
    if is_mapping(keys):
        raise TypeError("amounts must be 1 if keys is a mapping; pass keys.keys() to add amounts to each key")
    return combine_columns(mapping, open_keys(keys), None, amount, ADD_TO_ZERO)


cdef int count_private_keys(BaseMapping mapping, object keys) except -1:
    """As add_many(), for keys that are not a mapping and have no reference to mapping."""
    cdef Column column = open_keys(keys)
    if column.source_kind == ITERATOR:
        column.source_kind = PRIVATE_ITERATOR
    return combine_columns(mapping, column, None, 1, ADD_TO_ZERO)


cdef int subtract_many(BaseMapping mapping, object keys) except -1:
    return count_keys(mapping, keys, SUBTRACT_FROM_ZERO)
