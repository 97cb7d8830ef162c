"""Creates, widens and grows the result of a ResultBuilder. NumPy is imported only to create an array."""

from zhash._core.runtime import import_module_before_fork


cdef extern from "Python.h":
    void PyObject_GC_Track(void *obj)
    void PyObject_GC_UnTrack(void *obj)

cdef enum:
    INITIAL_CAPACITY = 1024  # For an array of unknown length.
    ROWS_PER_CAST = 1 << 17  # The number of values buffered before each cast to the caller's dtype.

cdef dict DTYPES = {INTS: "int64", FLOATS: "float64", BOOLS: "bool", OBJECT_ITEMS: "object"}

import_module_before_fork("zhash._batch.casting")


@cython.final
@cython.no_gc  # Otherwise gc.get_referents() could expose a list with NULL items.
cdef class ResultBuilder:
    def __dealloc__(self):
        PyMem_Free(self.int_cache)


cdef ResultBuilder new_result_builder(Py_ssize_t expected_count, bint as_array):
    """expected_count is an estimate of the result's length, or negative if that is unknown."""
    cdef ResultBuilder builder = ResultBuilder.__new__(ResultBuilder)
    if as_array:
        builder.output.item_type = UNDETERMINED
        builder.output.capacity = expected_count if expected_count > 0 else INITIAL_CAPACITY
        return builder
    builder.output.item_type, builder.output.capacity = LIST_ITEMS, max(expected_count, 0)
    builder.container = PyList_New(builder.output.capacity)
    PyObject_GC_UnTrack(<PyObject *>builder.container)  # Untracked while it has NULL items.
    builder.output.data = <char *>PySequence_Fast_ITEMS(builder.container)
    if expected_count > INT_CACHE_SIZE:
        builder.int_cache = <IntCacheEntry *>PyMem_Calloc(INT_CACHE_SIZE, sizeof(IntCacheEntry))
    return builder


cdef ResultBuilder create_arrow_builder(Py_ssize_t expected_count, object arrow_type):
    cdef ResultBuilder builder = ResultBuilder.__new__(ResultBuilder)
    builder.output.item_type, builder.container = ARROW_ITEMS, create_row_builder(arrow_type, expected_count)
    return builder


cdef ResultBuilder create_typed_builder(Py_ssize_t expected_count, object dtype):
    import numpy

    from zhash._batch.casting import TypedArrayBuilder

    dtype = numpy.dtype(dtype)
    cdef ResultBuilder builder = new_result_builder(expected_count, True)
    builder.has_object_dtype = dtype.kind == "O"
    if not builder.has_object_dtype:
        builder.typed_array = TypedArrayBuilder(dtype, max(expected_count, 0))
        if expected_count < 0 or builder.output.capacity > ROWS_PER_CAST:
            builder.output.capacity = ROWS_PER_CAST
    return builder


