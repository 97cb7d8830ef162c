"""Makes the Keys of rows that are tuples. It reads a block of rows by column, and then encodes each row."""


cdef enum:
    MAX_BLOCK_FIELDS = 512  # So many Keys stay in the L1 cache. A row with more fields is boxed instead.
    MAX_BLOCK_ROWS = 64
    MAX_FIELD_OVERHEAD = 17  # The most bytes that a field takes, besides the data of a long string.


cdef inline void make_field_keys(
    const TupleField *field, Py_ssize_t start, Py_ssize_t count, Key *keys, Scratch *scratch
) noexcept nogil:
    cdef const Rows *rows = field.rows
    cdef Py_ssize_t i
    start += field.first
    make_row_keys(rows, start, count, keys, scratch)
    if rows.code_table != NULL or rows.logical_type == OBJECTS:
        for i in range(count):
            if rows.code_table != NULL or (is_record_kind(keys[i].kind) and keys[i].kind != UUID_KEY):
                mark_key_unresolved(&keys[i])
            elif keys[i].kind == PAIR_KEY:
                mark_key_unresolved(&keys[i])
            load_string_data(&keys[i])
    if has_nulls(rows) or rows.logical_type == CODES:
        for i in range(count):
            if is_null(rows, start + i) or (
                rows.logical_type == CODES and load_row_word(rows, start + i).integer == -1
            ):
                keys[i] = field.null_key


cdef inline Py_ssize_t encode_row(
    const Key *fields, Py_ssize_t stride, Py_ssize_t field_count, Key *key, Scratch scratch
) noexcept nogil:
    """Make key a LONG_RECORD_KEY of any size, and return the bytes of scratch that it uses.

    key.hash becomes the row's hash in a table for which has_field_hashes() is true.
    """
    cdef char *start = scratch.data + FIELD_PADDING + scratch.used
    cdef char *output = start
    cdef const char *limit = scratch.data + scratch.size - FIELD_PADDING - MAX_FIELD_OVERHEAD
    cdef uint64_t state = start_tuple_hash()
    cdef Py_ssize_t i
    cdef Key field
    for i in range(field_count):
        field = fields[i * stride]
        if field.kind == INT_KEY and likely(output < limit):  # Each branch compiles to code for its kind.
            output = write_field(output, &field)
            state = add_to_tuple_hash(state, hash_field(&field, OWN_RECORD_HASHES, 0))
        elif field.kind == SHORT_STRING_KEY and likely(output < limit):
            output = write_field(output, &field)
            state = add_to_tuple_hash(state, hash_field(&field, OWN_RECORD_HASHES, 0))
        elif not is_unresolved(&field) and get_long_string_size(&field) < limit - output:
            output = write_field(output, &field)
            state = add_to_tuple_hash(state, compute_own_field_hash(field, OWN_RECORD_HASHES, 0))
        else:
            mark_key_unresolved(key)
            return 0
    state = finish_tuple_hash(state, field_count)
    key[0] = Key(NULL, <int64_t>start, (output - start) << 2, state, LONG_RECORD_KEY)
    return (output - start + 3) & ~3


cdef inline void compact_key(Key *key) noexcept nogil:
    """It runs after a whole block is encoded, because reading bytes that were just stored would stall."""
    cdef uint32_t hash = key.hash
    if likely(not is_unresolved(key)):
        make_encoded_key(<const char *>key.first, get_arena_size(key.second), False, key)
        key.hash = hash


cdef inline Py_ssize_t get_long_string_size(const Key *field) noexcept nogil:
    return get_arena_size(field.second) if field.kind == LONG_STRING_KEY else 0


cdef void make_tuple_keys(
    const Rows *rows, Py_ssize_t start, Py_ssize_t count, Key *keys, Scratch *scratch
) noexcept nogil:
    cdef Key fields[MAX_BLOCK_FIELDS]
    cdef Py_ssize_t field_count = rows.field_count, done_count = 0, block_size, i
    cdef Py_ssize_t stride = min(MAX_BLOCK_FIELDS // field_count, <Py_ssize_t>MAX_BLOCK_ROWS)
    if not stride:
        for i in range(count):
            mark_key_unresolved(&keys[i])
    while stride and done_count < count:
        block_size = min(stride, count - done_count)
        for i in range(field_count):
            make_field_keys(&rows.fields[i], start + done_count, block_size, &fields[i * stride], scratch)
        for i in range(block_size):
            scratch.used += encode_row(&fields[i], stride, field_count, &keys[done_count + i], scratch[0])
        for i in range(block_size):
            compact_key(&keys[done_count + i])
        done_count += block_size
