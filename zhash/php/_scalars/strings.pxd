"""PHP strings: a str represents its UTF-8 bytes, with surrogateescape."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_AsEncodedString, PyUnicode_DecodeUTF8, PyUnicode_READ

from zhash._core.cpython cimport (
    get_ascii_data, get_str_data, get_str_length, get_str_width, is_ascii, is_compact_str, is_exact_str,
)


cdef struct ByteView:
    const char *data  # Always followed by a NUL, which terminates every scan.
    Py_ssize_t length


cdef inline bint is_string(object value) noexcept:
    return isinstance(value, (str, bytes))


cdef inline object get_string_bytes(object string, ByteView *view):
    """Point view at the bytes of string. Return the object that must stay alive while view is in use."""
    if isinstance(string, str):
        if is_ascii(<PyObject *>string):
            view[0] = ByteView(get_ascii_data(<PyObject *>string), get_str_length(<PyObject *>string))
            return string
        string = PyUnicode_AsEncodedString(string, "utf-8", "surrogateescape")
    view[0] = ByteView(PyBytes_AS_STRING(string), PyBytes_GET_SIZE(string))
    return string


cdef inline str decode_utf8(const char *data, Py_ssize_t length):
    return PyUnicode_DecodeUTF8(data, length, "surrogateescape")


cdef inline bint has_surrogates(PyObject *string) noexcept:
    cdef Py_ssize_t i, width = get_str_width(string)
    if width > 1:
        for i in range(get_str_length(string)):
            if 0xD800 <= <unsigned int>PyUnicode_READ(width, get_str_data(string), i) <= 0xDFFF:
                return True
    return False


cdef inline bint is_canonical(PyObject *string) noexcept:
    return is_exact_str(string) and is_compact_str(string) and not has_surrogates(string)


cdef inline str canonicalize_string(object string):
    """Return the unique str for the bytes of string. Surrogate escapes that are valid UTF-8 are decoded."""
    cdef ByteView view
    if is_canonical(<PyObject *>string):
        return <str>string
    _view_owner = get_string_bytes(string, &view)
    return decode_utf8(view.data, view.length)


cdef inline bint is_digit(char character) noexcept:
    return <unsigned char>(character - c'0') < 10


cdef inline bint is_whitespace(unsigned int character) noexcept:
    return character == c' ' or c'\t' <= character <= c'\r'


cdef inline const char *skip_whitespace(const char *cursor) noexcept:
    while is_whitespace(cursor[0]):
        cursor += 1
    return cursor
