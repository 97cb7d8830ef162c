# Collects values into a list, or into a NumPy array of the narrowest dtype that preserves every value.

from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t

from zhash._core.compiler cimport likely
from zhash._core.cpython cimport get_float_value, incref, is_exact_float
from zhash._core.key cimport (
    FALSE_CODE, FLOAT, INT, OBJECT, TRUE_CODE, Word, Zval, constants, new_value_reference, unbox_zval,
)

cimport cython


cdef enum OutputType:
    INTS
    FLOATS  # May include ints that are exact as floats.
    BOOLS
    UNDETERMINED  # An array whose first value has not been appended.
    OBJECT_ITEMS
    LIST_ITEMS
    ARROW_ITEMS  # container is a RowBuilder, and the capacity is 0.

cdef enum:
    INT_CACHE_SIZE = 4096

cdef struct IntCacheEntry:
    int64_t number
    PyObject *boxed  # Borrowed from the result list.

cdef struct Output:
    OutputType item_type
    char *data
    Py_ssize_t count
    Py_ssize_t capacity
    uint8_t *int_bitmap  # Marks the ints among FLOATS, for a later conversion to OBJECT_ITEMS. May be NULL.


@cython.final
cdef class ResultBuilder:
    cdef Output output
    cdef object container
    cdef bytearray bitmap_owner
    cdef bint has_object_dtype
    cdef object typed_array  # With a dtype, a TypedArrayBuilder to which container is flushed. Or None.
    cdef IntCacheEntry *int_cache  # NULL unless the result is a long list.

cdef ResultBuilder new_result_builder(Py_ssize_t expected_count, bint as_array)
cdef int append_result_slow(ResultBuilder builder, Zval value) except -1
cdef object finish_result(ResultBuilder builder, object empty_dtype)


cdef inline bint is_numeric_output(const Output *output) noexcept nogil:
    """Only a numeric output can be written without the GIL."""
    return output.item_type in (INTS, FLOATS, BOOLS)


cdef inline bint is_exact_as_float(int64_t number) noexcept nogil:
    cdef double real = <double>number
    return real < 9223372036854775808.0 and <int64_t>real == number


cdef inline bint write_number(
    Output *output, OutputType item_type, Py_ssize_t row, Zval value
) noexcept nogil:
    """Return False if the array cannot store value exactly. item_type is output's, ideally a constant."""
    value = unbox_zval(value)
    if item_type == INTS:
        (<Word *>output.data)[row] = value.word
        return value.kind == INT
    if item_type == BOOLS:
        output.data[row] = value.word.object == constants[TRUE_CODE]
        return value.kind == OBJECT and (output.data[row] | (value.word.object == constants[FALSE_CODE]))
    if likely(value.kind == FLOAT):
        (<double *>output.data)[row] = value.word.real
    elif value.kind == INT and output.int_bitmap != NULL and is_exact_as_float(value.word.integer):
        (<double *>output.data)[row] = <double>value.word.integer
        output.int_bitmap[row >> 3] |= 1 << (row & 7)
    elif value.kind == OBJECT and is_exact_float(value.word.object):  # A NaN.
        (<double *>output.data)[row] = get_float_value(value.word.object)
    else:
        return False
    return True


cdef inline PyObject *box_shared_value(ResultBuilder builder, Zval value) except NULL:
    """Return a new reference. Codes and counts repeat, so sharing their int objects saves time and memory."""
    cdef IntCacheEntry *entry
    cdef PyObject *boxed
    if value.kind != INT or not builder.int_cache:
        return new_value_reference(value)
    entry = &builder.int_cache[value.word.integer & (INT_CACHE_SIZE - 1)]
    boxed = entry.boxed
    if likely(boxed and entry.number == value.word.integer):
        incref(boxed)
    else:
        boxed = new_value_reference(value)
        entry[0] = IntCacheEntry(value.word.integer, boxed)
    return boxed


cdef inline int append_result(ResultBuilder builder, Zval value) except -1:
    """Append value, which is borrowed. May run Python code."""
    cdef Output *output = &builder.output
    if likely(output.count < output.capacity):
        if output.item_type == LIST_ITEMS:
            (<PyObject **>output.data)[output.count] = box_shared_value(builder, value)
            output.count += 1
            return 0
        if is_numeric_output(output) and write_number(output, output.item_type, output.count, value):
            output.count += 1
            return 0
    return append_result_slow(builder, value)
