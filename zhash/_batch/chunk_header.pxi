# A Chunk is a range of consecutive rows of a column, described in place by a Rows struct.
#
# NumPy, Arrow and pandas columns differ only in the fields of their Rows. Reading a row needs the GIL only to
# create an object, or if has_object_rows() is true.

from cpython.object cimport PyObject
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from zhash._core.key cimport Key, Word
from zhash._core.layout cimport Table

cimport cython


cdef enum:
    ROW_BATCH_SIZE = 256  # The maximum number of rows in a row batch, which is processed at once.

cdef enum LogicalType:
    # One word per row:
    SIGNED
    UNSIGNED
    REAL
    BOOLEAN
    CODES  # An index into `dictionary`, or -1 for a null.
    # Two words per row:
    SIGNED_PAIRS
    UNSIGNED_PAIRS
    # One ByteSpan per row:
    BINARY
    UTF8
    UTF32
    OBJECTS
    TUPLES  # One row of each of `fields`.

cdef enum Layout:
    BIT
    INT8
    INT16
    INT32
    UINT8
    UINT16
    UINT32
    FLOAT32
    WORD64
    FIXED  # `width` bytes.
    PADDED  # `width` bytes, without trailing NUL characters.
    OFFSETS32  # The bytes of string_data from this row's offset to the next row's.
    OFFSETS64
    VIEWS

cdef enum:
    MAX_INLINE_VIEW_SIZE = 12

cdef struct ArrowView:
    # Arrow's string view. Up to MAX_INLINE_VIEW_SIZE bytes are stored in place of the last three fields.
    int32_t size
    int32_t prefix
    int32_t buffer
    int32_t offset

cdef struct Rows

cdef struct TupleField:
    const Rows *rows
    Py_ssize_t first  # The row number in rows of the first tuple's field.
    Key null_key  # The field of a null row. It is unresolved if that is not a scalar.

cdef struct Rows:
    LogicalType logical_type
    Layout layout
    Py_ssize_t first  # Valid row numbers are in range(first, first + count).
    Py_ssize_t count
    const char *data
    Py_ssize_t stride
    Py_ssize_t width  # The size of a FIXED or PADDED row, or the stride between the integers of a pair.
    const uint8_t *validity  # Arrow's bitmap, with a 0 bit for each null row. May be NULL.
    const uint8_t *mask  # pandas' mask, with a nonzero byte for each null row. May be NULL.
    Py_ssize_t mask_stride
    const char *string_data
    int64_t string_data_size
    const char **buffers  # The string data of the VIEWS layout.
    const int64_t *buffer_sizes
    Py_ssize_t buffer_count
    const Rows *dictionary
    const TupleField *fields
    Py_ssize_t field_count
    bint has_object_fields
    Table *code_table  # For encoded rows, such as dates: the code of each raw value read so far. Or NULL.


@cython.final
cdef class Chunk:
    cdef Rows rows
    cdef object buffer_owner  # Owns the memory that rows points to.
    cdef object null  # The item of a null row.
    cdef Chunk dictionary
    cdef list field_chunks
    cdef readonly object decode_item  # With a code_table, decode_item(row, raw_value) gives the item.

cdef const Word *read_words(const Rows *rows, Py_ssize_t start, Py_ssize_t count, Word *buffer) noexcept nogil
cdef object get_row_item(Chunk chunk, Py_ssize_t row)


cdef inline bint has_word_rows(const Rows *rows) noexcept nogil:
    return rows.logical_type in (SIGNED, UNSIGNED, REAL, BOOLEAN, CODES)


cdef inline bint has_string_rows(const Rows *rows) noexcept nogil:
    return rows.logical_type in (BINARY, UTF8, UTF32)


cdef inline bint has_object_rows(const Rows *rows) noexcept nogil:
    return rows.logical_type == OBJECTS or rows.has_object_fields


cdef inline bint has_nulls(const Rows *rows) noexcept nogil:
    return rows.validity != NULL or rows.mask != NULL


cdef inline bint get_bit(const uint8_t *bits, size_t index) noexcept nogil:
    return (bits[index >> 3] >> (index & 7)) & 1


cdef inline bint is_null(const Rows *rows, Py_ssize_t row) noexcept nogil:
    if rows.validity != NULL:
        return not get_bit(rows.validity, row)
    return rows.mask != NULL and rows.mask[row * rows.mask_stride] != 0


cdef union Number:
    int8_t int8
    int16_t int16
    int32_t int32
    uint8_t uint8
    uint16_t uint16
    uint32_t uint32
    float float32
    uint64_t word64


