"""Tests whether a str or bytes looks like serialised data, without parsing it."""


cdef struct CharacterView:  # Views a str or bytes, so that a str need not be encoded to be tested.
    const void *data
    int width
    Py_ssize_t end


cdef inline unsigned int get_character(CharacterView view, Py_ssize_t index) noexcept:
    return PyUnicode_READ(view.width, <void *>view.data, index) if index < view.end else 0


cdef inline Py_ssize_t skip_padding(CharacterView view, Py_ssize_t index) noexcept:
    while index < view.end and is_padding(get_character(view, index)):
        index += 1
    return index


cdef inline bint is_one_of(unsigned int code_point, const char *characters) noexcept:
    return 0 < code_point < 128 and strchr(characters, code_point) != NULL


cdef bint has_serialized_syntax(CharacterView view, Py_ssize_t start) noexcept:
    """A scalar must extend to view.end. Other values need only a valid header: the rest may be corrupt."""
    cdef unsigned int tag = get_character(view, start)
    cdef Py_ssize_t index = start + 2
    cdef unsigned int separator = get_character(view, start + 1)
    if separator != c':':
        return tag == c'N' and separator == c';' and skip_padding(view, index) == view.end
    if is_one_of(tag, "bid"):
        while is_one_of(get_character(view, index), "0123456789+-.eEINFA" if tag == c'd' else "0123456789+-"):
            index += 1
        is_terminated = index > start + 2 and get_character(view, index) == c';'
        return is_terminated and skip_padding(view, index + 1) == view.end
    while c'0' <= get_character(view, index) <= c'9':
        index += 1
    if index == start + 2 or get_character(view, index) != c':':
        return False
    if tag == c'a':
        return get_character(view, index + 1) == c'{'
    return is_one_of(tag, "sSOCE") and is_one_of(get_character(view, index + 1), '"\\&')  # Maybe escaped.


cdef inline Py_ssize_t find_value(CharacterView view, Py_ssize_t start) noexcept:
    start = skip_padding(view, start)
    return start if has_serialized_syntax(view, start) else -1


cdef inline Py_ssize_t find_value_in_bytes(const char *data, Py_ssize_t start, Py_ssize_t end) noexcept:
    if end - start >= 3 and not memcmp(data + start, b"\xef\xbb\xbf", 3):
        start += 3
    return find_value(CharacterView(data, 1, end), start)


cdef Py_ssize_t find_value_in_cell(object cell) except -2:
    """Return the offset of the serialised value, after any byte order mark and padding, or -1 if none."""
    cdef PyObject *cell_pointer = <PyObject *>cell
    cdef CharacterView view
    if isinstance(cell, str):
        view.end = len(<str>cell)  # Must be first: in Python 3.11, len() calls PyUnicode_READY.
        view.data, view.width = get_str_data(cell_pointer), get_str_width(cell_pointer)
        return find_value(view, 1 if get_character(view, 0) == 0xFEFF else 0)
    if isinstance(cell, bytes):
        return find_value_in_bytes(get_bytes_data(cell_pointer), 0, get_object_size(cell_pointer))
    return find_value_in_cell(bytes(cell)) if isinstance(cell, (bytearray, memoryview)) else -1


def find_value_start(bytes data not None, Py_ssize_t start, Py_ssize_t end):
    """Like find_value_in_cell(), for data[start:end]. The result is an offset in data."""
    return find_value_in_bytes(make_cursor(data, start, end).start, start, end)


def is_serialized(cell, /):
    """Return whether cell is a string that looks like serialised data, valid or corrupt.

    >>> is_serialized('a:1:{i:0;s:9:"cut'), is_serialized("a: plain text"), is_serialized(None)
    (True, False, False)
    """
    return find_value_in_cell(cell) >= 0
