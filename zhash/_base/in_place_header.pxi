# Writes many entries whose values are unboxed numbers, without the per-entry checks of put_entry().

from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint64_t

from zhash._core.compiler cimport likely, unlikely
from zhash._core.key cimport (
    HOLE, INT, INT_KEY, Key, Zval, add_numbers, is_number_zval, make_int_zval, unbox_zval,
)
from zhash._core.layout cimport (
    Table, get_entry_key, get_index_at_offset, get_last_offset, get_stored_value, get_value, is_packed,
    write_number_word, write_value,
)
from zhash._core.table cimport insert_batch, may_have_unboxable_entries


cdef enum Operation:
    # These treat a missing key's value as 0.
    ADD_TO_ZERO
    SUBTRACT_FROM_ZERO
    # These store a missing key's first value as it is.
    SUM
    MINIMUM
    MAXIMUM
    FIRST
    LAST


cdef inline bint combine_numbers(Operation operation, Zval current, Zval value, Zval *result) noexcept:
    """Return False if Python must compute the result, as for an object or an overflow."""
    if operation == ADD_TO_ZERO or operation == SUM or operation == SUBTRACT_FROM_ZERO:
        return add_numbers(current, value, operation == SUBTRACT_FROM_ZERO, result)
    if unlikely(current.kind != value.kind or not is_number_zval(value)):
        return False
    result[0] = value if operation == LAST else current
    if operation == MINIMUM or operation == MAXIMUM:
        if value.kind == INT:
            result.word.integer = (
                min(current.word.integer, value.word.integer)
                if operation == MINIMUM
                else max(current.word.integer, value.word.integer)
            )
        elif operation == MINIMUM:
            result.word.real = value.word.real if value.word.real < current.word.real else current.word.real
        else:
            result.word.real = value.word.real if value.word.real > current.word.real else current.word.real
    return True


cdef inline Py_ssize_t increment_values(
    Table table, const int32_t *indices, Py_ssize_t i, Py_ssize_t count
) noexcept:
    cdef Zval value
    while i < count and likely(indices[i] >= 0):
        value = get_value(&table, indices[i])
        if unlikely(value.kind != INT or value.word.integer == INT64_MAX):
            break
        write_number_word(&table, indices[i], make_int_zval(value.word.integer + 1).word)
        i += 1
    return i


cdef inline Py_ssize_t combine_values(
    Table table, const int32_t *indices, Py_ssize_t i, Py_ssize_t count, const Zval *values,
    Operation operation
) noexcept:
    cdef Zval current, result
    while i < count:
        if likely(values[i].kind != HOLE):
            if unlikely(indices[i] < 0):
                break
            current = get_stored_value(&table, indices[i])
            if not combine_numbers(operation, current, unbox_zval(values[i]), &result):
                break
            if likely(result.kind == current.kind):
                write_number_word(&table, indices[i], result.word)
            else:
                write_value(&table, indices[i], result)
        i += 1
    return i


cdef inline bint can_write_in_place(BaseMapping mapping) noexcept:
    """Whether set_value() has no table to unshare and no verified code to invalidate."""
    return mapping.storage is None and mapping.verified_code_count == 0


cdef inline Py_ssize_t combine_in_place(
    BaseMapping mapping, const int32_t *indices, Py_ssize_t i, Py_ssize_t count, const Zval *values,
    Operation operation
) noexcept:
    """From row i on, combine each row's value (1 if values is NULL) with the one at the row's index.

    Return the first row that needs put_entry() instead, or count.
    """
    assert_locked(mapping)
    if not can_write_in_place(mapping):
        return i
    if values != NULL:
        if operation == ADD_TO_ZERO or operation == SUM:  # A constant compiles the tests away.
            return combine_values(mapping.table, indices, i, count, values, SUM)
        if operation == MINIMUM:
            return combine_values(mapping.table, indices, i, count, values, MINIMUM)
        if operation == MAXIMUM:
            return combine_values(mapping.table, indices, i, count, values, MAXIMUM)
        return combine_values(mapping.table, indices, i, count, values, operation)
    if operation != ADD_TO_ZERO:
        return i
    if is_packed(&mapping.table):  # Each branch compiles to a loop with no test of the table layout.
        return increment_values(mapping.table, indices, i, count)
    return increment_values(mapping.table, indices, i, count)


cdef inline bint insert_keys_in_place(
    BaseMapping mapping, Key *keys, size_t count, int32_t *indices, bint stores_positions
) noexcept:
    """Call insert_batch() and return True, unless the mapping needs the per-entry checks of add_entry()."""
    cdef size_t old_count = mapping.table.count, i
    assert_locked(mapping)
    if mapping.storage is not None or mapping.rank_index:
        return False
    insert_batch(&mapping.table, keys, count, indices, stores_positions)
    cdef int64_t max_key = find_max_int_key(mapping.table, mapping.table.count - old_count)
    mapping.next_key = max(mapping.next_key, <uint64_t>max_key + 1)
    for i in range(mapping.table.count - old_count if may_have_unboxable_entries(&mapping.table) else 0):
        unbox_before(mapping, get_index_at_offset(&mapping.table, get_last_offset(&mapping.table) - i))
    return True


cdef inline int64_t find_max_int_key(Table table, size_t count) noexcept:
    """The largest INT_KEY among the last count entries, which must be consecutive. At least -1."""
    cdef int64_t max_key = -1
    cdef size_t i
    cdef Key key
    for i in range(count):
        get_entry_key(&table, get_index_at_offset(&table, get_last_offset(&table) - i), &key)
        max_key = max(max_key, key.first if key.kind == INT_KEY else -1)
    return max_key
