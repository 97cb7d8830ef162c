"""Reads the tokens of PHP's serialize format. tokens.pxd has the inline functions for the common ones."""

from cpython.unicode cimport PyUnicode_READ
from libc.math cimport INFINITY, NAN
from libc.stdint cimport INT64_MAX, INT64_MIN
from libc.string cimport memcmp, strchr, strncmp

import re

from zhash.php._errors import UnserializeError

from zhash._core.cpython cimport get_bytes_data, get_object_size, get_str_data, get_str_width
from zhash._core.key cimport HOLE, INT
from zhash.php._model.public_types cimport is_valid_class_name
from zhash.php._scalars.numbers cimport Number, scan_decimal
from zhash.php._scalars.strings cimport skip_whitespace

cimport cython

include "detection.pxi"

# Matches what can follow a string's `";`: a token, optionally after SPL separators; the end of an array
# or payload; or the end of the data, which may itself be nested in a string.
AFTER_STRING_PATTERN = rb'''(?:[:,;]{0,2}(?:m:)?(?:N;|[bid]:|[sSaOCErR]:\d|\})|[\s\0]*(?:";|\Z))'''

cdef str STALE_LENGTH_HINT = (
    "a search-and-replace, or a change of encoding or of line endings, leaves a stale length, "
    "which php.repair() can correct"
)
cdef object PROBABLE_STRING_END = re.compile(rb'";(?=%s|[^|";]{1,200}\|)' % AFTER_STRING_PATTERN)
cdef object UTF_16_START = re.compile(rb"\xff\xfe|\xfe\xff|.\0", re.DOTALL)
cdef object HEX_PAIR = re.compile(rb"[0-9a-fA-F]{2}")
cdef dict TOKEN_NAMES = {
    b"N": "null", b"b": "boolean", b"i": "integer", b"d": "float", b"s": "string", b"S": "string",
    b"a": "array", b"O": "object", b"C": "object", b"E": "enum case",
    b"r": "back reference", b"R": "back reference",
}


cdef int raise_parse_error(const Cursor *cursor, const char *position, str message) except -1:
    raise UnserializeError(message, position - cursor.start)


cdef int raise_token_error(const Cursor *cursor) except -1:
    cdef bytes excerpt = cursor.position[:max(min(cursor.end - cursor.position, 24), 0)]
    if skip_whitespace(cursor.position) >= cursor.end:
        message = "unexpected end of data: expected a value"
    elif cursor.position == cursor.start and UTF_16_START.match(excerpt):
        message = "the data appears to be UTF-16; pass PHP's original bytes, since lengths are byte counts"
    elif excerpt[:1] == b"}":
        message = "an array or object has fewer entries than it declares"
    elif excerpt[:1] not in TOKEN_NAMES:
        message = f"no serialised value begins with {excerpt!r}"
    elif b':\\"' in excerpt:
        message = f"the quotes in {excerpt!r} are escaped with backslashes, as in an SQL dump or JSON"
    elif b"&quot;" in excerpt:
        message = f"the quotes in {excerpt!r} are escaped as HTML entities"
    else:
        is_truncated = cursor.position + len(excerpt) == cursor.end and b";" not in excerpt
        message = f"{'truncated' if is_truncated else 'malformed'} {TOKEN_NAMES[excerpt[:1]]} in {excerpt!r}"
    return raise_parse_error(cursor, cursor.position, message)


cdef int raise_length_error(const Cursor *cursor, const char *token, ByteView view) except -1:
    cdef Py_ssize_t remaining = max(cursor.end - view.data, 0)
    cdef const char *position = token + 2 if view.length > remaining else view.data + view.length
    token_name = "string" if (token[0] | 32) == c's' else "class name"
    declaration = f"a {token_name} declares a length of {token[2:view.data - token - 2].decode()[:30]} bytes"
    actual_end = PROBABLE_STRING_END.search(view.data[:remaining]) if token[0] == c's' else None
    if view.length <= remaining and position[0] == c'"':
        position += 1
    if not view.length and (token[0] | 32) != c's':
        position = token + 2  # PHP rejects an empty name before it checks the quote.
    if actual_end:
        message = f"but its apparent length is {actual_end.start()}; {STALE_LENGTH_HINT}"
    elif view.length + 2 > remaining:
        message = f"but only {remaining} remain; the data is truncated, or {STALE_LENGTH_HINT}"
    else:
        message = f"but does not end there; {STALE_LENGTH_HINT}"
    return raise_parse_error(cursor, position, f"{declaration} {message}")


