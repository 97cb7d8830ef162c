# The encoding of a record. A *scalar* is an exact int of 64 bits, float, bool, None, str, bytes or UUID.
# A *record* is a scalar or an exact flat tuple of scalars. A *field* is one encoded scalar: a tag, then data.
#
#     0 to 127    (string_kind << 5) | size, then the string's bytes. If size is 31, an int field gives it
#     128 to 135  an int of 1 to 8 bytes, little-endian and signed
#     136, 137    a uint64; a double
#     139 to 142  None, False, True, the null key
#     143 to 145  a UUID's 16 bytes, little-endian, with is_safe unknown, safe or unsafe
#
# A tuple is its fields in sequence. Files and pickles contain these tags: never renumber them.
# The FIELD_PADDING bytes before any field must be readable, and those after it writable while it is written.

from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from zhash._core.compiler cimport HAS_BIT_SCAN, find_highest_bit, likely, load_word, store_word, unlikely
from zhash._core.cpython cimport (
    get_object_size, get_raw_tuple_items, get_str_length, is_exact_int, is_exact_tuple, read_small_int,
)
from zhash._core.string_view cimport BYTES, LATIN1, StringView


cdef enum:
    LONG_SIZE = 31
    INT_TAG = 128
    UNSIGNED_TAG = 136
    FLOAT_TAG = 137
    CONSTANT_TAG = 139
    UUID_TAG = 143
    END_TAG = 146  # The first unused tag.
    UUID_FIELD_SIZE = 17
    FIELD_PADDING = 16
    MIN_TUPLE_SIZE = 40  # The bytes of a tuple's headers, in the smallest version of CPython.

cdef enum:
    IS_SCALAR = 1  # In the second word of a record: its one field is not in a tuple.
    # In the first word of a RECORD_OBJECT_KEY. With either, hash() of the object must not be used.
    HAS_UUID = 1
    HAS_NUMPY_NAN = 2

cdef struct FieldReader:
    # The unread fields, or the unread pointers to their objects.
    const char *cursor
    const char *end
    bint has_objects

cdef struct FieldScratch:
    char data[3 * FIELD_PADDING + 8]  # Has capacity for the fields of any key that is stored in two words.

cdef Key make_uncommon_field(PyObject *obj) noexcept nogil
cdef const char *read_uncommon_field(const char *data, Key *field) noexcept nogil
cdef const char *skip_valid_field(const char *data, const char *end) noexcept
cdef bint are_valid_fields(const char *data, size_t size, bint is_scalar, bint *has_uuid) noexcept
cdef char *write_object_fields(char *output, PyObject *record) noexcept nogil
cdef char *write_fields(char *output, Key record) noexcept nogil
cdef size_t get_min_object_size(PyObject *record, bint counts_fields) noexcept
cdef bint has_null_field(Key record) noexcept
cdef int import_uuid_class() except -1

# ---- One field


cdef inline bint try_make_field(PyObject *obj, Key *field) noexcept nogil:
    if not likely(try_make_common_key(obj, field)):
        field[0] = make_uncommon_field(obj)
    return field.kind != OBJECT_KEY


cdef inline size_t get_int_size(int64_t number) noexcept nogil:
    """The fewest bytes that hold number with its sign."""
    cdef uint64_t bits = <uint64_t>(number ^ (number >> 63)) << 1
    cdef size_t size = 1
    if HAS_BIT_SCAN:
        return 1 + find_highest_bit(bits | 1) // 8
    while bits := bits >> 8:
        size += 1
    return size


cdef inline bint try_make_simple_field(PyObject *obj, Key *field) noexcept nogil:
    """A *simple* field is an int of up to 63 bits or a short ASCII str. Fast paths handle only these."""
    if is_exact_int(obj):
        field[0] = Key(obj, 0, 0, 0, INT_KEY)
        return read_small_int(obj, &field.first)
    return try_make_short_ascii_key(obj, field)


cdef inline size_t get_simple_field_size(const Key *field) noexcept nogil:
    return 1 + (get_int_size(field.first) if field.kind == INT_KEY else <size_t>get_str_length(field.object))


cdef inline size_t get_string_field_size(size_t size) noexcept nogil:
    return 1 + size if likely(size < LONG_SIZE) else 2 + get_int_size(size) + size


cdef inline size_t get_field_size(const Key *field) noexcept nogil:
    cdef uint64_t scratch[2]
    if field.kind == INT_KEY:
        return 1 + get_int_size(field.first)
    if is_string_kind(field.kind):
        return get_string_field_size(get_key_string(field, scratch).size)
    return 1 if field.kind == CONSTANT_KEY else UUID_FIELD_SIZE if is_uuid_kind(field.kind) else 9


