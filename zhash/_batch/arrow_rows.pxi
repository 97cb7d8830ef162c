"""Splits keys and values into Arrow columns: to_arrow(), and get_many() with a pyarrow type."""

import reprlib
import sys


cdef enum:
    SIGNAL_INTERVAL = 1 << 16


@cython.final
cdef class RowBuilder:
    pass


cdef bint is_arrow_type(object dtype) except -1:
    return isinstance(dtype, getattr(sys.modules.get("pyarrow"), "DataType", ()))


cdef RowBuilder create_inferring_builder(size_t expected_count, bint has_keys):
    cdef RowBuilder builder = RowBuilder.__new__(RowBuilder)
    builder.columns, builder.expected_count, builder.has_keys = [], expected_count, has_keys
    return builder


cdef RowBuilder create_row_builder(object arrow_type, Py_ssize_t expected_count):
    from zhash._batch.arrow_types import get_type_name, list_field_types

    cdef RowBuilder builder = create_inferring_builder(max(expected_count, 0), False)
    field_types = list_field_types(arrow_type)
    builder.arrow_type, builder.has_shape, builder.has_tuples = arrow_type, True, field_types is not None
    builder.null_flags = bytearray() if builder.has_tuples else None
    for column_type in field_types if builder.has_tuples else (arrow_type,):
        type_name = get_type_name(column_type)
        builder.columns.append(create_column_builder(builder.expected_count, False, type_name))
    return builder


cdef inline ColumnBuilder get_column(RowBuilder builder, Py_ssize_t number):
    return <ColumnBuilder>builder.columns[number]


cdef str describe_shape(bint is_tuple_row, Py_ssize_t column_count):
    return f"tuple of {column_count}" if is_tuple_row else "scalar"


cdef int set_shape(RowBuilder builder, bint is_tuple_row, Py_ssize_t column_count) except -1:
    """Create the columns for the first row that is not None, or raise for a later one."""
    cdef Key null
    cdef size_t _row
    if builder.has_shape:
        expected = describe_shape(builder.has_tuples, len(builder.columns))
        raise ColumnTypeError(describe_shape(is_tuple_row, column_count), expected)
    builder.has_shape, builder.has_tuples = True, is_tuple_row
    make_constant_key(NONE_CODE, &null)
    for _ in range(column_count):
        builder.columns.append(create_column_builder(builder.expected_count, builder.has_keys, None))
        for _row in range(builder.count):
            append_field(builder.columns[len(builder.columns) - 1], &null)
    return 0


cdef inline int check_shape(RowBuilder builder, bint is_tuple_row, Py_ssize_t column_count) except -1:
    if builder.has_shape and builder.has_tuples == is_tuple_row and len(builder.columns) == column_count:
        return 0
    return set_shape(builder, is_tuple_row, column_count)


cdef int append_tuple(RowBuilder builder, Key item) except -1:
    """item is a tuple of any kind."""
    cdef FieldScratch scratch
    cdef FieldReader reader = open_tuple_object(item.object) if item.object else open_fields(&item, &scratch)
    cdef Py_ssize_t field_count = count_fields(reader), i
    cdef Key field
    check_shape(builder, True, field_count)
    for i in range(field_count):
        read_next_field(&reader, &field)
        append_field(get_column(builder, i), &field)
    return 0


cdef inline int append_row(RowBuilder builder, Key *item) except -1:
    """item's object, if it has one, must stay alive."""
    cdef bint is_none = item.kind == CONSTANT_KEY and item.first == NONE_CODE
    cdef FieldScratch scratch
    cdef FieldReader reader
    cdef Py_ssize_t i
    if unlikely(is_none):
        for i in range(len(builder.columns)):
            append_field(get_column(builder, i), item)
    elif is_tuple_key(item) and (builder.arrow_type is None or builder.has_tuples):
        append_tuple(builder, item[0])
    else:
        check_shape(builder, False, 1)
        if unlikely(is_tuple_key(item)):  # For a list type.
            row = box_key(item)
            item[0] = Key(<PyObject *>row, 0, 0, 0, OBJECT_KEY)
        elif unlikely(is_record_kind(item.kind) and item.kind != UUID_KEY):
            reader = open_fields(item, &scratch)
            read_next_field(&reader, item)
        append_field(get_column(builder, 0), item)
    if unlikely(builder.null_flags is not None):
        builder.null_flags.append(is_none)
    builder.count += 1
    return 0


cdef inline bint is_tuple_key(const Key *item) noexcept:
    if item.kind == OBJECT_KEY:
        return is_tuple(item.object)
    return item.kind == PAIR_KEY or (is_record_kind(item.kind) and not is_scalar_record(item))


cdef int append_row_value(RowBuilder builder, Zval value) except -1:
    cdef Key item
    _owner = <object>value.word.object if value.kind == OBJECT else None
    make_key_from_value(value, &item)
    try:
        return append_row(builder, &item)
    except ColumnTypeError:
        text = reprlib.repr(box_zval(value))
    raise ValueError(f"dtype {builder.arrow_type} cannot represent the value {text} exactly")


cdef object finish_typed_array(RowBuilder builder):
    from zhash._batch.arrow_types import build_struct_array, cast_array_exactly

    arrays = list(finish_columns(builder, "value").values())
    if builder.has_tuples:
        return build_struct_array(arrays, builder.arrow_type, builder.null_flags)
    return cast_array_exactly(arrays[0], builder.arrow_type)


cdef dict finish_columns(RowBuilder builder, str name):
    cdef dict arrays = {}
    if not builder.has_shape:
        set_shape(builder, False, 1)
    for number, column in enumerate(builder.columns):
        arrays[f"{name}_{number}" if builder.has_tuples else name] = finish_column(column)
    return arrays


cdef dict export_entries(const Table *table, bint has_keys):
    """Return the columns of a snapshot's keys or values, by name."""
    cdef RowBuilder builder = create_inferring_builder(table.count, has_keys)
    cdef size_t offset = 0, index = 0
    cdef Key item
    try:
        while advance_to_entry(table, &offset, &index):
            if has_keys:
                get_entry_key(table, index, &item)
            else:
                make_key_from_value(get_value(table, index), &item)
            append_row(builder, &item)
            if unlikely(builder.count % SIGNAL_INTERVAL == 0):
                PyErr_CheckSignals()
    except (ColumnTypeError, UnicodeError) as error:
        subject = f"{'the key' if has_keys else 'the value of'} {reprlib.repr(box_entry_key(table, index))}"
        if isinstance(error, UnicodeError):
            raise ValueError(f"cannot convert {subject} to Arrow: {error}") from None
        cause = " in a column of ".join(error.args)
        raise TypeError(f"cannot convert {subject} to Arrow: {cause}") from None
    return finish_columns(builder, "key" if has_keys else "value")


cdef object convert_to_arrow(TableObject table_object, object names):
    from zhash._batch.arrow_types import build_table, check_names

    names = check_names(names)
    cdef TableObject snapshot = lock_and_take_snapshot(table_object)
    columns = export_entries(get_table(snapshot), True)
    if not omits_values(get_table(snapshot)):
        columns.update(export_entries(get_table(snapshot), False))
    return build_table(columns, names, not get_table(snapshot).count)
