"""Makes the keys of records, and reads, validates and writes their fields."""


cdef Key make_uncommon_field(PyObject *obj) noexcept nogil:
    cdef Key field = Key(obj, 0, 0, 0, OBJECT_KEY)
    if may_be_uuid(obj):
        return make_uuid_field(obj)
    try_make_uncommon_key(obj, &field)
    return field


cdef Key make_uuid_key(PyObject *obj) noexcept nogil:
    cdef Key field = make_uuid_field(obj)
    if field.kind == UUID_KEY or field.kind == OBJECT_KEY:
        return field
    return Key(obj, HAS_UUID, (UUID_FIELD_SIZE << 2) | IS_SCALAR, 0, RECORD_OBJECT_KEY)


cdef int64_t measure_tuple(PyObject *items) noexcept nogil:
    cdef Key field
    cdef size_t size = 0
    cdef int64_t flags = 0
    cdef Py_ssize_t i
    for i in range(get_object_size(items)):
        if likely(try_make_simple_field(get_raw_tuple_items(items)[i], &field)):
            size += get_simple_field_size(&field)
        elif try_make_field(get_raw_tuple_items(items)[i], &field):
            size += get_field_size(&field)
            flags |= HAS_UUID * is_uuid_kind(field.kind) | HAS_NUMPY_NAN * (field.object == numpy_nan)
        else:
            return -1
    return (size << 2) | flags


cdef const char *read_uncommon_field(const char *data, Key *field) noexcept nogil:
    cdef uint8_t tag = data[0]
    cdef Word word
    if tag < INT_TAG:
        data = read_int_field(data + 1, &word.integer)
        make_padded_string_key(data, word.integer, tag >> 5, field)
        return data + word.integer
    if CONSTANT_TAG <= tag < UUID_TAG:
        make_constant_key(tag - CONSTANT_TAG, field)
        return data + 1
    word.integer = load_word(data + 1)
    if tag >= UUID_TAG:
        field[0] = Key(NULL, word.integer, load_word(data + 9), 0, get_uuid_kind(tag - UUID_TAG))
        return data + UUID_FIELD_SIZE
    if tag == FLOAT_TAG:
        make_float_key(word.real, field)
    else:
        make_unsigned_key(word.integer, field)
    return data + 9


cdef const char *skip_valid_field(const char *data, const char *end) noexcept:
    """Return the end of the untrusted field at data, or NULL if it is malformed or passes end."""
    cdef uint8_t tag = data[0] if data < end else END_TAG
    cdef int64_t size = 8
    data += 1
    if tag < INT_TAG:
        size = tag & LONG_SIZE
        if size == LONG_SIZE:
            if data >= end or not is_int_tag(data[0]) or not skip_valid_field(data, end):
                return NULL
            data = read_int_field(data, &size)
    elif is_int_tag(tag):
        size = tag - INT_TAG + 1
    elif CONSTANT_TAG <= tag < END_TAG:
        size = 0 if tag < UUID_TAG else 16
    elif tag != UNSIGNED_TAG and tag != FLOAT_TAG:
        return NULL
    if not 0 <= size <= end - data:
        return NULL
    return data + size if tag >= INT_TAG or is_valid_string(StringView(data, size, tag >> 5)) else NULL


cdef bint are_valid_fields(const char *data, size_t size, bint is_scalar, bint *has_uuid) noexcept:
    """Sets has_uuid if there is a UUID, whose class must then be imported before the fields are boxed."""
    cdef const char *end = data + size
    if is_scalar and (size != UUID_FIELD_SIZE or <uint8_t>data[0] < UUID_TAG):
        return False
    while data and data < end:
        has_uuid[0] |= <uint8_t>data[0] >= UUID_TAG
        data = skip_valid_field(data, end)
    return data != NULL


cdef char *write_object_fields(char *output, PyObject *record) noexcept nogil:
    """record is the object of a RECORD_OBJECT_KEY. Return the end of its fields."""
    cdef PyObject **objects = get_raw_tuple_items(record) if is_exact_tuple(record) else &record
    cdef Py_ssize_t i
    cdef Key field
    for i in range(get_object_size(record) if is_exact_tuple(record) else 1):
        try_make_field(objects[i], &field)
        output = write_field(output, &field)
    return output


cdef char *write_fields(char *output, Key record) noexcept nogil:
    """record is a PAIR_KEY or of a record kind. Return the end of its fields."""
    cdef FieldScratch scratch
    if record.kind == PAIR_KEY:
        return write_int_field(write_int_field(output, record.first), record.second)
    if record.kind == UUID_KEY:
        return write_field(output, &record)
    if record.kind == RECORD_OBJECT_KEY:
        return write_object_fields(output, record.object)
    cdef FieldReader reader = open_fields(&record, &scratch)
    return <char *>memcpy(output, reader.cursor, reader.end - reader.cursor) + (reader.end - reader.cursor)


cdef bint has_null_field(Key record) noexcept:
    cdef FieldScratch scratch
    cdef FieldReader reader = open_fields(&record, &scratch)
    cdef Key field
    while has_next_field(&reader):
        read_next_field(&reader, &field)
        if field.kind == CONSTANT_KEY and field.first == NAN_CODE:
            return True
    return False


cdef size_t get_min_object_size(PyObject *record, bint counts_fields) noexcept:
    """A lower bound on the bytes that freeing a tuple or UUID releases. Shared fields release nothing."""
    cdef size_t size = MIN_TUPLE_SIZE
    cdef Py_ssize_t i
    cdef Key field
    for i in range(get_object_size(record) if is_exact_tuple(record) else 0):
        size += sizeof(PyObject *)
        if counts_fields and is_uniquely_referenced(get_raw_tuple_items(record)[i]):
            try_make_field(get_raw_tuple_items(record)[i], &field)
            size += get_field_size(&field)
    return size