cdef inline char *write_tagged_word(char *output, uint8_t tag, uint64_t word, size_t size) noexcept nogil:
    output[0] = <char>tag
    store_word(output + 1, word)
    return output + 1 + size


cdef inline char *write_int_field(char *output, int64_t number) noexcept nogil:
    cdef size_t size = get_int_size(number)
    return write_tagged_word(output, INT_TAG + size - 1, number, size)


cdef inline char *write_string_header(char *output, StringView string) noexcept nogil:
    output[0] = (string.string_kind << 5) | min(string.size, <size_t>LONG_SIZE)
    return output + 1 if likely(string.size < LONG_SIZE) else write_int_field(output + 1, string.size)


cdef inline char *write_string_data(char *output, StringView string) noexcept nogil:
    """The 8 bytes before string.data must be readable."""
    cdef size_t head_size = min(string.size, <size_t>8)
    if likely(string.size <= 16):  # Two overlapping words need no call, and no branch on the size.
        store_word(output + string.size - head_size, load_word(string.data + string.size - 8))
        store_word(output, load_word(string.data + head_size - 8) >> ((64 - 8 * head_size) & 63))
    else:
        memcpy(output, string.data, string.size)
    return output + string.size


cdef inline char *write_short_string_field(char *output, uint64_t first, uint64_t second) noexcept nogil:
    """Shifts the words of a SHORT_STRING_KEY, because reloading them at an offset would stall."""
    cdef size_t size = first & 15, shift = (128 - 8 * size) & 63
    cdef uint64_t joined = (first >> shift) | (second << (-shift & 63))
    output[0] = ((first & 48) << 1) | size
    store_word(output + 1 + size - min(size, <size_t>8), second)
    store_word(output + 1, joined if size > 8 else second >> shift)
    return output + 1 + size


cdef inline char *write_field(char *output, const Key *field) noexcept nogil:
    """Return the end of the field."""
    cdef uint64_t scratch[3]
    cdef StringView string
    if field.kind == INT_KEY:
        return write_int_field(output, field.first)
    if field.kind == SHORT_STRING_KEY:
        return write_short_string_field(output, field.first, field.second)
    if is_string_kind(field.kind):
        scratch[0] = 0
        string = get_key_string(field, &scratch[1])
        return write_string_data(write_string_header(output, string), string)
    if field.kind == CONSTANT_KEY:
        return write_tagged_word(output, CONSTANT_TAG + field.first, 0, 0)
    if is_uuid_kind(field.kind):
        store_word(output + 9, field.second)
        return write_tagged_word(output, UUID_TAG + get_uuid_safety(field.kind), field.first, 16)
    return write_tagged_word(output, FLOAT_TAG if field.kind == FLOAT_KEY else UNSIGNED_TAG, field.first, 8)


cdef inline int get_uuid_safety(uint32_t kind) noexcept nogil:
    """0 for unknown, 1 for safe and 2 for unsafe."""
    return 0 if kind == UUID_KEY else 1 if kind == SAFE_UUID_FIELD else 2


cdef inline uint32_t get_uuid_kind(int safety) noexcept nogil:
    return UUID_KEY if safety == 0 else SAFE_UUID_FIELD if safety == 1 else UNSAFE_UUID_FIELD


cdef inline bint is_int_tag(uint8_t tag) noexcept nogil:
    return INT_TAG <= tag < UNSIGNED_TAG


cdef inline const char *read_int_field(const char *data, int64_t *number) noexcept nogil:
    cdef size_t size = <uint8_t>data[0] - INT_TAG + 1
    number[0] = <int64_t>load_word(data + 1 + size - 8) >> (64 - 8 * size)
    return data + 1 + size


cdef inline const char *read_field(const char *data, Key *field) noexcept nogil:
    """Make the key of a valid field, and return the field's end."""
    cdef uint8_t tag = data[0]
    cdef Key spill
    if tag < INT_TAG and likely(tag & LONG_SIZE != LONG_SIZE):
        make_padded_string_key(data + 1, tag & LONG_SIZE, tag >> 5, field)
        return data + 1 + (tag & LONG_SIZE)
    if likely(is_int_tag(tag)):
        make_int_key(0, field)
        return read_int_field(data, &field.first)
    data = read_uncommon_field(data, &spill)
    field[0] = spill
    return data


# ---- All the fields of a record


cdef inline bint is_scalar_record(const Key *key) noexcept nogil:
    if key.kind == LONG_RECORD_KEY or key.kind == RECORD_OBJECT_KEY:
        return key.second & IS_SCALAR
    return key.kind == UUID_KEY


