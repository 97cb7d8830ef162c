# An unboxed value other than a number is stored in the arena: a header word, then a body of any size.
#
#     header = (number << RECORD_SHIFT) | record type
#
#     record type       number            body
#     a string kind     the byte count    the string's bytes
#     CONSTANT_RECORD   the code          none
#     UNSIGNED_RECORD   8                 a uint64
#     TUPLE_RECORD      the byte count    the tuple's fields
#     UUID_RECORD       17                the UUID's field

from cpython.object cimport PyObject
from libc.stdint cimport uint64_t

from zhash._core.compiler cimport load_word


cdef enum:
    RECORD_HEADER_SIZE = 8
    RECORD_SHIFT = 3
    RECORD_TYPE_MASK = (1 << RECORD_SHIFT) - 1
    CONSTANT_RECORD = 4
    UNSIGNED_RECORD = 5
    TUPLE_RECORD = 6
    UUID_RECORD = 7

# item is any Key other than an OBJECT_KEY, an INT_KEY or a FLOAT_KEY. The sizes include the header.
cdef size_t compute_record_size(Key item) noexcept
cdef void write_record(char *output, Key item) noexcept  # Overwrites up to FIELD_PADDING more bytes.
cdef bint is_valid_record(const char *record, bint *has_uuid) noexcept  # Its size must be in bounds.
cdef Key make_key_from_record(const char *record) noexcept
cdef PyObject *new_record_reference(const char *record) noexcept


cdef inline size_t get_record_size(const char *record) noexcept nogil:
    cdef uint64_t header = load_word(record)
    cdef bint has_body = header & RECORD_TYPE_MASK != CONSTANT_RECORD
    return RECORD_HEADER_SIZE + (header >> RECORD_SHIFT if has_body else 0)


cdef inline void make_key_from_value(Zval value, Key *item) noexcept:
    """The result is for writing or boxing. An OBJECT_KEY has no hash."""
    if value.kind == INT:
        make_int_key(value.word.integer, item)
    elif value.kind == FLOAT:
        make_float_key(value.word.real, item)
    elif value.kind == RECORD:
        item[0] = make_key_from_record(value.word.record)
    else:
        try_make_builtin_key(value.word.object, item)
