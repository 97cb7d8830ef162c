"""Reads Arrow memory through the PyCapsule interface, with no Arrow library.

Each Arrow struct has one owner, which releases it on deallocation, so no error path can leak it. The owner is
the struct's capsule or, for a struct that a stream filled in, an object of this module.
"""

from types import SimpleNamespace


cpdef enum ReadMode:
    UNSUPPORTED
    IN_PLACE
    ENCODED  # Rows with equal bytes have equal items, which arrow_items.py decodes from those bytes.

cdef dict NUMBER_FORMATS = {
    **{letter: ("i", 1 << power) for power, letter in enumerate("csil")},
    **{letter: ("u", 1 << power) for power, letter in enumerate("CSIL")},
    "f": ("f", 4),
    "g": ("f", 8),
}
cdef dict STRING_FORMATS = {
    "z": (BINARY, OFFSETS32),
    "Z": (BINARY, OFFSETS64),
    "vz": (BINARY, VIEWS),
    "u": (UTF8, OFFSETS32),
    "U": (UTF8, OFFSETS64),
    "vu": (UTF8, VIEWS),
}
# Row sizes of half floats, dates, times, timestamps and durations, by format prefix.
cdef dict ENCODED_SIZES = {
    "e": 2,
    **dict.fromkeys(["tdD", "tts", "ttm"], 4),
    **dict.fromkeys(["tdm", "ttu", "ttn", "tss", "tsm", "tsu", "tsn", "tDs", "tDm", "tDu", "tDn"], 8),
}


cdef bytes read_metadata_field(const char **metadata):
    cdef Py_ssize_t size = load_number(metadata[0], INT32).integer
    cdef const char *start = metadata[0] + 4
    metadata[0] = start + size
    return start[:size]


cdef bytes get_extension_name(const ArrowSchema *schema):
    """Return the name of schema's extension type, or None if it has none."""
    cdef const char *metadata
    if schema.metadata != NULL:
        metadata = schema.metadata + 4
        for _ in range(load_number(schema.metadata, INT32).integer):
            key = read_metadata_field(&metadata)
            value = read_metadata_field(&metadata)
            if key == b"ARROW:extension:name":
                return value
    return None


cdef void set_fixed_format(Rows *rows, Py_ssize_t size) noexcept:
    rows.logical_type, rows.layout, rows.stride, rows.width = BINARY, FIXED, size, size


