"""The pickle format of a large table: one column of keys and one of values, independent of the layout.

A column is a list or, if none of its items needs an object, packed bytes. The bytes are 16 zeros, then
each item, then 8 zeros. An item is a field, as _core/field_header.pxi defines it, with three additions.
Released pickles contain them, so they must not change:

    138         a pair, as two int fields
    146         any other tuple: an int field with its size, then its fields
    a string    if it is UCS-2 or UCS-4, and over 16 bytes, its data is aligned to 4 bytes
"""

from zhash._containers.pickle_state import PickledCall


cdef extern from "Python.h":
    int PyByteArray_Resize(object array, Py_ssize_t size) except -1
    object PyPickleBuffer_FromObject(object source)

cdef enum:
    PAIR_TAG = 138
    TUPLE_TAG = 146
    PREFIX_SIZE = FIELD_PADDING
    SUFFIX_SIZE = 8
    MAX_ITEM_OVERHEAD = 64  # Exceeds the size of any item, excluding its string data or fields.


cdef inline bint is_aligned_string(size_t size, int string_kind) noexcept:
    return size > INLINE_SIZE and string_kind > LATIN1


# ---- Packing

cdef inline size_t get_variable_size(const Key *item) noexcept:
    return get_arena_size(item.second) if uses_arena(item.kind) or item.kind == RECORD_OBJECT_KEY else 0


cdef char *write_tuple(char *output, Key item) noexcept:
    cdef size_t size = item.first & 15 if item.kind == SHORT_TUPLE_KEY else get_variable_size(&item)
    if item.kind == PAIR_KEY:
        output = write_tagged_word(output, PAIR_TAG, 0, 0)
    elif not is_scalar_record(&item):
        output = write_int_field(write_tagged_word(output, TUPLE_TAG, 0, 0), size)
    return write_fields(output, item)


cdef inline char *write_item(const char *start, char *output, const Key *item) noexcept:
    cdef StringView string
    if item.kind == PAIR_KEY or is_record_kind(item.kind):
        return write_tuple(output, item[0])
    if item.kind == LONG_STRING_KEY:
        string = get_key_string(item, NULL)
        if is_aligned_string(string.size, string.string_kind):
            output = <char *>memset(write_string_header(output, string), 0, 4)
            output += (start - output) & 3
            return <char *>memcpy(output, string.data, string.size) + string.size
    return write_field(output, item)


cdef inline bint try_make_value_item(Zval value, Key *item) noexcept:
    """Convert value to a Key for packing. Return False if value must be pickled as an object.

    That includes a value with other references, which would otherwise be unpickled as two objects.
    """
    make_key_from_value(value, item)
    return not (item.object and has_second_word(item.kind)) or get_refcount(item.object) == 1


cdef bytearray pack_column(const Table *table, ViewKind view_kind):
    """Return the packed keys or values, or None if any must be pickled as an object."""
    cdef bytearray column = bytearray(PREFIX_SIZE + 6 * <size_t>table.count + MAX_ITEM_OVERHEAD)
    cdef size_t offset = 0, index, used_size = PREFIX_SIZE, max_size
    cdef char *start = PyByteArray_AS_STRING(column)
    cdef Key item = Key(NULL, 0, 0, 0, 0)
    while advance_to_entry(table, &offset, &index):
        if view_kind == KEYS:
            get_entry_key(table, index, &item)
        elif not try_make_value_item(get_value(table, index), &item):
            return None
        if item.kind == OBJECT_KEY:
            return None
        if item.kind == RECORD_OBJECT_KEY and not is_smaller_unboxed(item, 0, True):
            return None  # pickle stores a shared field only once.
        load_string_data(&item)
        max_size = get_variable_size(&item) + MAX_ITEM_OVERHEAD
        if unlikely(used_size + max_size > <size_t>PyByteArray_GET_SIZE(column)):
            PyByteArray_Resize(column, 2 * used_size + max_size)
            start = PyByteArray_AS_STRING(column)
        used_size = write_item(start, start + used_size, &item) - start
    memset(start + used_size, 0, SUFFIX_SIZE)
    PyByteArray_Resize(column, used_size + SUFFIX_SIZE)
    return column


