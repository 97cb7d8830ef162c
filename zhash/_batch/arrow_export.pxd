from zhash._core.key cimport Zval
from zhash._core.table_object cimport TableObject

cimport cython


@cython.final
cdef class RowBuilder:
    # Builds one Arrow column from scalars, or one for each field of tuples.
    cdef list columns  # Of ColumnBuilders.
    cdef bint has_tuples
    cdef bint has_shape  # Whether has_tuples and the number of columns are known.
    cdef bint has_keys  # The items are keys, among which the null key may stand for a null.
    cdef size_t count
    cdef size_t expected_count
    cdef object arrow_type  # The requested type, or None.
    cdef bytearray null_flags  # For a struct type: a byte for each row.

cdef bint is_arrow_type(object dtype) except -1
cdef RowBuilder create_row_builder(object arrow_type, Py_ssize_t expected_count)
cdef int append_row_value(RowBuilder builder, Zval value) except -1  # May run Python code.
cdef object finish_typed_array(RowBuilder builder)
cdef object convert_to_arrow(TableObject table_object, object names)
