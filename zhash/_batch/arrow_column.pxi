"""Builds one Arrow array from fields. Unless its type is set, the first non-null field decides it."""

from zhash._batch.scalars import convert_numpy_number, is_null_scalar


cdef extern from "Python.h":
    int PyByteArray_Resize(object array, Py_ssize_t size) except -1

cdef enum ColumnType:
    NULLS
    INT64S
    UINT64S
    DOUBLES
    BOOLEANS
    TEXTS
    BINARIES
    UUIDS
    PYTHON_OBJECTS  # They are collected in a list, which pyarrow converts.

cdef tuple TYPE_NAMES = ("None", "int", "uint", "float", "bool", "str", "bytes", "UUID", "object")


@cython.final
@cython.internal
cdef class ColumnBuilder:
    cdef ColumnType column_type
    cdef bint is_type_fixed  # If so, a number is converted between int and float where that is exact.
    cdef bint has_keys
    cdef bint has_negative
    cdef size_t count
    cdef size_t capacity
    cdef bytearray validity  # None until the first null.
    cdef bytearray data  # Each row's value or, for strings, each row's offset and then the end.
    cdef bytearray string_data
    cdef size_t string_size
    cdef list objects
    cdef str object_description
    cdef object null_key_rows  # The rows of null keys that precede the first other field, or None.


class ColumnTypeError(Exception):
    """A field does not fit its column. The arguments describe the field and the column."""


cdef inline bint has_strings(ColumnBuilder column) noexcept:
    return column.column_type == TEXTS or column.column_type == BINARIES


cdef inline size_t get_data_size(ColumnBuilder column, size_t row_count) noexcept:
    if column.column_type == BOOLEANS:
        return (row_count + 7) // 8
    return 16 * row_count if column.column_type == UUIDS else 8 * (row_count + has_strings(column))


cdef inline char *get_row_address(ColumnBuilder column, size_t row, size_t width) noexcept:
    return PyByteArray_AS_STRING(column.data) + row * width


cdef int resize_bitmap(bytearray bitmap, size_t row_count, char filler) except -1:
    cdef size_t old_size = len(bitmap), size = (row_count + 7) // 8
    PyByteArray_Resize(bitmap, size)
    if size > old_size:
        memset(PyByteArray_AS_STRING(bitmap) + old_size, filler, size - old_size)
    return 0


cdef int resize_column(ColumnBuilder column, size_t capacity) except -1:
    if column.column_type == BOOLEANS:
        resize_bitmap(column.data, capacity, 0)
    elif column.data is not None:
        PyByteArray_Resize(column.data, get_data_size(column, capacity))
    if column.validity is not None:
        resize_bitmap(column.validity, capacity, -1)
    column.capacity = capacity
    return 0


cdef int set_column_type(ColumnBuilder column, ColumnType column_type) except -1:
    """Every row so far is null."""
    column.column_type = column_type
    if column_type == PYTHON_OBJECTS:
        column.objects = [None] * <Py_ssize_t>column.count
    else:
        column.data, column.string_data = bytearray(get_data_size(column, column.count)), bytearray()
        resize_column(column, column.capacity)
    if column_type == DOUBLES:
        for row in column.null_key_rows or ():
            restore_nan(column, row)
    column.null_key_rows = None
    return 0


