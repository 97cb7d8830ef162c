"""Compares two Keys of any kinds."""


cdef inline bint float_equals_int(double real, int64_t number) noexcept nogil:
    return real == <double>number and real < 9223372036854775808.0 and <int64_t>real == number


cdef int compare_scalars(Key left, Key right) noexcept nogil:
    load_string_data(&left)
    load_string_data(&right)
    if is_uuid_kind(left.kind) and is_uuid_kind(right.kind):
        return left.first == right.first and left.second == right.second
    if left.kind != right.kind:
        if left.kind == INT_KEY and right.kind == FLOAT_KEY:
            return float_equals_int(get_key_double(&right), left.first)
        if left.kind == FLOAT_KEY and right.kind == INT_KEY:
            return float_equals_int(get_key_double(&left), right.first)
        return NEEDS_SLOW_PATH if is_numeric_kind(left.kind) and is_numeric_kind(right.kind) else 0
    if left.kind == FLOAT_KEY:
        return get_key_double(&left) == get_key_double(&right)
    if left.kind == LONG_STRING_KEY:
        return left.second == right.second and are_long_strings_equal(
            <const char *>left.first, <const char *>right.first, get_arena_size(left.second)
        )
    return left.first == right.first and left.second == right.second


cdef inline bint is_composite_kind(uint32_t kind) noexcept nogil:
    return kind == PAIR_KEY or is_record_kind(kind)


cdef inline int compare_fields(FieldReader left, FieldReader right) noexcept nogil:
    cdef Key left_field, right_field
    cdef int comparison
    while has_next_field(&left) and has_next_field(&right):
        read_next_field(&left, &left_field)
        read_next_field(&right, &right_field)
        load_string_data(&left_field)
        load_string_data(&right_field)
        if not likely(have_same_words(&left_field, &right_field)):
            if (comparison := compare_scalars(left_field, right_field)) != 1:
                return comparison
    return not has_next_field(&left) and not has_next_field(&right)


cdef int compare_records(Key stored, Key key) noexcept nogil:
    """Equal records can have different bytes, as (1, "a") and (1.0, "a") do."""
    cdef FieldScratch stored_scratch, scratch
    cdef FieldReader stored_fields = open_fields(&stored, &stored_scratch)
    cdef FieldReader fields = open_fields(&key, &scratch)
    if is_scalar_record(&stored) != is_scalar_record(&key):
        return False
    return compare_fields(stored_fields, fields)


cdef int compare_keys(Key left, Key right) noexcept nogil:
    if left.object and left.object == right.object:
        return True
    if left.kind != OBJECT_KEY and right.kind != OBJECT_KEY:
        if is_composite_kind(left.kind) and is_composite_kind(right.kind):
            return compare_records(left, right)
        return compare_scalars(left, right)
    if left.kind != right.kind:
        return NEEDS_SLOW_PATH
    if left.second != right.second:
        return False
    return 1 if are_simple_tuples_equal(left.object, right.object) else NEEDS_SLOW_PATH


cdef int compare_entry(const Table *table, size_t index, Key key) noexcept nogil:
    cdef Key stored
    if key.kind == RECORD_OBJECT_KEY and not key.second & IS_SCALAR:
        if matches_tuple_object(table, get_bucket(table, index), key.object):
            return True
    get_entry_key(table, index, &stored)
    return compare_keys(stored, key)