cdef char *get_array_data(object array) except NULL:
    """The pointer stays valid, because no other code has a reference to array."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_WRITABLE)
    cdef char *data = <char *>view.buf
    PyBuffer_Release(&view)
    return data


cdef inline void set_object(char *data, Py_ssize_t row, object value) noexcept:
    cdef PyObject *previous = (<PyObject **>data)[row]
    incref(<PyObject *>value)
    (<PyObject **>data)[row] = <PyObject *>value
    decref(previous)


cdef inline Py_ssize_t write_values(
    Output output, OutputType item_type, Table table, const int32_t *indices, Py_ssize_t count, Zval default
) noexcept nogil:
    """Write the values at indices, up to the first that write_number() rejects. Return how many.

    output and table are passed by value, so that their fields stay in registers.
    """
    cdef Py_ssize_t i = 0
    while i < count:
        while item_type == INTS and likely(indices[i] >= 0 and get_value(&table, indices[i]).kind == INT):
            (<Word *>output.data)[output.count + i] = get_value(&table, indices[i]).word
            i += 1
            if i == count:
                return i
        if indices[i] == NEEDS_SLOW_PATH or not write_number(
            &output, item_type, output.count + i,
            get_value(&table, indices[i]) if indices[i] >= 0 else default,
        ):
            return i
        i += 1
    return i


cdef object box_output_number(const Output *output, Py_ssize_t row):
    if output.item_type == BOOLS:
        return output.data[row] != 0
    if output.item_type == INTS:
        return (<Word *>output.data)[row].integer
    if output.int_bitmap != NULL and get_bit(output.int_bitmap, row):
        return <int64_t>(<Word *>output.data)[row].real
    return (<Word *>output.data)[row].real


cdef int allocate_array(ResultBuilder builder, OutputType item_type) except -1:
    """Allocate the array for the first value, or convert a numeric array to OBJECT_ITEMS."""
    import numpy
    array = numpy.empty(builder.output.capacity, DTYPES[item_type])
    cdef char *data = get_array_data(array)
    cdef Py_ssize_t row
    for row in range(builder.output.count):  # NumPy's astype() can run out of memory without raising.
        set_object(data, row, box_output_number(&builder.output, row))
    builder.output.data, builder.output.item_type, builder.output.int_bitmap = data, item_type, NULL
    builder.container, builder.bitmap_owner = array, None
    return 0


cdef int resize_int_bitmap(ResultBuilder builder) except -1:
    if builder.bitmap_owner is None:
        builder.bitmap_owner = bytearray(builder.output.capacity // 8 + 1)
    else:
        builder.bitmap_owner.extend(bytes(builder.output.capacity // 8 + 1 - len(builder.bitmap_owner)))
    builder.output.int_bitmap = <uint8_t *><char *>builder.bitmap_owner
    return 0


cdef bint try_convert_to_floats(ResultBuilder builder) except -1:
    """Convert INTS to FLOATS in place. Return False, changing nothing, if an int would be rounded."""
    cdef Word *words = <Word *>builder.output.data
    cdef Py_ssize_t row, count = builder.output.count
    for row in range(count):
        if not is_exact_as_float(words[row].integer):
            return False
    resize_int_bitmap(builder)
    for row in range(count):
        words[row].real = <double>words[row].integer
    memset(builder.output.int_bitmap, 0xFF, <size_t>count // 8)
    builder.output.int_bitmap[count // 8] = (1 << (count % 8)) - 1
    builder.output.item_type = FLOATS
    return True


cdef OutputType get_output_type(object value) noexcept:
    if unbox_zval(borrow_zval(value)).kind == INT:
        return INTS
    return FLOATS if type(value) is float else BOOLS if type(value) is bool else OBJECT_ITEMS


cdef int widen_output(ResultBuilder builder, object value) except -1:
    cdef OutputType item_type = builder.output.item_type, value_type = get_output_type(value)
    if item_type == UNDETERMINED:
        return allocate_array(builder, OBJECT_ITEMS if builder.has_object_dtype else value_type)
    if item_type == FLOATS and value_type == INTS and is_exact_as_float(value):
        return resize_int_bitmap(builder)
    if item_type == INTS and value_type == FLOATS and try_convert_to_floats(builder):
        return 0
    return allocate_array(builder, OBJECT_ITEMS)


cdef object trim_array(ResultBuilder builder):
    cdef Output *output = &builder.output
    if output.count < output.capacity:
        builder.container.resize(output.count, refcheck=False)
    dtype = DTYPES[output.item_type]  # Differs from the container's after try_convert_to_floats().
    return builder.container if builder.container.dtype == dtype else builder.container.view(dtype)


cdef int ensure_capacity(ResultBuilder builder) except -1:
    cdef Output *output = &builder.output
    if builder.typed_array is not None:
        builder.typed_array.append_values(trim_array(builder))
        output.item_type, output.count = UNDETERMINED, 0
        return 0
    builder.container.resize(2 * output.capacity, refcheck=False)
    output.data, output.capacity = get_array_data(builder.container), 2 * output.capacity
    return resize_int_bitmap(builder) if output.int_bitmap != NULL else 0


cdef int append_result_slow(ResultBuilder builder, Zval borrowed) except -1:
    cdef Output *output = &builder.output
    if output.item_type == ARROW_ITEMS:
        return append_row_value(<RowBuilder>builder.container, borrowed)
    value = box_zval(borrowed)  # NumPy may run code that releases the caller's reference.
    if output.item_type == LIST_ITEMS:
        builder.container.append(value)
    else:
        if output.count == output.capacity:
            ensure_capacity(builder)
        while output.item_type != OBJECT_ITEMS and (
            output.item_type == UNDETERMINED
            or not write_number(output, output.item_type, output.count, borrow_zval(value))
        ):
            widen_output(builder, value)
        if output.item_type == OBJECT_ITEMS:
            set_object(output.data, output.count, value)
    output.count += 1
    return 0


cdef bint can_convert_to_floats(const Output *output) except -1:
    """Whether OBJECT_ITEMS are floats mixed with ints that are exact as floats, such as 2**64."""
    cdef bint has_float = False
    cdef Py_ssize_t row
    for row in range(output.count):
        value = <object>(<PyObject **>output.data)[row]
        if type(value) is float:
            has_float = True
        elif type(value) is not int or abs(value) > DBL_MAX or float(value) != value:
            return False
    return has_float


cdef object finish_result(ResultBuilder builder, object empty_dtype):
    cdef Output *output = &builder.output
    if output.item_type == ARROW_ITEMS:
        return finish_typed_array(<RowBuilder>builder.container)
    if output.item_type == LIST_ITEMS:
        del builder.container[output.count:]
        PyObject_GC_Track(<PyObject *>builder.container)
        return builder.container
    if builder.typed_array is not None:
        if output.count:
            builder.typed_array.append_values(trim_array(builder))
        return builder.typed_array.finish_array()
    if output.count == 0:
        import numpy
        return numpy.empty(0, "object" if builder.has_object_dtype else empty_dtype)
    if output.item_type == OBJECT_ITEMS and not builder.has_object_dtype and can_convert_to_floats(output):
        return trim_array(builder).astype("float64")
    return trim_array(builder)