cdef void restore_nan(ColumnBuilder column, size_t row) noexcept:
    (<double *>get_row_address(column, row, 8))[0] = NAN
    PyByteArray_AS_STRING(column.validity)[row // 8] |= 1 << (row % 8)


cdef int append_null(ColumnBuilder column) except -1:
    cdef size_t row = column.count, width = 16 if column.column_type == UUIDS else 8
    if column.validity is None:
        column.validity = bytearray()
        resize_column(column, column.capacity)
    PyByteArray_AS_STRING(column.validity)[row // 8] &= ~(1 << (row % 8))
    if has_strings(column):
        store_word(get_row_address(column, row + 1, 8), column.string_size)
    elif column.column_type == PYTHON_OBJECTS:
        column.objects.append(None)
    elif column.column_type != NULLS and column.column_type != BOOLEANS:
        memset(get_row_address(column, row, width), 0, width)
    return 0


# ---- Strings


cdef inline char *reserve_string_data(ColumnBuilder column, size_t size) except NULL:
    """Extrapolate from the rows so far, so that the buffer rarely grows and has little unused memory."""
    cdef size_t needed_size = column.string_size + size + FIELD_PADDING, estimate
    if unlikely(needed_size > <size_t>PyByteArray_GET_SIZE(column.string_data)):
        estimate = <size_t>(1.02 * needed_size / (column.count + 1) * column.capacity)
        estimate = max(min(estimate, 8 * needed_size), needed_size + needed_size // 8)
        PyByteArray_Resize(column.string_data, estimate)
    return PyByteArray_AS_STRING(column.string_data) + column.string_size


cdef char *write_utf8(char *output, StringView string) noexcept:
    """Return the end of the output, or NULL for a surrogate."""
    cdef size_t width = 1 << (string.string_kind - LATIN1), i
    cdef uint32_t character
    cdef int remaining_count
    for i in range(string.size // width):
        character = 0
        memcpy(&character, string.data + i * width, width)
        if 0xD800 <= character <= 0xDFFF:
            return NULL
        remaining_count = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000)
        output[0] = character >> (6 * remaining_count)
        output[0] |= 0xFF80 >> remaining_count if remaining_count else 0
        output += 1
        while remaining_count:
            remaining_count -= 1
            output[0] = 0x80 | ((character >> (6 * remaining_count)) & 0x3F)
            output += 1
    return output


cdef inline int append_string(ColumnBuilder column, const Key *field, StringView string) except -1:
    cdef char *start
    cdef char *end
    if string.string_kind == BYTES or (string.string_kind == LATIN1 and has_ascii_data(field)):
        start = reserve_string_data(column, string.size)
        end = write_string_data(start, string)
    else:
        start = reserve_string_data(column, 2 * string.size)
        if not (end := write_utf8(start, string)):
            raise UnicodeError("a str that contains a surrogate has no UTF-8 encoding")
    column.string_size += end - start
    store_word(get_row_address(column, column.count + 1, 8), column.string_size)
    return 0


# ---- Any field


cdef int append_object(ColumnBuilder column, object obj) except -1:
    from zhash._batch.arrow_types import describe_object_type

    description = describe_object_type(obj)
    if column.object_description is None:
        column.object_description = description
    elif description != column.object_description:
        raise ColumnTypeError(description, column.object_description)
    column.objects.append(obj)
    return 0


cdef inline ColumnType get_field_type(const Key *field, const StringView *string) noexcept:
    if field.kind == INT_KEY:
        return INT64S
    if is_string_kind(field.kind):
        return BINARIES if string.string_kind == BYTES else TEXTS
    if field.kind == CONSTANT_KEY:
        return NULLS if field.first == NONE_CODE else DOUBLES if field.first == NAN_CODE else BOOLEANS
    if field.kind == FLOAT_KEY:
        return DOUBLES
    return UUIDS if is_uuid_kind(field.kind) else UINT64S if field.kind == UNSIGNED_KEY else PYTHON_OBJECTS


cdef inline int write_row(ColumnBuilder column, const Key *field, StringView string) except -1:
    """field has the column's type, which is not NULLS or PYTHON_OBJECTS."""
    cdef size_t row = column.count, i
    cdef char *address
    if has_strings(column):
        append_string(column, field, string)
    elif column.column_type == BOOLEANS:
        get_row_address(column, row // 8, 1)[0] |= (field.first == TRUE_CODE) << (row % 8)
    elif column.column_type == UUIDS:
        address = get_row_address(column, row, 16)
        for i in range(8):  # Arrow stores the most significant byte first.
            address[7 - i], address[15 - i] = field.second >> (8 * i), field.first >> (8 * i)
    elif unlikely(field.kind == CONSTANT_KEY):
        (<double *>get_row_address(column, row, 8))[0] = NAN
    else:
        store_word(get_row_address(column, row, 8), field.first)
        column.has_negative |= field.kind == INT_KEY and field.first < 0
    return 0


cdef bint try_convert_number(ColumnBuilder column, Key *field) except -1:
    """Convert field, an int or a float, to the column's other type of number if that is exact."""
    cdef ColumnType column_type = column.column_type
    cdef bint can_be_unsigned = column_type == INT64S and not (column.is_type_fixed or column.has_negative)
    if field.kind == UNSIGNED_KEY and can_be_unsigned:
        column.column_type = UINT64S
        return True
    if field.kind == INT_KEY and column_type == UINT64S:
        return field.first >= 0
    if not column.is_type_fixed or field.kind == CONSTANT_KEY:
        return False
    number = box_key(field)
    if column_type == DOUBLES:
        make_float_key(number, field)
        return get_key_double(field) == number
    if column_type not in (INT64S, UINT64S) or field.kind != FLOAT_KEY or not number.is_integer():
        return False
    number = int(number)
    if not try_make_field(<PyObject *>number, field):
        return False
    return field.kind == INT_KEY if column_type == INT64S else number >= 0


cdef int append_other_object(ColumnBuilder column, object obj) except -1:
    """obj is not a scalar in the sense of a record."""
    cdef Key field
    if type(obj) is float or is_null_scalar(obj):
        make_constant_key(NAN_CODE if isinstance(obj, float) else NONE_CODE, &field)
        return write_field_row(column, &field)
    if column.is_type_fixed and column.column_type != PYTHON_OBJECTS:
        converted = convert_numpy_number(obj)
        if try_make_field(<PyObject *>converted, &field) or type(converted) is float:
            return write_field_row(column, &field)
    if type(obj) is int:
        raise ColumnTypeError("int of over 64 bits", "Arrow integers")
    if column.column_type == NULLS:
        set_column_type(column, PYTHON_OBJECTS)
    if column.column_type != PYTHON_OBJECTS:
        raise ColumnTypeError(type(obj).__name__, TYPE_NAMES[column.column_type])
    return append_object(column, obj)


cdef int write_mismatched_row(
    ColumnBuilder column, Key field, ColumnType field_type, StringView string
) except -1:
    cdef bint is_nan = field.kind == CONSTANT_KEY and field.first == NAN_CODE
    if field_type == PYTHON_OBJECTS:
        return append_other_object(column, <object>field.object)
    if field_type == NULLS:
        return append_null(column)
    if is_nan and column.has_keys:  # In pandas, NaN is the null of a str column too.
        if column.column_type == NULLS:
            column.null_key_rows = column.null_key_rows or []
            column.null_key_rows.append(column.count)
        return append_null(column)
    if column.column_type == NULLS:
        set_column_type(column, field_type)
    elif column.column_type == PYTHON_OBJECTS:
        raise ColumnTypeError(TYPE_NAMES[field_type], column.object_description or "objects")
    elif field_type not in (INT64S, UINT64S, DOUBLES) or not try_convert_number(column, &field):
        raise ColumnTypeError(TYPE_NAMES[field_type], TYPE_NAMES[column.column_type])
    return write_row(column, &field, string)


cdef int write_field_row(ColumnBuilder column, Key *field) except -1:
    cdef uint64_t scratch[3]
    cdef StringView string = StringView(NULL, 0, BYTES)
    if is_string_kind(field.kind):
        load_string_data(field)
        scratch[0] = 0
        string = get_key_string(field, &scratch[1])
    cdef ColumnType field_type = get_field_type(field, &string)
    if likely(field_type == column.column_type and field_type != NULLS and field_type != PYTHON_OBJECTS):
        return write_row(column, field, string)
    return write_mismatched_row(column, field[0], field_type, string)


cdef inline int append_field(ColumnBuilder column, Key *field) except -1:
    """May run Python code, if field is an OBJECT_KEY."""
    if unlikely(column.count == column.capacity):
        resize_column(column, column.capacity + column.capacity // 2 + 64)
    write_field_row(column, field)
    column.count += 1
    return 0


cdef ColumnBuilder create_column_builder(size_t capacity, bint has_keys, str type_name):
    """type_name is one of TYPE_NAMES, or None to infer it."""
    cdef ColumnBuilder column = ColumnBuilder.__new__(ColumnBuilder)
    column.capacity, column.has_keys, column.is_type_fixed = capacity, has_keys, type_name is not None
    if type_name is not None:
        set_column_type(column, <ColumnType><int>TYPE_NAMES.index(type_name))
    return column


cdef object finish_column(ColumnBuilder column):
    from zhash._batch.arrow_types import build_array, build_object_array

    if column.null_key_rows:
        set_column_type(column, DOUBLES)
    if column.column_type == PYTHON_OBJECTS:
        return build_object_array(column.objects)
    resize_column(column, column.count)
    buffers = [column.validity, column.data]
    if has_strings(column):
        PyByteArray_Resize(column.string_data, column.string_size)
        buffers.append(column.string_data)
    return build_array(TYPE_NAMES[column.column_type], column.count, buffers)
