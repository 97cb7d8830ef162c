# A Column is a cursor over an argument of a batch call, of any iterable type.

from cpython.object cimport PyObject

from zhash._core.key cimport Zval

cimport cython


cdef enum:
    READ_AHEAD = 64  # The number of items fetched at once from a built-in collection.

cpdef enum ColumnRole:
    KEY_COLUMN  # May have integer pairs as rows, and may not be a str or bytes.
    VALUE_COLUMN  # Any other argument: values, amounts or positions.

cdef enum SourceKind:
    CHUNKS  # source is an iterator of Chunks.
    SEQUENCE  # source is an exact list or tuple.
    COLLECTION  # source is an iterator that runs no Python code.
    ITERATOR  # source may read the table between items, so it is read one item at a time.
    PRIVATE_ITERATOR  # source has no reference to the table.


@cython.final
cdef class Column:
    cdef object source
    cdef SourceKind source_kind
    cdef Chunk chunk  # The fetched rows: a Chunk from source, or a Chunk over `items`.
    cdef Py_ssize_t row  # The next row number in chunk.
    cdef Py_ssize_t end
    cdef Py_ssize_t position  # The total number of rows consumed.
    cdef Py_ssize_t length  # -1 if unknown.
    cdef bint is_array  # True for a library's column: its NaNs are one key, and the result is an array.
    cdef PyObject *items[READ_AHEAD]  # The first item_count elements each own a reference.
    cdef Py_ssize_t item_count

cdef Column open_column(object source, ColumnRole role, str name)
cdef Column open_collection(object collection)
cdef Column open_array(object chunks, Py_ssize_t length)
cdef bint is_key_column(object source) except -1
cdef bint is_key_frame(object source) except -1
cdef bint is_scalar(object source) except -1
cdef int fetch_rows(Column column) except -1
cdef Py_ssize_t read_values(Column column, Py_ssize_t count, Zval *values) except -1


cdef inline Column open_keys(object keys):
    return open_column(keys, KEY_COLUMN, "keys")


cdef inline Py_ssize_t count_ready_rows(Column column) except -1:
    """Return the size of the row batch at column.row, or 0 at the end. May run Python code."""
    if column.row == column.end:
        fetch_rows(column)
    return min(column.end - column.row, <Py_ssize_t>ROW_BATCH_SIZE)


cdef inline void skip_rows(Column column, Py_ssize_t count) noexcept nogil:
    column.row += count
    column.position += count
