"""Each read function advances the cursor past one token, or raises UnserializeError with PHP's offset."""

from cpython.object cimport PyObject
from libc.stdint cimport int64_t

from zhash._core.compiler cimport likely, unlikely
from zhash.php._scalars.strings cimport ByteView, is_digit


cdef extern from "Python.h":
    PyObject *Py_False
    PyObject *Py_True
    const Py_ssize_t SATURATED_SIZE "1000000000000000000LL"  # Too large for a Cython enum.

cdef enum:
    MAX_SIZE_DIGITS = 18  # More digits could overflow an int64.

cdef struct Cursor:
    const char *position
    const char *start
    const char *end  # There is a NUL at or after end. No token accepts a NUL, so every scan stops.
    bint has_clamped_int  # An int was outside the int64 range.

cdef int raise_parse_error(const Cursor *cursor, const char *position, str message) except -1
cdef int raise_token_error(const Cursor *cursor) except -1
cdef int raise_length_error(const Cursor *cursor, const char *token, ByteView view) except -1
cdef int raise_closing_brace_error(const Cursor *cursor) except -1
cdef int64_t read_int_slow(Cursor *cursor) except? -1
cdef double read_float(Cursor *cursor) except? -1
cdef bytes read_escaped_string(Cursor *cursor)
cdef Py_ssize_t read_body_size(Cursor *cursor, bint is_property_count) except -1
cdef int read_class_name(Cursor *cursor, ByteView *name) except -1
cdef int skip_payload(Cursor *cursor, Py_ssize_t length) except -1
cdef Py_ssize_t find_value_in_cell(object cell) except -2
cdef int raise_count_error(const Cursor *cursor, const char *position, Py_ssize_t count, str unit) except -1


cdef inline bint is_padding(unsigned int character) noexcept:
    """Whether PHP's trim(), which WordPress applies to a cell, removes character. It keeps a form feed."""
    return character == c' ' or character == 0 or character == c'\r' or c'\t' <= character <= c'\v'


cdef inline const char *scan_size(const char *position, Py_ssize_t *size) noexcept:
    """Parse digits into size, and return their end. size is limited to SATURATED_SIZE."""
    cdef const char *first_digit = position
    cdef size_t total = 0
    while is_digit(position[0]):
        total = total * 10 + (position[0] - c'0')
        position += 1
    if unlikely(position - first_digit > MAX_SIZE_DIGITS):
        while first_digit[0] == c'0':
            first_digit += 1
        if position - first_digit > MAX_SIZE_DIGITS:
            total = SATURATED_SIZE
    size[0] = total
    return position


cdef inline Py_ssize_t read_size(Cursor *cursor, char terminator, char next_character) except -1:
    """Read `tag:size`, then terminator, then next_character unless it is 0. Return size."""
    cdef Py_ssize_t size
    cdef const char *position = cursor.position
    if likely(position[1] == c':' and is_digit(position[2])):
        size = position[2] - c'0'
        if position[3] == terminator:  # Nearly all sizes have one or two digits.
            position += 3
        elif likely(is_digit(position[3]) and position[4] == terminator):
            size = size * 10 + (position[3] - c'0')
            position += 4
        else:
            position = scan_size(position + 2, &size)
        if likely(position[0] == terminator and (not next_character or position[1] == next_character)):
            cursor.position = position + (2 if next_character else 1)
            return size
    return raise_token_error(cursor)


cdef inline int read_quoted_bytes(Cursor *cursor, char terminator, ByteView *view) except -1:
    """Read `tag:length:"bytes"` and terminator. Point view at the bytes."""
    cdef const char *token = cursor.position
    view.length = read_size(cursor, c':', c'"')
    view.data = cursor.position
    if unlikely(
        view.length > cursor.end - view.data
        or view.data[view.length] != c'"'
        or view.data[view.length + 1] != terminator
    ):
        raise_length_error(cursor, token, view[0])
    cursor.position += view.length + 2
    return 0


cdef inline int64_t read_int(Cursor *cursor) except? -1:
    cdef Py_ssize_t number = 0
    cdef const char *end
    if likely(cursor.position[1] == c':' and is_digit(cursor.position[2])):
        end = scan_size(cursor.position + 2, &number)
        if likely(end[0] == c';' and number != SATURATED_SIZE):
            cursor.position = end + 1
            return number
    return read_int_slow(cursor)


cdef inline PyObject *read_constant(Cursor *cursor) except NULL:
    """Return a borrowed reference to None, False or True."""
    cdef const char *token = cursor.position
    if token[0] == c'N' and token[1] == c';':
        cursor.position += 2
        return <PyObject *>None
    if unlikely(not (token[0] == c'b' and token[1] == c':' and token[2] in b"01" and token[3] == c';')):
        raise_token_error(cursor)
    cursor.position += 4
    return Py_True if token[2] == c'1' else Py_False


cdef inline int read_closing_brace(Cursor *cursor) except -1:
    if unlikely(cursor.position[0] != c'}'):
        raise_closing_brace_error(cursor)
    cursor.position += 1
    return 0