cdef object build_column(TableObject snapshot, ViewKind view_kind, int protocol):
    column = pack_column(&snapshot.table, view_kind)
    if column is None:
        return list_pickled_keys(snapshot) if view_kind == KEYS else build_element_list(snapshot, view_kind)
    return PyPickleBuffer_FromObject(memoryview(column).toreadonly()) if protocol >= 5 else bytes(column)


cdef bint should_pickle_as_columns(BaseMapping mapping, object state) except -1:
    """Whether the table is large, and unpickling needs to call no user-defined method to store its items."""
    cls = type(mapping)
    if mapping.table.count <= BOXED_CAPACITY or not is_compiled_method(cls.__setitem__):
        return False
    # _fill_columns() returns the state even if it is None, and pickle would pass that to these methods.
    return state is not None or not (hasattr(cls, "__setstate__") or hasattr(cls, "__getattr__"))


cdef object replace_items_with_snapshot(BaseMapping mapping, object reduce_value, int protocol):
    """Return reduce_value with its items taken from a snapshot, which other threads cannot change.

    A large table's items become columns. They are pickled inside the state, where they can still refer to
    the mapping. YAML, which requests protocol 2, cannot construct such a state.
    """
    cdef TableObject snapshot
    if type(reduce_value) is not tuple or len(reduce_value) != 5 or reduce_value[4] is None:
        return reduce_value
    if not is_unstarted_item_iterator(reduce_value[4], mapping):
        return reduce_value[:4] + (preserve_null_keys(lock_and_take_snapshot(mapping), reduce_value[4]),)
    snapshot = lock_and_take_snapshot(mapping)
    if protocol < 3 or not should_pickle_as_columns(mapping, reduce_value[2]):
        return reduce_value[:4] + (preserve_null_keys(snapshot, create_iterator(snapshot, ITEMS, False)),)
    box_shared_records(snapshot)
    keys, values = build_column(snapshot, KEYS, protocol), build_column(snapshot, VALUES, protocol)
    state = PickledCall(_fill_columns, mapping, snapshot.table.count, keys, values, reduce_value[2])
    return reduce_value[0], reduce_value[1], state, reduce_value[3]


# ---- Unpacking

@cython.final
@cython.internal
cdef class PickleColumnReader:
    cdef str name  # "key" or "value".
    cdef tuple objects  # None if the column is packed.
    cdef Py_buffer buffer
    cdef const char *cursor
    cdef const char *end  # The start of the SUFFIX_SIZE bytes of padding.

    def __cinit__(self, str name, column, Py_ssize_t count):
        self.name = name
        if type(column) is list:
            self.objects = tuple(column)
            if len(self.objects) != count:
                raise_invalid_column(self, f"it has {len(self.objects)} items, not {count}")
            return
        if type(column) is not bytes:  # A buffer may be unaligned, or change while it is read.
            column = bytes(memoryview(column))
        PyObject_GetBuffer(column, &self.buffer, PyBUF_SIMPLE)
        if not 0 <= count <= self.buffer.len - PREFIX_SIZE - SUFFIX_SIZE:
            raise_invalid_column(self, f"its {self.buffer.len} bytes cannot hold {count} items")
        self.cursor = <char *>self.buffer.buf + PREFIX_SIZE
        self.end = <char *>self.buffer.buf + self.buffer.len - SUFFIX_SIZE

    def __dealloc__(self):
        PyBuffer_Release(&self.buffer)


cdef int raise_invalid_column(PickleColumnReader reader, str cause) except -1:
    raise ValueError(f"invalid table pickle: the {reader.name} column is corrupt: {cause}")


cdef int raise_invalid_data(PickleColumnReader reader, const char *data) except -1:
    return raise_invalid_column(reader, f"invalid data at offset {data - <char *>reader.buffer.buf}")


cdef inline const char *read_bytes(PickleColumnReader reader, size_t size) except NULL:
    if unlikely(size > <size_t>(reader.end - reader.cursor)):
        raise_invalid_data(reader, reader.cursor)
    reader.cursor += size
    return reader.cursor - size