cdef inline void make_encoded_key(const char *fields, size_t size, bint is_scalar, Key *key) noexcept nogil:
    """Make the key of valid fields, as the most compact kind. Long fields must outlive key."""
    cdef int64_t first, second
    cdef const char *rest
    if unlikely(is_scalar) and <uint8_t>fields[0] == UUID_TAG:
        read_field(fields, key)
        return
    if size and is_int_tag(fields[0]):
        rest = read_int_field(fields, &first)
        if rest < fields + size and is_int_tag(rest[0]) and read_int_field(rest, &second) == fields + size:
            make_pair_key(first, second, key)
            return
    if size < INLINE_SIZE:
        make_padded_string_key(fields, size, BYTES, key)
        key.kind = SHORT_TUPLE_KEY
    else:
        key[0] = Key(NULL, <int64_t>fields, (size << 2) | is_scalar, 0, LONG_RECORD_KEY)


cdef inline void load_record_data(Key *key, char *buffer) noexcept nogil:
    """Encode a RECORD_OBJECT_KEY in buffer, which has padding on both sides, and drop its object."""
    write_object_fields(buffer + FIELD_PADDING, key.object)
    make_encoded_key(buffer + FIELD_PADDING, get_arena_size(key.second), key.second & IS_SCALAR, key)


cdef inline FieldReader open_tuple_object(PyObject *items) noexcept nogil:
    """A field that is not a scalar is read as an OBJECT_KEY without a hash."""
    cdef const char *start = <const char *>get_raw_tuple_items(items)
    return FieldReader(start, start + get_object_size(items) * sizeof(PyObject *), True)


cdef inline FieldReader open_fields(const Key *key, FieldScratch *scratch) noexcept nogil:
    """key is a PAIR_KEY or of a record kind."""
    cdef char *start = scratch.data + FIELD_PADDING
    if key.kind == RECORD_OBJECT_KEY:
        if unlikely(key.second & IS_SCALAR):
            memcpy(start, &key.object, sizeof(PyObject *))
            return FieldReader(start, start + sizeof(PyObject *), True)
        return open_tuple_object(key.object)
    if key.kind == LONG_RECORD_KEY:
        start = <char *>key.first
        return FieldReader(start, start + get_arena_size(key.second), False)
    if key.kind == SHORT_TUPLE_KEY:
        store_word(start, key.first)
        store_word(start + 8, key.second)
        return FieldReader(start + INLINE_SIZE - (key.first & 15), start + INLINE_SIZE, False)
    return FieldReader(start, write_fields(start, key[0]), False)


cdef inline bint has_next_field(const FieldReader *reader) noexcept nogil:
    return reader.cursor < reader.end


cdef inline Py_ssize_t count_fields(FieldReader reader) noexcept nogil:
    cdef Py_ssize_t count = 0
    cdef Key field
    if reader.has_objects:
        return (reader.end - reader.cursor) // sizeof(PyObject *)
    while has_next_field(&reader):
        reader.cursor = read_field(reader.cursor, &field)
        count += 1
    return count


cdef inline void read_next_field(FieldReader *reader, Key *field) noexcept nogil:
    cdef PyObject *obj
    if reader.has_objects:
        memcpy(&obj, reader.cursor, sizeof(PyObject *))
        reader.cursor += sizeof(PyObject *)
        try_make_field(obj, field)
    else:
        reader.cursor = read_field(reader.cursor, field)


# ---- Fast paths for tuples of simple fields. Each returns False for any other tuple.


cdef inline bint matches_simple_tuple(const char *data, const char *end, PyObject *items) noexcept nogil:
    """Whether the fields from data to end equal those of items."""
    cdef Py_ssize_t i
    cdef Key field, stored
    for i in range(get_object_size(items)):
        if unlikely(data == end or not try_make_simple_field(get_raw_tuple_items(items)[i], &field)):
            return False
        if field.kind == INT_KEY:
            if not is_int_tag(data[0]):
                return False
            data = read_int_field(data, &stored.first)
            if stored.first != field.first:
                return False
        else:
            if data[0] != (LATIN1 << 5) | get_str_length(field.object):
                return False
            make_padded_string_key(data + 1, get_str_length(field.object), LATIN1, &stored)
            if (stored.first ^ field.first) | (stored.second ^ field.second):
                return False
            data += 1 + get_str_length(field.object)
    return data == end


cdef inline bint are_simple_tuples_equal(PyObject *left, PyObject *right) noexcept nogil:
    """Fields that are the same object may be of any type."""
    cdef Py_ssize_t i
    cdef Key left_field, right_field
    if not (is_exact_tuple(left) and is_exact_tuple(right)):
        return False
    if get_object_size(left) != get_object_size(right):
        return False
    for i in range(get_object_size(left)):
        if get_raw_tuple_items(left)[i] != get_raw_tuple_items(right)[i] and not (
            try_make_simple_field(get_raw_tuple_items(left)[i], &left_field)
            and try_make_simple_field(get_raw_tuple_items(right)[i], &right_field)
            and have_same_words(&left_field, &right_field)
        ):
            return False
    return True
