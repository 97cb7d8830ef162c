"""The factorize call. A key's code is both its value and its position."""

import reprlib


cdef int check_codes(BaseMapping mapping) except -1:
    """Raise ValueError unless each value equals its position. Skips the entries verified earlier."""
    cdef Zval value
    cdef Py_ssize_t index
    while not has_verified_codes(mapping):
        index = get_index_at_position(mapping, mapping.verified_code_count)
        value = unbox_zval(get_value(get_table(mapping), index))
        if value.kind != INT or value.word.integer != <int64_t>mapping.verified_code_count:
            raise ValueError(
                "factorize requires values that equal their positions and have type int; "
                f"the value at position {mapping.verified_code_count} is {reprlib.repr(box_zval(value))}"
            )
        mapping.verified_code_count += 1
    return 0


cdef inline bint has_verified_codes(BaseMapping mapping) noexcept:
    return mapping.verified_code_count == get_table(mapping).count


cdef inline Py_ssize_t copy_codes(
    ColumnLookup lookup, Output *output, Py_ssize_t i, Py_ssize_t count
) noexcept:
    """From row i on, copy codes to output, up to the first row that was not found. Return how many."""
    cdef Table *table = lookup.table
    cdef Zval no_default
    no_default.word.integer, no_default.kind = 0, HOLE
    count = min(count - i, output.capacity - output.count)
    if is_packed(table):  # Each branch compiles to a loop with no test of the table layout.
        count = write_values(output[0], INTS, table[0], &lookup.indices[i], count, no_default)
    else:
        count = write_values(output[0], INTS, table[0], &lookup.indices[i], count, no_default)
    output.count += count
    return count


cdef int encode_row_batch(
    BaseMapping mapping, ColumnLookup lookup, Py_ssize_t count, ResultBuilder builder
) except -1:
    cdef Output *output = &builder.output
    cdef Py_ssize_t i = 0, index
    cdef Zval code
    if has_verified_codes(mapping) and insert_missing_rows(mapping, lookup, count, True):
        mapping.verified_code_count = get_table(mapping).count
    while i < count:
        if has_valid_index(lookup, i) and output.item_type == INTS and has_verified_codes(mapping):
            i += copy_codes(lookup, output, i, count)
            if i == count:
                break
        index = find_row_for_write(lookup, mapping, i)
        if not likely(has_verified_codes(mapping)):  # A callback changed the table.
            check_codes(mapping)
        if index != MISSING:
            code = get_value(get_table(mapping), index)
        else:
            code = make_int_zval(get_table(mapping).count)
            add_entry(mapping, &lookup.keys[i], code)
            mapping.verified_code_count += 1
        append_result(builder, code)
        i += 1
    return 0


cdef object encode_column(BaseMapping mapping, Column column):
    cdef ResultBuilder builder = new_result_builder(column.length, column.is_array)
    cdef ColumnLookup lookup = create_lookup(mapping, column, True)
    cdef Py_ssize_t count
    check_codes(mapping)
    while count := count_ready_rows(column):
        find_row_batch(lookup, count)
        encode_row_batch(mapping, lookup, count, builder)
        skip_rows(column, count)
    return finish_result(builder, "int64")


cdef object factorize(BaseMapping mapping, object keys):
    return encode_column(mapping, open_keys(keys))