cdef inline Word load_number(const char *data, Layout layout) noexcept nogil:
    """Load a possibly unaligned number, and widen it to a Word."""
    cdef Number number
    cdef Word word
    if layout == WORD64:
        memcpy(&word, data, 8)
    elif layout == INT8 or layout == UINT8:
        memcpy(&number, data, 1)
        word.integer = <int64_t>number.int8 if layout == INT8 else <int64_t>number.uint8
    elif layout == INT16 or layout == UINT16:
        memcpy(&number, data, 2)
        word.integer = <int64_t>number.int16 if layout == INT16 else <int64_t>number.uint16
    elif layout == INT32 or layout == UINT32:
        memcpy(&number, data, 4)
        word.integer = <int64_t>number.int32 if layout == INT32 else <int64_t>number.uint32
    else:
        memcpy(&number, data, 4)
        word.real = number.float32
    return word


cdef inline Word load_row_word(const Rows *rows, Py_ssize_t row) noexcept nogil:
    cdef Word word
    if rows.layout != BIT:
        return load_number(rows.data + row * rows.stride, rows.layout)
    word.integer = get_bit(<const uint8_t *>rows.data, row)
    return word


cdef inline Word load_second_word(const Rows *rows, Py_ssize_t row) noexcept nogil:
    return load_number(rows.data + row * rows.stride + rows.width, rows.layout)


cdef inline PyObject *get_row_object(const Rows *rows, Py_ssize_t row) noexcept nogil:
    return (<PyObject **>rows.data)[row]


cdef struct ByteSpan:
    const char *data
    Py_ssize_t size  # Negative if the row's range is outside its buffer.
    Py_ssize_t leading_size  # At least this many bytes before data are readable.


cdef inline ByteSpan get_offset_span(const Rows *rows, Py_ssize_t row, Layout layout) noexcept nogil:
    cdef Py_ssize_t stride = 4 if layout == INT32 else 8
    cdef uint64_t start = load_number(rows.data + row * stride, layout).integer
    cdef uint64_t stop = load_number(rows.data + (row + 1) * stride, layout).integer
    if start > stop or stop > <uint64_t>rows.string_data_size:
        return ByteSpan(NULL, -1, 0)
    return ByteSpan(rows.string_data + start, stop - start, start)


cdef inline ByteSpan get_view_span(const Rows *rows, Py_ssize_t row) noexcept nogil:
    cdef const char *data = rows.data + row * sizeof(ArrowView)
    cdef ArrowView view
    memcpy(&view, data, sizeof(ArrowView))
    if view.size <= MAX_INLINE_VIEW_SIZE:
        return ByteSpan(data + sizeof(view.size), view.size, row * sizeof(ArrowView))
    if not 0 <= view.buffer < rows.buffer_count:
        return ByteSpan(NULL, -1, 0)
    if not 0 <= view.offset <= rows.buffer_sizes[view.buffer] - view.size:
        return ByteSpan(NULL, -1, 0)
    return ByteSpan(rows.buffers[view.buffer] + view.offset, view.size, view.offset)


cdef inline ByteSpan get_fixed_span(const Rows *rows, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t offset = row * rows.stride
    return ByteSpan(rows.data + offset, rows.width, offset if rows.stride == rows.width else 0)


cdef inline ByteSpan strip_padding(const Rows *rows, ByteSpan span) noexcept nogil:
    cdef const char *data = span.data
    cdef Py_ssize_t size = span.size
    while size >= 8 and load_number(data + size - 8, WORD64).integer == 0:
        size -= 8
    if rows.logical_type == UTF32:
        if size and load_number(data + size - 4, UINT32).integer == 0:
            size -= 4
    else:
        while size and data[size - 1] == 0:
            size -= 1
    return ByteSpan(data, size, span.leading_size)


cdef inline ByteSpan get_row_span(const Rows *rows, Py_ssize_t row, Layout layout) noexcept nogil:
    """layout must equal rows.layout. A caller passes a constant to compile the tests away."""
    if layout == OFFSETS32:
        return get_offset_span(rows, row, INT32)
    if layout == OFFSETS64:
        return get_offset_span(rows, row, WORD64)
    if layout == VIEWS:
        return get_view_span(rows, row)
    if layout == PADDED:
        return strip_padding(rows, get_fixed_span(rows, row))
    return get_fixed_span(rows, row)


cdef inline bint is_valid_code(const Rows *rows, int64_t code) noexcept nogil:
    return <uint64_t>code < <uint64_t>rows.dictionary.count