cdef int raise_closing_brace_error(const Cursor *cursor) except -1:
    if skip_whitespace(cursor.position) >= cursor.end:
        message = "the data ends inside an array or object"
    else:
        message = "an array or object does not end after its declared number of entries"
    return raise_parse_error(cursor, cursor.position, message)


cdef int64_t read_int_slow(Cursor *cursor) except? -1:
    """Read an int that may have a sign. Clamp it if it is outside the int64 range."""
    cdef Number number
    cdef const char *end
    if cursor.position[1] != c':':
        raise_token_error(cursor)
    end = scan_decimal(cursor.position + 2, &number)
    if end[0] != c';':
        raise_token_error(cursor)
    if number.kind != INT:
        if not number.overflow or not cursor.position[3:end - cursor.position].isdigit():
            raise_token_error(cursor)
        cursor.has_clamped_int = True
        number.integer = INT64_MAX if number.overflow > 0 else INT64_MIN
    cursor.position = end + 1
    return number.integer


cdef inline bint skip_literal(Cursor *cursor, const char *token, size_t length) noexcept:
    if strncmp(cursor.position, token, length):
        return False
    cursor.position += length
    return True


cdef double read_float(Cursor *cursor) except? -1:
    cdef Number number
    cdef const char *end
    if cursor.position[1] == c':':
        end = scan_decimal(cursor.position + 2, &number)
        if number.kind != HOLE and end[0] == c';':
            cursor.position = end + 1
            return number.real
    if skip_literal(cursor, "d:INF;", 6):
        return INFINITY
    if skip_literal(cursor, "d:-INF;", 7):
        return -INFINITY
    return NAN if skip_literal(cursor, "d:NAN;", 6) else raise_token_error(cursor)


cdef bytes read_escaped_string(Cursor *cursor):
    """Read an `S:` string. Its length counts a backslash with two hex digits as one byte."""
    cdef const char *token = cursor.position
    cdef Py_ssize_t length = read_size(cursor, c':', c'"')
    cdef const char *position = cursor.position
    cdef list result = []
    if length > cursor.end - position:
        raise_length_error(cursor, token, ByteView(position, length))
    while len(result) < length:
        remaining = cursor.end - position
        if not remaining or (position[0] == c'\\' and not HEX_PAIR.match(position[1:min(3, remaining)])):
            message = "an S: string is truncated, or has a backslash without two hex digits"
            raise_parse_error(cursor, token, message)
        result.append(int(position[1:3], 16) if position[0] == c'\\' else <unsigned char>position[0])
        position += 3 if position[0] == c'\\' else 1
    if position[0] != c'"' or position[1] != c';':
        raise_length_error(cursor, token, ByteView(cursor.position, position - cursor.position))
    cursor.position = position + 2
    return bytes(result)


cdef int raise_count_error(const Cursor *cursor, const char *position, Py_ssize_t count, str unit) except -1:
    declared = f"{count if count != SATURATED_SIZE else '10**18 or more'} {unit}"
    message = f"the remaining {cursor.end - cursor.position} bytes cannot contain the declared {declared}"
    return raise_parse_error(cursor, position, message)


cdef Py_ssize_t read_body_size(Cursor *cursor, bint is_property_count) except -1:
    """Read the `size:{` after a class name. Only in this size does PHP accept a sign, or no digits."""
    cdef bint is_negative = cursor.position[0] == c'-'
    cdef Py_ssize_t size
    cdef const char *position = scan_size(cursor.position + (cursor.position[0] in b"+-"), &size)
    if cursor.position == cursor.end:
        raise_parse_error(cursor, cursor.position - 2, "the data ends after a class name")
    if is_negative and size:
        raise_parse_error(cursor, position, "an object declares a negative size")
    if is_property_count and size > (cursor.end - cursor.position) // 2 + 1:
        raise_count_error(cursor, position, size, "properties")
    if position[0] != c':' or position[1] != c'{':
        raise_parse_error(cursor, position + (position[0] == c':'), "expected `size:{` after a class name")
    cursor.position = position + 2
    return size


