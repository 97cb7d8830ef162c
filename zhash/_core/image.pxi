"""An image: a table's entries, slots and arena without pointers, as a file stores them.

Its *shape* is the tuple (layout, is keyed, omits values, count, layout parameter, slot count, arena size).
docs/files.md specifies the format.
"""

import math
import reprlib


@cython.final
cdef class Buffer:
    """Uninitialised bytes from the allocator for tables, which uses huge pages."""

    cdef char *data
    cdef size_t size
    cdef TableObject base  # If not None, data points into this object's table.

    def __cinit__(self, size_t size):
        self.data, self.size = allocate_buffer(size), size
        if not self.data:
            raise MemoryError

    def __dealloc__(self):
        if self.data and self.base is None:
            free_buffer(self.data, self.size)

    def __getbuffer__(self, Py_buffer *view, int flags):
        PyBuffer_FillInfo(view, self, self.data, self.size, self.base is not None, flags)


cdef object make_table_memoryview(TableObject table_object, const void *data, size_t size):
    cdef Buffer buffer = Buffer(0)
    free_buffer(buffer.data, 0)
    buffer.data, buffer.size, buffer.base = <char *>data, size, table_object
    return memoryview(buffer)


# ---- Building an image

cdef int raise_unsupported_type(str entry_part, object key, object obj) except -1:
    cdef Key field
    description = type(obj).__name__
    for item in obj if type(obj) is tuple else ():
        if type(item) is not float and not try_make_field(<PyObject *>item, &field):
            description = f"{type(item).__name__} in a tuple"
    raise TypeError(
        f"cannot save the {entry_part} {reprlib.repr(key)}: unsupported {description}; "
        "the file format supports 64-bit int, float, bool, None, str, bytes, UUID and flat tuples of these"
    )


cdef object make_savable_key(object obj, Key *item):
    """Make item from obj with each NaN as the null key. Return item's object."""
    if type(obj) is float or type(obj) is tuple:
        obj = replace_nan(obj) if type(obj) is float else tuple(map(replace_nan, obj))
    try_make_builtin_key(<PyObject *>obj, item)
    return obj


def replace_nan(field):
    return math.nan if type(field) is float and field != field else field


cdef object convert_object_key(Table *source, Table *image, Key *key):
    """The only OBJECT_KEYs that a file can hold are a NaN and a record that contains one."""
    original = <object>key.object
    obj = make_savable_key(original, key)
    if key.kind == OBJECT_KEY:
        raise_unsupported_type("key", original, original)
    if search_table(image, key) >= 0 or search_table(source, key) >= 0:
        raise ValueError("cannot save two NaN keys: the file format does not preserve object identity")
    return obj


cdef Py_ssize_t write_value_record(Table *image, Zval value) except -2:
    """Append the record of value to the arena. Return its offset, or MISSING if value is not a record."""
    cdef Key item
    cdef size_t offset
    if value.kind == RECORD:
        item = make_key_from_record(value.word.record)
    elif not try_make_builtin_key(value.word.object, &item):
        _converted_object = make_savable_key(<object>value.word.object, &item)
    if item.kind == OBJECT_KEY:
        return MISSING
    if not (offset := append_record(image, item)):
        raise MemoryError
    return offset


cdef Py_ssize_t get_or_write_record(Table *image, Zval value, bint is_file, TableObject offsets) except -2:
    """Write a value that several entries share only once. offsets maps a value's address to its record."""
    cdef Py_ssize_t found
    cdef Key address
    if is_uniquely_referenced(value.word.object) if value.kind == OBJECT else not is_file:
        return write_value_record(image, value)
    make_int_key(value.word.integer, &address)
    found = search_table(&offsets.table, &address)
    if found != MISSING:
        return get_value(&offsets.table, found).word.integer
    found = write_value_record(image, value)
    insert_entry(offsets, &address, make_int_zval(found))
    return found


cdef int copy_values(const Table *table, Table *image) except -1:
    cdef TableObject offsets = TableObject.__new__(TableObject)
    cdef size_t offset = 0, index, image_index = 0
    cdef Zval value
    cdef Py_ssize_t record
    image.content_flags |= HAS_FILE_RECORDS
    while advance_to_entry(table, &offset, &index):
        value = unbox_zval(get_value(table, index))
        if value.kind == OBJECT and is_exact_float(value.word.object):
            value = make_float_zval(get_float_value(value.word.object))
        elif not is_number_zval(value):
            record = get_or_write_record(image, value, table.content_flags & HAS_FILE_RECORDS, offsets)
            if record == MISSING:
                raise_unsupported_type("value of", box_entry_key(table, index), box_zval(value))
            value = make_object_zval(<PyObject *>record)
        write_value(image, image_index, value)
        if image.entry_layout == WIDE and not has_second_word(get_key_kind(get_bucket(image, image_index))):
            (<WideBucket *>get_bucket(image, image_index)).second = 0  # Not uninitialised bytes.
        image_index += 1
    return 0


