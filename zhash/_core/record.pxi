"""Writes, validates and reads the values in an arena."""


cdef size_t compute_record_size(Key item) noexcept:
    cdef uint64_t words[2]
    cdef FieldScratch scratch
    cdef FieldReader reader
    if is_string_kind(item.kind):
        return RECORD_HEADER_SIZE + get_key_string(&item, words).size
    if is_numeric_kind(item.kind):
        return RECORD_HEADER_SIZE + (0 if item.kind == CONSTANT_KEY else 8)
    if item.kind == RECORD_OBJECT_KEY:
        return RECORD_HEADER_SIZE + get_arena_size(item.second)
    reader = open_fields(&item, &scratch)
    return RECORD_HEADER_SIZE + (reader.end - reader.cursor)


cdef void write_record(char *output, Key item) noexcept:
    cdef char *body = output + RECORD_HEADER_SIZE
    cdef uint64_t scratch[2]
    cdef StringView view
    cdef uint64_t number, record_type
    if is_string_kind(item.kind):
        view = get_key_string(&item, scratch)
        number, record_type = view.size, view.string_kind
        memcpy(body, view.data, view.size)
    elif item.kind == CONSTANT_KEY:
        number, record_type = item.first, CONSTANT_RECORD
    elif item.kind == UNSIGNED_KEY:
        number, record_type = 8, UNSIGNED_RECORD
        store_word(body, item.first)
    else:
        number = write_fields(body, item) - body
        record_type = UUID_RECORD if is_scalar_record(&item) else TUPLE_RECORD
    store_word(output, (number << RECORD_SHIFT) | record_type)
    store_word(output + get_record_size(output), 0)  # So that a file reveals no uninitialised memory.


cdef bint is_valid_record(const char *record, bint *has_uuid) noexcept:
    cdef uint64_t record_type = load_word(record) & RECORD_TYPE_MASK
    cdef uint64_t number = load_word(record) >> RECORD_SHIFT
    if record_type == CONSTANT_RECORD:
        return number < CONSTANT_COUNT
    if record_type == UNSIGNED_RECORD:
        return number == 8 and load_word(record + RECORD_HEADER_SIZE) >> 63  # An entry holds a smaller int.
    if record_type == TUPLE_RECORD or record_type == UUID_RECORD:
        return are_valid_fields(record + RECORD_HEADER_SIZE, number, record_type == UUID_RECORD, has_uuid)
    return is_valid_string(StringView(record + RECORD_HEADER_SIZE, number, record_type))


cdef inline void read_record(const char *record, Key *item) noexcept:
    cdef uint64_t record_type = load_word(record) & RECORD_TYPE_MASK
    cdef uint64_t number = load_word(record) >> RECORD_SHIFT
    cdef const char *body = record + RECORD_HEADER_SIZE
    if record_type == CONSTANT_RECORD:
        make_constant_key(number, item)
    elif record_type == UNSIGNED_RECORD:
        make_unsigned_key(load_word(body), item)
    elif record_type == TUPLE_RECORD or record_type == UUID_RECORD:
        item[0] = Key(NULL, <int64_t>body, (number << 2) | (record_type == UUID_RECORD), 0, LONG_RECORD_KEY)
    else:
        make_padded_string_key(body, number, record_type, item)


cdef Key make_key_from_record(const char *record) noexcept:
    """The result is for writing or boxing, not for a lookup: a short tuple is a LONG_RECORD_KEY too."""
    cdef Key item
    read_record(record, &item)
    return item


cdef PyObject *new_record_reference(const char *record) noexcept:
    """Return a new reference to the value of a valid record, or NULL with MemoryError set."""
    cdef Key item
    read_record(record, &item)
    return new_key_reference(&item)
