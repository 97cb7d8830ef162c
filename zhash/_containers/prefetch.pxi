"""The iterators that prefetch() returns.

Before each block of items, an iterator advances its Pipeline with the keys of a later block. The source and
the key function may run any code, including a call of the same iterator.
"""


cdef enum:
    # Before an item is hashed, its object is requested, and then a tuple's fields.
    READ_DISTANCE = PIPELINE_LENGTH + 3 * BLOCK_SIZE
    RING_SIZE = 64
    MAX_PREFETCHED_FIELDS = 4
    SAMPLE_INTERVAL = 1021  # A prime, because keys often repeat with a period.
    SIZE_CHECK_INTERVAL = 256  # After this many items, a table that was small is checked again.

cdef struct PendingError:
    bint is_set
    # Owned references, as PyErr_Fetch() gives them. cls is NULL for the end of the source.
    PyObject *cls
    PyObject *value
    PyObject *traceback


@cython.internal
@cython.no_gc_clear  # So that table_object and source are never None.
@cython.trashcan(True)
cdef class Prefetcher:
    cdef TableObject table_object
    cdef object source
    cdef object key_function
    cdef size_t position  # Of the next item to yield.
    cdef size_t refill_position  # The position at which the pipeline must advance.
    cdef bint is_refilling
    cdef Pipeline pipeline

    def __cinit__(self, TableObject table_object not None, source, key_function, /):
        self.table_object, self.source, self.key_function = table_object, source, key_function

    def __iter__(self):
        return self


@cython.final
@cython.internal
@cython.no_gc_clear
@cython.trashcan(True)
cdef class SequencePrefetcher(Prefetcher):
    """Reads a list or a tuple by index."""

    def __cinit__(self, table_object, source, key_function, /):
        if not is_builtin_sequence(source):
            raise TypeError(f"source must be a list or a tuple, not {type(source).__name__}")

    def __next__(self):
        return advance_prefetcher(self, True)


@cython.final
@cython.internal
@cython.no_gc_clear
@cython.trashcan(True)
cdef class StreamPrefetcher(Prefetcher):
    """Reads an iterator ahead, into a ring."""

    cdef size_t read_count
    cdef PendingError error  # What the source raised after the items in the ring.
    cdef PyObject *ring[RING_SIZE]  # The items from position to read_count each own a reference.

    def __cinit__(self, table_object, source, key_function, /):
        self.source = iter(source)

    def __dealloc__(self):
        clear_ring(self)

    def __next__(self):
        return advance_prefetcher(self, False)


cdef inline bint is_builtin_sequence(object obj) noexcept:
    return (PyList_Check(obj) and has_iter_of(obj, list)) or (PyTuple_Check(obj) and has_iter_of(obj, tuple))


cdef inline PyObject *get_source(Prefetcher iterator) noexcept:
    return <PyObject *>iterator.source


cdef inline PyObject *peek_item(Prefetcher iterator, size_t position, bint is_sequence) noexcept:
    """Return the borrowed item at position, or NULL."""
    if is_sequence:
        is_present = position < <size_t>get_object_size(get_source(iterator))
        return get_sequence_items(get_source(iterator))[position] if likely(is_present) else NULL
    if likely(iterator.position <= position < (<StreamPrefetcher>iterator).read_count):
        return (<StreamPrefetcher>iterator).ring[position % RING_SIZE]
    return NULL


cdef inline void fill_ring(StreamPrefetcher iterator) noexcept:
    cdef PyObject *item
    while iterator.read_count < iterator.position + READ_DISTANCE and not iterator.error.is_set:
        item = read_next(get_source(iterator))
        if likely(item != NULL):
            iterator.read_count = max(iterator.read_count, iterator.position)
            iterator.ring[iterator.read_count % RING_SIZE] = item
            iterator.read_count += 1
        else:
            PyErr_Fetch(&iterator.error.cls, &iterator.error.value, &iterator.error.traceback)
            iterator.error.is_set = True


cdef inline void prefetch_fields(PyObject *obj) noexcept:
    cdef Py_ssize_t i
    if likely(obj != NULL) and is_exact_tuple(obj):
        for i in range(min(get_object_size(obj), <Py_ssize_t>MAX_PREFETCHED_FIELDS)):
            prefetch_object(get_raw_tuple_items(obj)[i])