cdef inline int64_t read_int(PickleColumnReader reader) except? -1:
    cdef const char *field = read_bytes(reader, 1)
    cdef int64_t number
    if unlikely(not is_int_tag(field[0])):
        raise_invalid_data(reader, field)
    read_bytes(reader, <uint8_t>field[0] - INT_TAG + 1)
    read_int_field(field, &number)
    return number


cdef inline int read_string(PickleColumnReader reader, Key *item) except -1:
    cdef uint8_t tag = read_bytes(reader, 1)[0]
    cdef StringView string = StringView(NULL, tag & LONG_SIZE, tag >> 5)
    if string.size == LONG_SIZE:
        string.size = read_int(reader)
    if is_aligned_string(string.size, string.string_kind):
        read_bytes(reader, (<char *>reader.buffer.buf - reader.cursor) & 3)
    string.data = read_bytes(reader, string.size)
    if unlikely(not is_valid_string(string)):
        raise_invalid_data(reader, string.data)
    make_padded_string_key(string.data, string.size, string.string_kind, item)
    return 0


cdef int read_record_item(PickleColumnReader reader, size_t size, bint is_scalar, Key *item) except -1:
    cdef const char *fields = read_bytes(reader, size)
    cdef bint has_uuid = False
    if not are_valid_fields(fields, size, is_scalar, &has_uuid):
        raise_invalid_data(reader, fields)
    make_encoded_key(fields, size, is_scalar, item)
    return import_uuid_class() if has_uuid else 0


cdef inline int read_item(PickleColumnReader reader, Key *item) except -1:
    cdef uint8_t tag = reader.cursor[0]  # At the end, this reads the padding.
    cdef int64_t first
    if tag < INT_TAG:
        read_string(reader, item)
    elif likely(is_int_tag(tag)):
        make_int_key(read_int(reader), item)
    elif tag == PAIR_TAG or tag == TUPLE_TAG:
        read_bytes(reader, 1)
        first = read_int(reader)
        if tag == TUPLE_TAG:
            return read_record_item(reader, first, False, item)
        make_pair_key(first, read_int(reader), item)
    elif tag >= UUID_TAG:
        return read_record_item(reader, UUID_FIELD_SIZE, True, item)
    elif skip_valid_field(reader.cursor, reader.end):
        reader.cursor = read_field(reader.cursor, item)
    else:
        raise_invalid_data(reader, reader.cursor)
    return 0


cdef int insert_columns(
    BaseMapping mapping, InsertBuffer *insert_buffer, size_t count,
    PickleColumnReader keys, PickleColumnReader values
) except -1:
    cdef size_t i
    cdef Key item = Key(NULL, 0, 0, 0, 0)
    cdef Zval value
    for i in range(count):
        if values is None:
            value = make_int_zval(0)
        elif values.objects is not None:
            value = borrow_zval(values.objects[i])
        else:
            read_item(values, &item)
            if likely(item.kind == INT_KEY):
                value = make_int_zval(item.first)
            elif item.kind == FLOAT_KEY:
                value = make_float_zval(get_key_double(&item))
            else:
                boxed = box_key(&item)
                value = borrow_zval(boxed)
        if keys.objects is not None:
            buffer_object_insert(mapping, insert_buffer, keys.objects[i], value)
            continue
        read_item(keys, &item)
        if unlikely(not i):
            presize_table(mapping, item, count)
        buffer_key_insert(mapping, insert_buffer, &item, value)
    if keys.cursor != keys.end:
        raise_invalid_data(keys, keys.cursor)
    return raise_invalid_data(values, values.cursor) if values and values.cursor != values.end else 0


def _fill_columns(BaseMapping mapping not None, Py_ssize_t count, keys, values, state, /):
    """Store count entries, and return state for pickle to apply. Released pickles call this by name."""
    cdef PickleColumnReader key_reader = PickleColumnReader("key", keys, count)
    cdef LockState lock_state
    cdef InsertBuffer insert_buffer
    value_reader = None if omits_values(&mapping.table) else PickleColumnReader("value", values, count)
    insert_buffer.count = 0
    lock_object(&lock_state, <PyObject *>mapping)
    try:
        insert_columns(mapping, &insert_buffer, count, key_reader, value_reader)
    finally:
        flush_inserts_and_unlock(mapping, &insert_buffer, &lock_state, False)
    return state


_fill_columns.__module__ = "zhash"
