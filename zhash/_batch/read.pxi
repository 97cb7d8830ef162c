"""The read-only batch calls: get_many and contains_many.

A long column of unboxed rows is looked up in a snapshot of the table. No other thread can change a snapshot,
so most of that work is done without the GIL.
"""

from zhash._batch.scalars import convert_numpy_scalar


cdef enum:
    # Reacquiring the GIL from a busy thread takes 5 ms, so it is released only for this many rows.
    MIN_NOGIL_ROWS = 1 << 14
    MAX_NOGIL_ROWS = 1 << 20  # Signals are checked after at most this many rows.
    ROWS_PER_COPIED_KEY = 128  # With this many rows per key, an unboxed copy of a small table saves time.

cdef struct Query:
    bint is_membership_test
    Zval default  # Its kind is HOLE if a missing key needs Python code.


cdef inline Py_ssize_t write_membership(char *flags, const int32_t *indices, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        if indices[i] == NEEDS_SLOW_PATH:
            return i
        flags[i] = indices[i] != MISSING
    return count


cdef Py_ssize_t collect_numeric_results(
    Output *output, const Table *table, const int32_t *indices, Py_ssize_t count, const Query *query
) noexcept nogil:
    """Write results to a numeric output, up to the first row that needs Python code. Return how many."""
    count = min(count, output.capacity - output.count)
    if not is_numeric_output(output):
        return 0
    if query.is_membership_test:
        count = write_membership(output.data + output.count, indices, count)
    elif output.item_type == INTS and not is_packed(table):  # Each branch compiles to a specialised loop.
        count = write_values(output[0], INTS, table[0], indices, count, query.default)
    elif output.item_type == INTS:
        count = write_values(output[0], INTS, table[0], indices, count, query.default)
    else:
        count = write_values(output[0], output.item_type, table[0], indices, count, query.default)
    output.count += count
    return count


cdef bint read_rows_nogil(ColumnLookup lookup, Column column, Output *output, const Query *query) except -1:
    """Process rows of the current chunk without the GIL. Return False if a row needed the GIL."""
    cdef const Rows *rows = &column.chunk.rows
    cdef Py_ssize_t remaining = min(
        column.end - column.row, output.capacity - output.count, <Py_ssize_t>MAX_NOGIL_ROWS
    )
    cdef Py_ssize_t count = 0, done_count = 0
    if remaining < MIN_NOGIL_ROWS:
        return True
    with nogil:
        while remaining and done_count == count:
            count = min(remaining, <Py_ssize_t>ROW_BATCH_SIZE)
            find_rows(lookup, rows, column.row, count)
            done_count = collect_numeric_results(output, lookup.table, lookup.indices, count, query)
            skip_rows(column, done_count)
            remaining -= done_count
    return done_count == count


cdef inline bint should_release_gil(Column column) noexcept:
    cdef Py_ssize_t row_count = max(column.length, column.end - column.row)
    return not has_object_rows(&column.chunk.rows) and row_count >= MIN_NOGIL_ROWS


cdef TableObject take_read_snapshot(TableObject table_object, Column column):
    cdef TableObject snapshot = take_snapshot(table_object)
    if get_table(snapshot).count <= min(column.length // ROWS_PER_COPIED_KEY, MIN_NOGIL_ROWS):
        return copy_table_unboxed(snapshot)
    return snapshot


cdef int collect_lookup_results(
    TableObject table_object, Column column, ResultBuilder builder, Query query, object on_missing
) except -1:
    cdef TableObject source = table_object  # May be replaced by a snapshot.
    cdef ColumnLookup lookup = create_lookup(source, column, False)
    cdef Py_ssize_t count, done_count, i, index
    # After a row needs the GIL, it is held for an exponentially growing number of rows.
    cdef Py_ssize_t backoff_rows = 0, rows_until_retry = 0
    cdef bint may_snapshot = True
    while count := count_ready_rows(column):
        if may_snapshot and should_release_gil(column):
            source = take_read_snapshot(table_object, column)
            set_lookup_table(lookup, source)
            may_snapshot = False
        find_row_batch(lookup, count)
        done_count = collect_numeric_results(&builder.output, lookup.table, lookup.indices, count, &query)
        for i in range(done_count, count):
            index = find_row_for_read(lookup, source, i)
            if query.is_membership_test:
                append_result(builder, borrow_zval(True if index != MISSING else False))
            elif likely(index != MISSING):
                append_result(builder, get_value(lookup.table, index))
            elif on_missing is None:
                append_result(builder, query.default)
            else:
                if source is not table_object:  # The callback may add keys, which later rows must see.
                    source = table_object
                    set_lookup_table(lookup, source)
                may_snapshot = False
                value = on_missing(resolve_key_object(lookup, source, i))
                append_result(builder, borrow_zval(value))
        skip_rows(column, count)
        rows_until_retry -= count
        if source is table_object or rows_until_retry > 0 or has_object_rows(&column.chunk.rows):
            continue
        if done_count < count:
            if column.position % MAX_NOGIL_ROWS < count:
                with nogil:  # These rows all need the GIL, so release it briefly for other threads.
                    pass
        elif not read_rows_nogil(lookup, column, &builder.output, &query):
            backoff_rows = rows_until_retry = 2 * backoff_rows + ROW_BATCH_SIZE
    return 0


cdef object get_many(TableObject table_object, object keys, object default, object on_missing, object dtype):
    """The result for a missing key is on_missing(key), or default if on_missing is None."""
    cdef Column column = open_keys(keys)
    cdef ResultBuilder builder
    cdef Query query
    if dtype is None:
        builder = new_result_builder(column.length, column.is_array)
    elif is_arrow_type(dtype):
        builder = create_arrow_builder(column.length, dtype)
    else:
        builder = create_typed_builder(column.length, dtype)
    if column.is_array or dtype is not None:
        default = convert_numpy_scalar(default)
    query = Query(False, borrow_zval(default))
    if on_missing is not None:
        query.default.kind = HOLE
    elif builder.output.item_type == UNDETERMINED and not builder.has_object_dtype:
        query.default = unbox_zval(query.default)
    collect_lookup_results(table_object, column, builder, query, on_missing)
    return finish_result(builder, "int64")


cdef object contains_many(TableObject table_object, object keys):
    cdef Column column = open_keys(keys)
    cdef ResultBuilder builder = new_result_builder(column.length, column.is_array)
    collect_lookup_results(table_object, column, builder, Query(True, borrow_zval(None)), None)
    return finish_result(builder, "bool")


cdef list list_column_keys(TableObject table_object, object source):
    """Return the keys that a batch call would make from source."""
    cdef Column column = open_keys(source)
    cdef ColumnLookup lookup = create_lookup(table_object, column, False)
    cdef Py_ssize_t count, i
    cdef list keys = []
    while count := count_ready_rows(column):
        if not lookup.started_empty:
            find_row_batch(lookup, count)  # Allocates the caches that a probe of a temporal key writes.
        for i in range(count):
            keys.append(resolve_key_object(lookup, table_object, i))
        skip_rows(column, count)
    return keys
