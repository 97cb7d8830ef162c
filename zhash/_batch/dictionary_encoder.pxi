"""Creates one object per distinct raw value of a column of encoded rows, such as dates."""

from functools import partial


cdef enum:
    # A library call is slow, so one call decodes all the new raw values in a window of this many rows.
    INITIAL_WINDOW_SIZE = 1 << 12
    MAX_WINDOW_SIZE = 1 << 17


@cython.final
cdef class DictionaryEncoder:
    """make_items(raw_values) must return the item of each raw value in a list. It is not given nulls."""

    cdef BaseMapping codes  # Maps raw values to codes. It is private, so a lookup needs no GIL.
    cdef list items  # Indexed by code.
    cdef object make_items
    cdef Py_ssize_t window_size

    def __cinit__(self, make_items):
        self.codes, self.items = BaseMapping.__new__(BaseMapping), []
        self.make_items, self.window_size = make_items, INITIAL_WINDOW_SIZE

    def wrap_chunk(self, Chunk raw_chunk not None):
        """Return a Chunk of the same rows as raw_chunk, whose items are decoded."""
        cdef Chunk chunk = raw_chunk.slice_rows(0, len(raw_chunk))
        chunk.decode_item = partial(self.decode_item, raw_chunk)
        chunk.rows.code_table = get_table(self.codes)  # decode_item keeps the table alive.
        return chunk

    def decode_item(self, Chunk raw_chunk not None, Py_ssize_t row, value):
        """Return the item for value, which is the raw value of raw_chunk at row."""
        cdef Key key
        cdef Py_ssize_t index = find_object_slow(self.codes, value, &key)
        if index == MISSING:
            add_distinct_items(self, raw_chunk.slice_rows(row, self.window_size))
            self.window_size = min(2 * self.window_size, <Py_ssize_t>MAX_WINDOW_SIZE)
            index = find_object_slow(self.codes, value, &key)
        if index == MISSING:
            raise RuntimeError("the column changed while it was being read")
        return self.items[get_value(get_table(self.codes), index).word.integer]


cdef int add_distinct_items(DictionaryEncoder encoder, Chunk raw_chunk) except -1:
    cdef LockState lock_state
    cdef Py_ssize_t code, null_index = -1
    cdef list raw_values = []
    lock_object(&lock_state, <PyObject *>encoder.codes)
    try:
        encode_column(encoder.codes, open_array([raw_chunk], len(raw_chunk)))
    finally:
        unlock_object(&lock_state)
    for code in range(len(encoder.items), get_table(encoder.codes).count):
        value = box_entry_key(get_table(encoder.codes), get_index_at_position(encoder.codes, code))
        if value is raw_chunk.null:
            null_index = len(raw_values)
        else:
            raw_values.append(value)
    items = encoder.make_items(raw_values)
    if null_index >= 0:
        items.insert(null_index, raw_chunk.null)
    encoder.items += items
    return 0
