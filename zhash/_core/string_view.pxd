"""A view of the bytes of a string. In the core, *string* means a str or a bytes.

A str keeps CPython's representation: one, two or four bytes for each character, the fewest that fit.
So equal strings have equal bytes, nothing is encoded, and a lone surrogate needs no special case.
"""

from cpython.object cimport PyObject
from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from zhash._core.compiler cimport likely, load_word
from zhash._core.cpython cimport (
    get_ascii_data, get_bytes_data, get_object_size, get_str_data, get_str_length, get_str_width, is_ascii,
    is_str, new_uninitialized_str,
)


cdef extern from "Python.h":
    PyObject *new_bytes "PyBytes_FromStringAndSize"(const char *data, Py_ssize_t size)
    PyObject *new_latin1_str "PyUnicode_DecodeLatin1"(const char *data, Py_ssize_t size, const char *errors)

cdef enum:  # String kinds.
    BYTES = 0
    LATIN1 = 1
    UCS2 = 2
    UCS4 = 3

cdef struct StringView:
    const char *data  # At any alignment.
    size_t size  # In bytes.
    unsigned int string_kind


cdef inline StringView get_string_view(PyObject *string) noexcept nogil:
    cdef unsigned int width
    if not is_str(string):
        return StringView(get_bytes_data(string), get_object_size(string), BYTES)
    if likely(is_ascii(string)):
        return StringView(get_ascii_data(string), get_str_length(string), LATIN1)
    width = get_str_width(string)
    return StringView(<const char *>get_str_data(string), get_str_length(string) * width, LATIN1 + width // 2)


cdef inline bint are_long_strings_equal(const char *left, const char *right, size_t size) noexcept nogil:
    """Requires size >= 8. Unlike memcmp, it makes no call and has no branch on the data."""
    cdef uint64_t difference = load_word(left + size - 8) ^ load_word(right + size - 8)
    cdef size_t word
    for word in range((size - 1) // 8):
        difference |= load_word(left + 8 * word) ^ load_word(right + 8 * word)
    return not difference


cdef inline bint is_long_ascii(const char *data, size_t size) noexcept nogil:
    """Requires size >= 16."""
    cdef uint64_t bits = load_word(data + size - 16) | load_word(data + size - 8)
    cdef size_t offset = 0
    while offset < size - 16:
        bits |= load_word(data + offset) | load_word(data + offset + 8)
        offset += 16
    return not (bits & 0x8080808080808080ULL)


cdef inline bint is_valid_string(StringView view) noexcept nogil:
    """Whether view has complete, valid characters in the narrowest string kind that fits them."""
    cdef size_t width = 2 if view.string_kind == UCS2 else 4, start
    cdef uint32_t max_character = 0, character
    cdef uint16_t ucs2
    if likely(view.string_kind <= LATIN1):
        return True
    if view.size % width:
        return False
    for start in range(view.size // width):
        if view.string_kind == UCS2:
            memcpy(&ucs2, view.data + 2 * start, 2)
            character = ucs2
        else:
            memcpy(&character, view.data + 4 * start, 4)
        max_character = max(max_character, character)
    return max_character > 0xFF if view.string_kind == UCS2 else 0xFFFF < max_character <= 0x10FFFF


cdef inline PyObject *new_string(StringView view) noexcept:
    """Return a new str or bytes, or NULL with MemoryError set."""
    cdef PyObject *string
    if view.string_kind == BYTES:
        return new_bytes(view.data, view.size)
    if view.string_kind == LATIN1:
        return new_latin1_str(view.data, view.size, NULL)
    if view.string_kind == UCS2:
        string = new_uninitialized_str(view.size // 2, 0xFFFF)
    else:
        string = new_uninitialized_str(view.size // 4, 0x10FFFF)
    if string:
        memcpy(get_str_data(string), view.data, view.size)
    return string