cdef int read_class_name(Cursor *cursor, ByteView *name) except -1:
    cdef const char *token = cursor.position
    read_quoted_bytes(cursor, c':', name)
    if not is_valid_class_name(name[0]):
        message = f"{name.data[:min(name.length, 80)]!r} is not a valid class name"
        raise_parse_error(cursor, token if name.length else token + 2, message)
    return 0


cdef int skip_payload(Cursor *cursor, Py_ssize_t length) except -1:
    if length >= cursor.end - cursor.position:
        raise_count_error(cursor, cursor.position, length, "bytes of a C: payload")
    if cursor.position[length] != c'}':
        message = f"a C: payload declares {length} bytes but does not end there; {STALE_LENGTH_HINT}"
        raise_parse_error(cursor, cursor.position + length, message)
    cursor.position += length + 1
    return 0


# ---- Tokens as objects

@cython.final
@cython.freelist(8)
cdef class Token:
    """A complete scalar, string or `C:` value, or the header of an array or object, as byte offsets."""

    cdef readonly str tag
    cdef readonly Py_ssize_t start
    cdef readonly Py_ssize_t body_start  # Offset of a string's or payload's bytes, or a scalar's digits.
    cdef readonly Py_ssize_t size  # The declared length or count, or a back reference's number.
    cdef readonly Py_ssize_t body_end  # Of a string or payload, according to size.
    cdef readonly Py_ssize_t end

    def __cinit__(self, str tag, Py_ssize_t start, Py_ssize_t body_start, Py_ssize_t size, Py_ssize_t end):
        self.tag, self.start, self.body_start, self.size, self.end = tag, start, body_start, size, end
        self.body_end = body_start + size


cdef Cursor make_cursor(bytes data, Py_ssize_t start, Py_ssize_t limit) except *:
    cdef const char *data_start = get_bytes_data(<PyObject *>data)
    if not 0 <= start <= limit <= len(data):
        raise IndexError(f"start={start} and limit={limit} are not a range within {len(data)} bytes")
    return Cursor(data_start + start, data_start, data_start + limit, False)


def parse_token(bytes data not None, Py_ssize_t start, Py_ssize_t limit, bint trust_length=True):
    """Return the Token at start. Without trust_length, an `s:`, `E:` or `C:` token ends at body_start."""
    cdef Cursor cursor = make_cursor(data, start, limit)
    cdef char tag = cursor.position[0]
    cdef const char *body_start = cursor.position + 2
    cdef Py_ssize_t size = 0
    cdef ByteView view
    if tag in b"sE" and trust_length:
        read_quoted_bytes(&cursor, c';', &view)
        body_start, size = view.data, view.length
    elif tag in b"sEa":
        size = read_size(&cursor, c':', c'{' if tag == c'a' else c'"')
        body_start = cursor.position
    elif tag in b"OC":
        read_class_name(&cursor, &view)
        size = read_body_size(&cursor, tag == c'O')
        body_start = cursor.position
        if tag == c'C' and trust_length:
            skip_payload(&cursor, size)
    elif tag in b"rR":
        size = read_size(&cursor, c';', 0)
    elif tag == c'S':
        size = len(read_escaped_string(&cursor))
        body_start = strchr(body_start, c'"') + 1
    elif tag == c'i':
        read_int(&cursor)
    elif tag == c'd':
        read_float(&cursor)
    else:
        read_constant(&cursor)
    if cursor.position > cursor.end:
        raise_parse_error(&cursor, cursor.end, "the data ends inside a value")
    return Token(chr(tag), start, body_start - cursor.start, size, cursor.position - cursor.start)


def skip_closing_brace(bytes data not None, Py_ssize_t start, Py_ssize_t limit):
    """Return start + 1. Raises UnserializeError unless the byte at start is `}`."""
    cdef Cursor cursor = make_cursor(data, start, limit)
    if start == limit:
        raise_closing_brace_error(&cursor)
    read_closing_brace(&cursor)
    return start + 1
