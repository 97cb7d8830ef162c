"""Creates Chunks from buffers and lists, and reads their rows as words or objects."""

import math
from datetime import datetime

from zhash._batch.temporal_keys import make_aware_key


cdef extern from "Python.h":
    const bint PY_LITTLE_ENDIAN
    str PyUnicode_DecodeUTF32(const char *data, Py_ssize_t size, const char *errors, int *byte_order)

cdef object NAN = math.nan
cdef dict LOGICAL_TYPES = {"b": BOOLEAN, "i": SIGNED, "u": UNSIGNED, "f": REAL}
cdef dict LAYOUTS = {
    "b": {1: UINT8},
    "i": {1: INT8, 2: INT16, 4: INT32, 8: WORD64},
    "u": {1: UINT8, 2: UINT16, 4: UINT32, 8: WORD64},
    "f": {4: FLOAT32, 8: WORD64},
}


@cython.final
@cython.no_gc_clear  # rows points into memory that the attributes own.
cdef class Chunk:
    def __len__(self):
        return self.rows.count

    def slice_rows(self, Py_ssize_t start, Py_ssize_t max_count):
        """Return a view of up to max_count rows, from row start on. self must not be encoded or tuples."""
        cdef Chunk chunk = Chunk.__new__(Chunk)
        chunk.buffer_owner, chunk.null, chunk.dictionary = self.buffer_owner, self.null, self.dictionary
        chunk.rows = self.rows
        chunk.rows.first += start
        chunk.rows.count = min(max_count, self.rows.count - start)
        return chunk

    def list_items(self):
        """Return the item of each row."""
        cdef list items = []
        cdef Py_ssize_t row
        for row in range(self.rows.first, self.rows.first + self.rows.count):
            items.append(get_row_item(self, row))
        return items

    def set_dictionary(self, Chunk dictionary not None, null):
        """Interpret the rows as codes, which index the rows of dictionary. Return self."""
        self.dictionary, self.null = dictionary, null
        self.rows.logical_type, self.rows.dictionary = CODES, &dictionary.rows
        return self

    def set_null_mask(self, mask, null):
        """Mark as null the rows for which the boolean array mask is true. Return self."""
        view = memoryview(mask)
        if view.shape != (self.rows.count,):
            raise ValueError(f"mask has shape {view.shape}, but the column has {self.rows.count} rows")
        self.buffer_owner, self.null = (self.buffer_owner, view), null
        self.rows.mask = <const uint8_t *>PyMemoryView_GET_BUFFER(view).buf
        self.rows.mask_stride = PyMemoryView_GET_BUFFER(view).strides[0]
        return self


cdef bint set_number_format(Rows *rows, str kind, Py_ssize_t size) except -1:
    """kind is a NumPy dtype.kind, and size is in bytes. Return False if the format is unsupported."""
    if size not in LAYOUTS.get(kind, ()):
        return False
    rows.logical_type, rows.layout, rows.stride = LOGICAL_TYPES[kind], LAYOUTS[kind][size], size
    return True


def make_buffer_chunk(source, str kind not None):
    """Return a Chunk over source, a buffer in native byte order. kind is its NumPy dtype.kind.

    If source has two dimensions, each row is a pair of integers.
    """
    cdef Chunk chunk = Chunk.__new__(Chunk)
    chunk.buffer_owner = memoryview(source)
    cdef const Py_buffer *buffer = PyMemoryView_GET_BUFFER(chunk.buffer_owner)
    cdef Rows *rows = &chunk.rows
    if kind in ("S", "U"):
        rows.logical_type, rows.layout, rows.width = BINARY if kind == "S" else UTF32, PADDED, buffer.itemsize
    elif not set_number_format(rows, kind, buffer.itemsize):
        raise TypeError(f"unsupported buffer type: kind {kind!r} with itemsize {buffer.itemsize}")
    if buffer.ndim == 2:
        rows.logical_type, rows.width = SIGNED_PAIRS if kind == "i" else UNSIGNED_PAIRS, buffer.strides[1]
    rows.data, rows.count, rows.stride = <const char *>buffer.buf, buffer.shape[0], buffer.strides[0]
    return chunk


def make_list_chunk(list items not None):
    """Return a Chunk over items, which must not be mutated while the Chunk is read."""
    cdef Chunk chunk = Chunk.__new__(Chunk)
    chunk.buffer_owner = items
    chunk.rows.logical_type, chunk.rows.count = OBJECTS, len(items)
    chunk.rows.data = <const char *>PySequence_Fast_ITEMS(items)
    return chunk