cdef tuple build_image(TableObject snapshot):
    """Return the shape, and the list of buffers that form the data."""
    cdef TableObject copy = copy_table_unboxed(snapshot, False, convert_object_key)
    cdef Table *image = &copy.table
    cdef size_t slot_count = <size_t>image.slot_mask + 1 if image.slots else 0
    cdef Arena header = Arena(0, 0, 0)
    copy_values(&snapshot.table, image)
    cdef size_t entries_size = get_entry_start(image, image.entry_layout, image.count)
    if slot_count and omits_values(image):
        get_bucket(image, 0).value.integer = 0  # It precedes the first entry.
    parts = [make_table_memoryview(copy, image.entry_buffer, entries_size)] if image.count else []
    if slot_count:
        parts.append(make_table_memoryview(copy, image.slots, slot_count * sizeof(uint32_t)))
    if image.arena:
        header.size = header.used = image.arena.used
        parts.append(bytes(get_arena_padding(entries_size, slot_count)))
        parts.append((<char *>&header)[:sizeof(Arena)])
        parts.append(make_table_memoryview(copy, image.arena + 1, header.used - sizeof(Arena)))
    if error := validate_table(image[0], header.size):  # Never write a file that load rejects.
        raise ValueError(f"cannot save the table: {error}")
    is_keyed = bool(image.hash_mode & KEYED)
    parameter = image.parameter.seed if is_keyed or image.entry_layout == PACKED else 0
    shape = image.entry_layout, is_keyed, omits_values(image), image.count, parameter, slot_count, header.size
    return shape, parts


# ---- Attaching an image

cdef inline size_t get_arena_padding(size_t entries_size, size_t slot_count) noexcept:
    return -(entries_size + slot_count * sizeof(uint32_t)) % 8


cdef int raise_container_error(int is_set) except -1:
    if is_set > 1:
        raise ValueError(f"invalid header: set flag {is_set}")
    if is_set:
        raise ValueError("the file contains an OrderedSet, not a mapping such as OrderedZHash")
    raise ValueError("the file contains a mapping such as OrderedZHash, not an OrderedSet")


cdef bint has_record_keys(const Table *table) noexcept:
    """In a keyed file, the hashes of pairs depend on this."""
    cdef size_t index
    for index in range(table.count):
        if is_record_kind(get_key_kind(get_bucket(table, index))):
            return True
    return False


cdef int attach_image(TableObject table_object, tuple shape, object data) except -1:
    """Raises ValueError, whose message is only the cause, unless data is a valid image of that shape."""
    data = memoryview(data)
    cdef const Py_buffer *view = PyMemoryView_GET_BUFFER(data)
    cdef uint64_t layout, is_keyed, count, parameter, slot_count, arena_size, entries_size, arena_start
    cdef Table table
    layout, is_keyed, is_set, count, parameter, slot_count, arena_size = shape
    if is_set != omits_values(&table_object.table):
        raise_container_error(is_set)
    cdef bint is_hashed = layout != PACKED
    if layout > WIDE or is_keyed > <uint64_t>is_hashed or count > MAX_CAPACITY or (is_hashed and not count):
        raise ValueError(f"invalid header: layout {layout}, keyed flag {is_keyed}, {count} entries")
    cdef bint is_in_range = count <= slot_count <= 2 * round_up_capacity(count)
    if slot_count & (slot_count - 1) or (slot_count if layout == PACKED else not is_in_range):
        raise ValueError(f"invalid slot count {slot_count} for {count} entries")
    memset(&table, 0, sizeof(Table))
    if is_set:
        omit_values(&table)
    set_entry_layout(&table, layout)
    entries_size = get_entry_start(&table, layout, count)
    arena_start = entries_size + slot_count * sizeof(uint32_t)
    if arena_size:
        arena_start += get_arena_padding(entries_size, slot_count)
    if arena_size > <size_t>view.len or arena_start + arena_size != <size_t>view.len:
        raise ValueError(
            f"data size {view.len} does not match the header: "
            f"count={count}, slot_count={slot_count}, arena_size={arena_size}"
        )
    table.count = table.used_count = count
    table.parameter.seed = parameter
    if count:
        table.entry_buffer, table.capacity = <char *>view.buf, round_up_capacity(count)
    if slot_count:
        table.slots, table.slot_mask = <uint32_t *>(table.entry_buffer + entries_size), slot_count - 1
    if arena_size:
        table.arena = <Arena *>(<char *>view.buf + arena_start)
    init_file_hash_mode(&table, is_keyed, not is_keyed or has_record_keys(&table))
    if error := validate_table(table, arena_size, &table.content_flags):
        raise ValueError(error)
    init_file_hash_mode(&table, is_keyed, table.content_flags & HAS_RECORD_KEYS)
    if arena_size and (table.arena.garbage or not table.arena.size == table.arena.used == arena_size):
        raise ValueError("the arena header is malformed")
    return attach_file(table_object, &table if count else NULL, data)