cdef inline size_t take_block(Prefetcher iterator, PyObject **items, bint is_sequence) noexcept:
    """Fill items with new references to the pipeline's next block, and return how many there are."""
    cdef size_t start = iterator.pipeline.key_count, i
    for i in range(start, start + BLOCK_SIZE):
        prefetch_object(peek_item(iterator, i + 2 * BLOCK_SIZE, is_sequence))
        prefetch_fields(peek_item(iterator, i + BLOCK_SIZE, is_sequence))
    for i in range(<size_t>BLOCK_SIZE):
        items[i] = peek_item(iterator, start + i, is_sequence)
        if not items[i]:
            return i
        incref(items[i])
    return BLOCK_SIZE


cdef inline bint apply_key_function(PyObject *key_function, PyObject **items, size_t count) noexcept:
    """Replace each item with its key. Return False if an error such as KeyboardInterrupt is set."""
    cdef PyObject *key
    cdef size_t i
    for i in range(count):
        key = call_with_argument(key_function, items[i])
        if likely(key != NULL):
            key, items[i] = items[i], key
            decref(key)
        elif PyErr_ExceptionMatches(Exception):
            PyErr_Clear()  # prefetch() is only a hint, and the loop may skip this item.
        else:
            return False
    return True


cdef inline bint add_block(Prefetcher iterator, bint is_sequence) noexcept:
    cdef PyObject *table_object = <PyObject *>iterator.table_object
    cdef PyObject *keys[BLOCK_SIZE]
    cdef LockState lock_state
    cdef size_t count = take_block(iterator, keys, is_sequence), i
    cdef bint has_succeeded = True
    if iterator.key_function is not None:
        has_succeeded = apply_key_function(<PyObject *>iterator.key_function, keys, count)
    lock_object(&lock_state, table_object)
    # It also advances after a failure, so that key_function never gets an item twice.
    advance_pipeline(get_table(<TableObject>table_object), &iterator.pipeline, keys, count * has_succeeded)
    unlock_object(&lock_state)
    for i in range(count):
        decref(keys[i])
    return has_succeeded


cdef inline PyObject *take_item(Prefetcher iterator, bint is_sequence) noexcept:
    cdef PyObject *table_object = <PyObject *>iterator.table_object
    cdef PyObject *item = peek_item(iterator, iterator.position, is_sequence)
    if likely(item != NULL):
        apply_pipeline_hint(get_table(<TableObject>table_object), &iterator.pipeline, iterator.position)
        iterator.position += 1
        if is_sequence:
            incref(item)
        return item
    if is_sequence:
        return finish_sequence(<PyObject *>iterator)
    if unlikely((<StreamPrefetcher>iterator).error.is_set):
        return raise_pending_error(<StreamPrefetcher>iterator)
    iterator.position += 1
    return read_next(get_source(iterator))


cdef PyObject *finish_sequence(PyObject *self) noexcept:
    cdef Prefetcher iterator = <Prefetcher>self
    _old_source, iterator.source = iterator.source, ()  # A finished iterator ignores later appends.
    return NULL


cdef PyObject *raise_pending_error(StreamPrefetcher iterator) noexcept:
    cdef PendingError error = iterator.error
    iterator.error = PendingError(False, NULL, NULL, NULL)
    PyErr_Restore(error.cls, error.value, error.traceback)
    return NULL


cdef inline PyObject *refill_and_take_item(Prefetcher iterator, bint is_sequence) noexcept:
    cdef PyObject *table_object = <PyObject *>iterator.table_object
    cdef bint has_succeeded = True
    if not should_use_pipeline(get_table(<TableObject>table_object)):
        iterator.refill_position = iterator.position + SIZE_CHECK_INTERVAL
    elif not iterator.is_refilling:
        iterator.is_refilling = True
        if not is_sequence:
            fill_ring(<StreamPrefetcher>iterator)
        skip_pipeline_to(&iterator.pipeline, iterator.position)
        iterator.refill_position = iterator.position - iterator.position % BLOCK_SIZE + BLOCK_SIZE
        while has_succeeded and iterator.pipeline.key_count < iterator.refill_position + PIPELINE_LENGTH:
            has_succeeded = add_block(iterator, is_sequence)
        iterator.is_refilling = False
    return take_item(iterator, is_sequence) if has_succeeded else NULL


cdef PyObject *refill_sequence(PyObject *iterator) noexcept:
    return refill_and_take_item(<Prefetcher>iterator, True)


cdef PyObject *refill_stream(PyObject *iterator) noexcept:
    return refill_and_take_item(<Prefetcher>iterator, False)


cdef PyObject *advance_sequence(Prefetcher iterator) noexcept:
    """As tp_iternext: NULL at the end, or with an exception set."""
    if unlikely(iterator.position >= iterator.refill_position):
        return refill_sequence(<PyObject *>iterator)
    return take_item(iterator, True)


