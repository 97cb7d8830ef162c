"""Opens an argument of a batch call as a Column, and fetches its rows one Chunk at a time."""

from collections import deque
from types import GeneratorType

from zhash._core.runtime import import_module_before_fork


cdef object EXHAUSTED = object()
cdef set COLLECTION_TYPES = {range, set, frozenset, deque, dict, type({}.keys()), type({}.values())}

import_module_before_fork("zhash._batch.sources")


@cython.final
@cython.no_gc
cdef class Column:
    def __dealloc__(self):
        release_items(self)


cdef inline void append_item(Column column, PyObject *item) noexcept:
    incref(item)  # Released by release_items().
    column.items[column.item_count] = item
    column.item_count += 1


cdef inline void release_items(Column column) noexcept:
    cdef Py_ssize_t i, count = column.item_count
    column.item_count = 0
    for i in range(count):
        decref(column.items[i])


cdef bint is_scalar(object source) except -1:
    if isinstance(source, (int, float)) or getattr(source, "ndim", 1) == 0:
        return True
    for name in ("__iter__", "__getitem__", "__arrow_c_array__", "__arrow_c_stream__"):
        if hasattr(type(source), name):
            return False
    return True


cdef bint is_key_column(object source) except -1:
    """Whether source is a library's column or a buffer, whose keys can differ from its iterator's items."""
    if type(source) in (list, tuple, str, GeneratorType) or type(source) in COLLECTION_TYPES:
        return False
    from zhash._batch import sources
    return sources.is_key_column(source)


cdef bint is_key_frame(object source) except -1:
    from zhash._batch.frame_source import is_dataframe

    return is_dataframe(source)


cdef Py_ssize_t get_length(object source) except -2:
    try:
        return len(source) if hasattr(type(source), "__len__") else -1
    except TypeError:  # For example, from a progress bar that wraps a generator.
        return -1


cdef Column create_column(SourceKind source_kind, object source, Py_ssize_t length):
    cdef Column column = Column.__new__(Column)
    column.source_kind, column.source, column.length = source_kind, source, length
    column.chunk = Chunk.__new__(Chunk)
    column.chunk.rows.logical_type, column.chunk.rows.data = OBJECTS, <const char *>column.items
    return column


cdef Column open_collection(object collection):
    """Iterating over collection must run no Python code, because it is read ahead."""
    return create_column(COLLECTION, iter(collection), get_length(collection))


cdef Column open_array(object chunks, Py_ssize_t length):
    cdef Column column = create_column(CHUNKS, iter(chunks), length)
    column.is_array = True
    return column


cdef Column open_column(object source, ColumnRole role, str name):
    """name is the parameter's name, for error messages."""
    if type(source) is list or type(source) is tuple:
        return create_column(SEQUENCE, source, len(source))
    if type(source) in COLLECTION_TYPES:
        return open_collection(source)
    if type(source) is GeneratorType:
        return create_column(ITERATOR, source, -1)
    if role == KEY_COLUMN and isinstance(source, (str, bytes)):
        raise TypeError(f"{name} must be a collection of keys, not a single {type(source).__name__}")
    from zhash._batch import sources
    length = get_length(source)  # First, because DuckDB cannot count the rows of an open stream.
    chunks = sources.read_column_chunks(source, role, name)
    if chunks is not None:
        return open_array(chunks, length)
    if (chunks := sources.read_buffer_chunks(source)) is not None:
        return create_column(CHUNKS, iter(chunks), len(source))
    if is_scalar(source):
        raise TypeError(f"{name} must be iterable, not {type(source).__name__}")
    return create_column(ITERATOR, iter(source), length)


cdef inline void fetch_sequence_items(Column column) noexcept:
    cdef PyObject **items = PySequence_Fast_ITEMS(column.source)
    cdef Py_ssize_t length = PySequence_Fast_GET_SIZE(column.source), start = column.position, i
    cdef Py_ssize_t count = max(min(<Py_ssize_t>READ_AHEAD, length - start), 0)
    for i in range(start + READ_AHEAD, min(start + 2 * READ_AHEAD, length)):
        prefetch(items[i])
    for i in range(count):
        incref(items[start + i])
        column.items[i] = items[start + i]
    column.item_count = count


cdef inline int fetch_iterator_items(Column column) except -1:
    cdef Py_ssize_t max_count = 1 if column.source_kind == ITERATOR else READ_AHEAD
    cdef Key key
    while column.item_count < max_count:
        item = next(column.source, EXHAUSTED)
        if item is EXHAUSTED:
            column.source = iter(())  # An iterator over a terminal would wait for more input.
            break
        append_item(column, <PyObject *>item)
        # The iterator could mutate any other item before it is hashed.
        if column.source_kind == PRIVATE_ITERATOR and not try_make_builtin_key(<PyObject *>item, &key):
            break
    return 0


cdef int fetch_rows(Column column) except -1:
    """Fetch the next rows into column.chunk. If there are none, column.row == column.end afterwards."""
    if column.source_kind == CHUNKS:
        while column.row == column.end and (chunk := next(column.source, None)) is not None:
            column.chunk = <Chunk?>chunk
            column.row = column.chunk.rows.first
            column.end = column.row + column.chunk.rows.count
        return 0
    column.row = column.end = 0
    release_items(column)
    if column.source_kind == SEQUENCE:
        with cython.critical_section(column.source):
            fetch_sequence_items(column)
    else:
        fetch_iterator_items(column)
    column.end = column.item_count
    return 0


cdef Py_ssize_t read_values(Column column, Py_ssize_t count, Zval *values) except -1:
    """Read up to count fetched rows into values, and return how many. They are borrowed from column."""
    cdef Chunk chunk = column.chunk
    cdef Word word_buffer[ROW_BATCH_SIZE]
    cdef const Word *words = NULL
    cdef Py_ssize_t i
    if chunk.rows.logical_type == OBJECTS:
        for i in range(count):
            values[i] = make_object_zval(get_row_object(&chunk.rows, column.row + i))
        return count
    release_items(column)
    if chunk.rows.logical_type in (SIGNED, REAL) and chunk.rows.code_table == NULL:
        words = read_words(&chunk.rows, column.row, count, word_buffer)
    if words != NULL and chunk.rows.logical_type == SIGNED and not has_nulls(&chunk.rows):
        for i in range(count):
            values[i] = make_int_zval(words[i].integer)
        return count
    for i in range(count):
        if words != NULL and not is_null(&chunk.rows, column.row + i):
            values[i] = Zval(words[i], INT if chunk.rows.logical_type == SIGNED else FLOAT)
            if values[i].kind == INT or words[i].real == words[i].real:
                continue
        if column.item_count == READ_AHEAD:
            return i
        item = get_row_item(chunk, column.row + i)
        append_item(column, <PyObject *>item)
        values[i] = borrow_zval(item)
    return count