cdef ReadMode set_storage_format(Rows *rows, str format) except *:
    if format in NUMBER_FORMATS:
        set_number_format(rows, NUMBER_FORMATS[format][0], NUMBER_FORMATS[format][1])
    elif format in STRING_FORMATS:
        rows.logical_type, rows.layout = STRING_FORMATS[format]
    elif format == "b":
        rows.logical_type, rows.layout = BOOLEAN, BIT
    elif format.startswith("w:"):
        set_fixed_format(rows, int(format[2:]))
    elif format.startswith("d:"):  # A decimal: "d:precision,scale[,bits]". bits defaults to 128.
        set_fixed_format(rows, int(f"{format},128".split(",")[2]) // 8)
        return ENCODED
    elif format[:3] in ENCODED_SIZES:
        set_number_format(rows, "i", ENCODED_SIZES[format[:3]])
        return ENCODED
    else:
        return UNSUPPORTED
    return IN_PLACE


cdef ReadMode set_format(Rows *rows, const ArrowSchema *schema) except *:
    """For a dictionary type, set the format of its codes."""
    cdef ReadMode read_mode = set_storage_format(rows, schema.format.decode("utf-8"))
    extension = get_extension_name(schema)
    if extension is None:
        return read_mode
    return ENCODED if extension == b"arrow.uuid" and <bytes>schema.format == b"w:16" else UNSUPPORTED


cdef ReadMode get_read_mode(const ArrowSchema *schema) except *:
    cdef Rows unused
    cdef ReadMode read_mode = set_format(&unused, schema)
    if schema.dictionary == NULL or read_mode == UNSUPPORTED:
        return read_mode
    return get_read_mode(schema.dictionary) if schema.dictionary.dictionary == NULL else UNSUPPORTED


cdef const char *get_array_buffer(const ArrowArray *array, int buffer_index) noexcept:
    """Never returns NULL: an empty buffer may be NULL, which is invalid as an argument of memcpy()."""
    if array.buffers[buffer_index] == NULL:
        return ""
    return <const char *>array.buffers[buffer_index]


cdef int set_row_buffers(Rows *rows, const ArrowArray *array) except -1:
    cdef bint has_strings = rows.layout in (OFFSETS32, OFFSETS64, VIEWS)
    cdef Py_ssize_t end = array.offset + array.length
    if array.length == 0:  # Its buffers may all be NULL.
        return 0
    if array.length < 0 or array.offset < 0 or array.n_buffers < (3 if has_strings else 2):
        raise ValueError(
            f"invalid Arrow array: length={array.length}, offset={array.offset}, n_buffers={array.n_buffers}"
        )
    rows.first, rows.count = array.offset, array.length
    rows.validity = <const uint8_t *>array.buffers[0] if array.null_count != 0 else NULL
    rows.data = get_array_buffer(array, 1)
    if rows.layout == VIEWS:
        rows.buffers, rows.buffer_count = <const char **>array.buffers + 2, array.n_buffers - 3
        rows.buffer_sizes = <const int64_t *>array.buffers[array.n_buffers - 1]
    elif has_strings:
        rows.string_data = get_array_buffer(array, 2)
        if rows.layout == OFFSETS32:
            rows.string_data_size = max(load_number(rows.data + 4 * end, INT32).integer, 0)
        else:
            rows.string_data_size = max(load_number(rows.data + 8 * end, WORD64).integer, 0)
    return 0


cdef Chunk make_arrow_chunk(
    const ArrowSchema *schema, const ArrowArray *array, object buffer_owner, object null
):
    cdef Chunk chunk = Chunk.__new__(Chunk)
    chunk.buffer_owner, chunk.null = buffer_owner, null
    set_format(&chunk.rows, schema)
    set_row_buffers(&chunk.rows, array)
    if schema.dictionary == NULL:
        return chunk
    if array.dictionary == NULL:
        raise ValueError("invalid Arrow array: its schema has a dictionary type, but dictionary is NULL")
    dictionary = make_arrow_chunk(schema.dictionary, array.dictionary, buffer_owner, null)
    return chunk.set_dictionary(dictionary, null)


@cython.final
@cython.internal
cdef class StreamedArray:
    cdef ArrowArray array
    cdef ArrowSchema schema  # Only if it is exported again.

    def __dealloc__(self):
        if self.schema.release != NULL:
            self.schema.release(&self.schema)
        if self.array.release != NULL:
            self.array.release(&self.array)


@cython.final
cdef class ArrowReader:
    """An iterator of the Chunks that source exports through __arrow_c_array__ or __arrow_c_stream__."""

    cdef readonly ReadMode read_mode
    cdef readonly str item_format  # The Arrow format of the rows or, for codes, of their dictionary.
    cdef readonly bint is_struct
    cdef object capsules  # Owns the targets of schema, array and stream.
    cdef ArrowSchema *schema
    cdef ArrowArray *array  # NULL for a stream, and once it has been read.
    cdef ArrowArrayStream *stream
    cdef ArrowSchema streamed_schema
    cdef object null

    def __cinit__(self, source, null):
        cdef bint is_released
        self.null = null
        if not hasattr(source, "__arrow_c_stream__"):  # Prefer the stream, which can have several chunks.
            schema, array = self.capsules = tuple(source.__arrow_c_array__())
            self.schema = <ArrowSchema *>PyCapsule_GetPointer(schema, "arrow_schema")
            self.array = <ArrowArray *>PyCapsule_GetPointer(array, "arrow_array")
            is_released = self.schema.release == NULL or self.array.release == NULL
        else:
            self.capsules = source.__arrow_c_stream__()
            self.stream = <ArrowArrayStream *>PyCapsule_GetPointer(self.capsules, "arrow_array_stream")
            self.schema = &self.streamed_schema
            is_released = self.stream.release == NULL
        if is_released:
            raise ValueError(f"this {type(source).__name__}'s Arrow data has already been consumed")
        if self.stream != NULL:
            check_stream_status(self.stream, self.stream.get_schema(self.stream, self.schema))
        self.read_mode = get_read_mode(self.schema)
        self.is_struct = <bytes>self.schema.format == b"+s" and get_extension_name(self.schema) is None
        self.item_format = (self.schema.dictionary or self.schema).format.decode("utf-8")

    def __dealloc__(self):
        if self.streamed_schema.release != NULL:
            self.streamed_schema.release(&self.streamed_schema)

    def __iter__(self):
        return self

    def __next__(self):
        cdef ArrowArray *array = self.array
        cdef StreamedArray streamed_array
        if array != NULL:
            self.array = NULL
            return make_arrow_chunk(self.schema, array, self.capsules, self.null)
        if (streamed_array := read_streamed_array(self)) is None:
            raise StopIteration
        return make_arrow_chunk(self.schema, &streamed_array.array, streamed_array, self.null)

    def reexport_next_array(self):
        """Return an object that exports the next array, or None at the end."""
        cdef ArrowArrayStream *stream = self.stream
        cdef StreamedArray streamed_array
        if self.array != NULL:
            self.array = NULL
            return self.reexport_data()
        if (streamed_array := read_streamed_array(self)) is None:
            return None
        check_stream_status(stream, stream.get_schema(stream, &streamed_array.schema))
        schema_capsule = PyCapsule_New(&streamed_array.schema, "arrow_schema", NULL)
        capsules = schema_capsule, PyCapsule_New(&streamed_array.array, "arrow_array", NULL)
        return SimpleNamespace(owner=streamed_array, __arrow_c_array__=lambda requested_schema=None: capsules)

    def reexport_data(self):
        """Return an object that exports the same capsules, for a source that can export only once."""
        method = "__arrow_c_stream__" if self.stream != NULL else "__arrow_c_array__"
        return SimpleNamespace(**{method: lambda requested_schema=None: self.capsules})


cdef StreamedArray read_streamed_array(ArrowReader reader):
    """Return the stream's next array, or None at its end."""
    cdef StreamedArray streamed_array = StreamedArray.__new__(StreamedArray)
    cdef ArrowArrayStream *stream = reader.stream
    cdef int status
    if stream != NULL:
        with nogil:  # The producer may wait for a thread that needs the GIL.
            status = stream.get_next(stream, &streamed_array.array)
        check_stream_status(stream, status)
    if streamed_array.array.release != NULL:
        return streamed_array
    reader.stream = NULL
    return None


cdef int check_stream_status(ArrowArrayStream *stream, int status) except -1:
    cdef const char *message
    if status != 0:
        message = stream.get_last_error(stream)
        reason = "no error message" if message == NULL else message.decode("utf-8", "replace")
        raise OSError(status, f"the Arrow stream failed: {reason}")
    return 0