cdef PyObject *advance_stream(Prefetcher iterator) noexcept:
    if unlikely(iterator.position >= iterator.refill_position):
        return refill_stream(<PyObject *>iterator)
    return take_item(iterator, False)


cdef object advance_prefetcher(Prefetcher iterator, bint is_sequence):
    cdef LockState lock_state
    cdef PyObject *item
    lock_object(&lock_state, <PyObject *>iterator)
    locked_object = iterator.source if is_sequence else iterator
    unlock_object(&lock_state)
    lock_objects(&lock_state, <PyObject *>iterator, <PyObject *>locked_object)
    item = advance_sequence(iterator) if is_sequence else advance_stream(iterator)
    unlock_objects(&lock_state)
    if not item and not PyErr_Occurred():
        raise StopIteration
    return steal_reference(item)


cdef int traverse_stream(StreamPrefetcher iterator, visitproc visit, void *context) noexcept:
    cdef size_t position
    cdef int status = (<PyTypeObject *>Prefetcher).tp_traverse(<PyObject *>iterator, visit, context)
    for position in range(iterator.position, iterator.read_count):
        status = status or visit(iterator.ring[position % RING_SIZE], context)
    if iterator.error.cls:
        status = status or visit(iterator.error.cls, context)
    if iterator.error.value:
        status = status or visit(iterator.error.value, context)
    if iterator.error.traceback:
        status = status or visit(iterator.error.traceback, context)
    return status


cdef int clear_ring(StreamPrefetcher iterator) noexcept:
    cdef PendingError error = iterator.error
    iterator.error = PendingError(False, NULL, NULL, NULL)
    while iterator.position < iterator.read_count:
        iterator.position += 1
        decref(iterator.ring[(iterator.position - 1) % RING_SIZE])
    Py_XDECREF(error.cls)
    Py_XDECREF(error.value)
    Py_XDECREF(error.traceback)
    return 0


cdef bint has_sampled_keys(Table *table, PyObject *sequence) noexcept:
    """Whether table has each key of a sample, which suggests that sequence adds few keys to it."""
    cdef Py_ssize_t position = get_object_size(sequence) - 1
    cdef Key key
    while position >= 0:
        if not try_make_builtin_key(get_sequence_items(sequence)[position], &key):
            return False
        if key.kind == STRING_OBJECT_KEY:  # It must not cache a hash.
            load_string_data(&key)
            key.object = NULL
        if search_table(table, &key) < 0:
            return False
        position -= SAMPLE_INTERVAL
    return True


cdef inline bint try_prefetch_whole_sequence(Table *table, PyObject *sequence, bint are_keys) noexcept:
    """Return True if sequence needs no Prefetcher. The interpreter runs a builtin iterator 10% faster."""
    cdef PyObject *keys[PIPELINE_LENGTH]
    cdef size_t length = get_object_size(sequence), i
    if not should_use_pipeline(table):
        if table.count + length <= MAX_UNPIPELINED_CAPACITY or length <= PIPELINE_LENGTH:
            return True
        return are_keys and has_sampled_keys(table, sequence)
    if length > PIPELINE_LENGTH or not are_keys:
        return False
    for i in range(length):
        keys[i] = get_sequence_items(sequence)[i]
        incref(keys[i])
    prefetch_lookups(table, keys, length)
    return True


cdef object create_prefetcher(TableObject table_object, object iterable, object key_function):
    cdef LockState lock_state
    cdef bint is_prefetched
    if unlikely(key_function is not None) and not callable(key_function):
        raise TypeError(f"key must be callable or None, not {type(key_function).__name__}")
    if not is_builtin_sequence(iterable):
        return StreamPrefetcher.__new__(StreamPrefetcher, table_object, iterable, key_function)
    lock_objects(&lock_state, <PyObject *>table_object, <PyObject *>iterable)
    is_prefetched = try_prefetch_whole_sequence(
        get_table(table_object), <PyObject *>iterable, key_function is None
    )
    unlock_objects(&lock_state)
    if likely(is_prefetched):
        return iter(iterable)
    return SequencePrefetcher.__new__(SequencePrefetcher, table_object, iterable, key_function)


(<PyTypeObject *>StreamPrefetcher).tp_traverse = <traverseproc>traverse_stream
(<PyTypeObject *>StreamPrefetcher).tp_clear = <inquiry>clear_ring
if not FREE_THREADED:
    set_next_slot(SequencePrefetcher, <void *>advance_sequence)
    set_next_slot(StreamPrefetcher, <void *>advance_stream)