def make_tuple_chunk(list positions not None, Py_ssize_t row_count):
    """Return a Chunk of row_count tuples. positions has each field's Chunk and the first row to use in it."""
    cdef Chunk chunk = Chunk.__new__(Chunk), field_chunk
    cdef Py_ssize_t start
    cdef bytearray memory = bytearray(len(positions) * sizeof(TupleField))
    cdef TupleField *field = <TupleField *><char *>memory
    chunk.buffer_owner, chunk.field_chunks = memory, []
    chunk.rows.logical_type, chunk.rows.count = TUPLES, row_count
    chunk.rows.fields, chunk.rows.field_count = field, len(positions)
    for field_chunk, start in positions:
        chunk.field_chunks.append(field_chunk)
        chunk.rows.has_object_fields |= has_object_rows(&field_chunk.rows)
        field.rows, field.first = &field_chunk.rows, field_chunk.rows.first + start
        null = normalize_field(field_chunk.null)
        if null is None or null is NAN:
            make_constant_key(NONE_CODE if null is None else NAN_CODE, &field.null_key)
        else:
            field.null_key = Key(NULL, 0, 0, 0, OBJECT_KEY)
        field += 1
    return chunk


cdef object normalize_field(object item):
    """Rows with NaN in one field are one key, and the two occurrences of a repeated hour are not."""
    if isinstance(item, float):
        return item if item == item else NAN
    return make_aware_key(item) if isinstance(item, datetime) and item.tzinfo is not None else item


cdef tuple box_tuple(Chunk chunk, Py_ssize_t row):
    cdef list fields = []
    cdef Py_ssize_t i
    for i in range(chunk.rows.field_count):
        fields.append(normalize_field(get_row_item(chunk.field_chunks[i], chunk.rows.fields[i].first + row)))
    return tuple(fields)


cdef inline void widen_numbers(
    const char *data, Py_ssize_t stride, Py_ssize_t count, Layout layout, Word *words
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        words[i] = load_number(data + i * stride, layout)


cdef const Word *read_words(
    const Rows *rows, Py_ssize_t start, Py_ssize_t count, Word *buffer
) noexcept nogil:
    """Return count rows as words: in place if aligned and contiguous, otherwise copied to buffer."""
    cdef const char *data = rows.data + start * rows.stride
    cdef Py_ssize_t i
    if rows.layout == WORD64 and rows.stride == sizeof(Word) and <size_t>data % sizeof(Word) == 0:
        return <const Word *>data
    # Each constant layout compiles to a loop with no test of the layout.
    if rows.layout == WORD64:
        widen_numbers(data, rows.stride, count, WORD64, buffer)
    elif rows.layout == INT32:
        widen_numbers(data, rows.stride, count, INT32, buffer)
    elif rows.layout == UINT32:
        widen_numbers(data, rows.stride, count, UINT32, buffer)
    elif rows.layout == INT16:
        widen_numbers(data, rows.stride, count, INT16, buffer)
    elif rows.layout == INT8:
        widen_numbers(data, rows.stride, count, INT8, buffer)
    elif rows.layout == FLOAT32:
        widen_numbers(data, rows.stride, count, FLOAT32, buffer)
    else:
        for i in range(count):
            buffer[i] = load_row_word(rows, start + i)
    return buffer


cdef object box_integer(Word word, bint is_signed):
    return <object>word.integer if is_signed else <object><uint64_t>word.integer


cdef object box_string(const Rows *rows, Py_ssize_t row):
    cdef ByteSpan span = get_row_span(rows, row, rows.layout)
    cdef int byte_order = -1 if PY_LITTLE_ENDIAN else 1
    if span.size < 0:
        raise ValueError(f"invalid Arrow array: the string at row {row - rows.first} is outside its buffer")
    if rows.logical_type == BINARY:
        return PyBytes_FromStringAndSize(span.data, span.size)
    if rows.logical_type == UTF8:
        return PyUnicode_DecodeUTF8(span.data, span.size, NULL)
    return PyUnicode_DecodeUTF32(span.data, span.size, "surrogatepass", &byte_order)


cdef object get_raw_item(Chunk chunk, Py_ssize_t row):
    cdef const Rows *rows = &chunk.rows
    cdef Word word
    if rows.logical_type == OBJECTS:
        return <object>get_row_object(rows, row)
    if is_null(rows, row):
        return chunk.null
    if rows.logical_type == TUPLES:
        return box_tuple(chunk, row)
    if has_string_rows(rows):
        return box_string(rows, row)
    word = load_row_word(rows, row)
    if rows.logical_type == REAL:
        return <object>word.real if word.real == word.real else NAN
    if rows.logical_type == BOOLEAN:
        return word.integer != 0
    if rows.logical_type == CODES:
        if is_valid_code(rows, word.integer):
            return get_row_item(chunk.dictionary, rows.dictionary.first + word.integer)
        if word.integer == -1:
            return chunk.null
        raise ValueError(f"invalid code {word.integer} for a dictionary of {rows.dictionary.count} entries")
    if has_word_rows(rows):
        return box_integer(word, rows.logical_type == SIGNED)
    return (
        box_integer(word, rows.logical_type == SIGNED_PAIRS),
        box_integer(load_second_word(rows, row), rows.logical_type == SIGNED_PAIRS),
    )


cdef object get_row_item(Chunk chunk, Py_ssize_t row):
    """Return the item that the column's tolist() has at row. An unboxed NaN becomes math.nan."""
    item = get_raw_item(chunk, row)
    return item if chunk.decode_item is None else chunk.decode_item(row - chunk.rows.first, item)
