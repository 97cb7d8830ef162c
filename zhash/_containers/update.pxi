"""Bulk insertion with dict's rules: update(), the constructor and fromkeys().

Each function takes the locks that it needs.
"""


cdef inline bint is_unallocated(BaseMapping mapping) noexcept:
    return not mapping.table.capacity and not mapping.next_key and mapping.max_big_key is None


cdef bint has_largest_int_key(BaseMapping mapping) noexcept:
    """Whether the key just below the next free key is present, so that reinsertion would preserve the latter.
    """
    cdef Key key
    make_unsigned_key(mapping.next_key - 1, &key)
    return mapping.max_big_key is None and (not mapping.next_key or search_table(&mapping.table, &key) >= 0)


cdef int update_from_table(BaseMapping mapping, BaseMapping source) except -1:
    cdef LockState lock_state
    cdef InsertBuffer insert_buffer
    cdef TableObject snapshot  # Keeps each key alive while a callback may be changing the source.
    cdef size_t offset = 0, index
    cdef uint64_t version
    cdef Key key
    if mapping is source:
        return 0
    insert_buffer.count = 0
    lock_objects(&lock_state, <PyObject *>mapping, <PyObject *>source)
    try:
        if is_unallocated(mapping) and has_largest_int_key(source):
            return share_entries(mapping, source)
        snapshot, version = take_snapshot(source), source.table.version
        box_shared_records(snapshot)
        while advance_to_entry(&snapshot.table, &offset, &index):
            get_entry_key(&snapshot.table, index, &key)
            buffer_key_insert(mapping, &insert_buffer, &key, get_value(&snapshot.table, index))
            # Without the GIL, a store can suspend the locks, so only a key's own callback is an error.
            if source.table.version != version and (not FREE_THREADED or key.kind == OBJECT_KEY):
                raise RuntimeError("dict mutated during update")
    finally:
        flush_inserts_and_unlock(mapping, &insert_buffer, &lock_state, True)
    return 0


cdef int update_from_dict(BaseMapping mapping, dict source) except -1:
    cdef LockState lock_state
    cdef InsertBuffer insert_buffer
    cdef Py_ssize_t position = 0, size
    cdef PyObject *borrowed_key
    cdef PyObject *borrowed_value
    cdef Key first_key
    insert_buffer.count = 0
    lock_objects(&lock_state, <PyObject *>mapping, <PyObject *>source)
    try:
        size = len(source)
        while PyDict_Next(source, &position, &borrowed_key, &borrowed_value):
            key, value = <object>borrowed_key, <object>borrowed_value
            if unlikely(mapping.table.capacity < size):
                make_key(key, &first_key, False)
                presize_table(mapping, first_key, size)
                buffer_key_insert(mapping, &insert_buffer, &first_key, borrow_zval(value))
            else:
                buffer_object_insert(mapping, &insert_buffer, key, borrow_zval(value))
            if get_dict_size(source) != size:
                raise RuntimeError("dict mutated during update")
    finally:
        flush_inserts_and_unlock(mapping, &insert_buffer, &lock_state, True)
    return 0


cdef object convert_to_sequence(object pair, Py_ssize_t element_index):
    try:
        return PySequence_Fast(pair, "object is not iterable")
    except TypeError as error:
        message = f"convert dictionary update sequence element #{element_index} to a sequence"
        if PY_VERSION_HEX < 0x030E0000:
            raise TypeError(f"cannot {message}") from None
        error.add_note(f"Cannot {message}")
        raise


cdef tuple convert_to_pair(object item, Py_ssize_t element_index):
    item = convert_to_sequence(item, element_index)
    with cython.critical_section(item):
        length = PySequence_Fast_GET_SIZE(item)
        if length != 2:
            raise ValueError(
                f"dictionary update sequence element #{element_index} has length {length}; 2 is required"
            )
        return <object>PySequence_Fast_ITEMS(item)[0], <object>PySequence_Fast_ITEMS(item)[1]


cdef int update_from_pairs(BaseMapping mapping, object pairs, bint can_buffer) except -1:
    cdef LockState lock_state
    cdef InsertBuffer insert_buffer
    cdef Py_ssize_t element_index = 0
    insert_buffer.count = 0
    lock_object(&lock_state, <PyObject *>mapping)
    try:
        for pair in pairs:
            if unlikely(type(pair) is not tuple or len(<tuple>pair) != 2):
                if type(pair) is not list:
                    # Converting pair may run Python code, which may read mapping.
                    flush_inserts(mapping, &insert_buffer)
                pair = convert_to_pair(pair, element_index)
            key, value = <object>get_tuple_items(pair)[0], <object>get_tuple_items(pair)[1]
            pair = None  # So that zip() can reuse the tuple.
            if can_buffer:
                buffer_object_insert(mapping, &insert_buffer, key, borrow_zval(value))
            else:
                store_item(mapping, key, borrow_zval(value))
                run_deferred_decrefs()
            element_index += 1
    finally:
        flush_inserts_and_unlock(mapping, &insert_buffer, &lock_state, False)
    return 0


cdef int update_from_source(BaseMapping mapping, object source, bint is_private) except -1:
    """is_private means that source has no reference to mapping, so inserts may be buffered."""
    cdef LockState lock_state
    if isinstance(source, dict) and has_iter_of(source, dict):
        return update_from_dict(mapping, <dict>source)
    if type(source) is list or type(source) is tuple:
        return update_from_pairs(mapping, source, True)
    if not hasattr(source, "keys"):
        return update_from_pairs(mapping, source, is_private)
    for key in list(source.keys()):
        value = source[key]
        lock_object(&lock_state, <PyObject *>mapping)
        try:
            store_item(mapping, key, borrow_zval(value))
        finally:
            unlock_object(&lock_state)
    return 0


cdef int insert_keys(BaseMapping mapping, object keys, Zval value) except -1:
    """Store value under each key. Inserts are buffered, so keys must have no reference to mapping."""
    cdef LockState lock_state
    cdef InsertBuffer insert_buffer
    insert_buffer.count = 0
    lock_object(&lock_state, <PyObject *>mapping)
    try:
        if is_key_column(keys):
            return fill_many(mapping, keys, value)
        for key in keys:
            buffer_object_insert(mapping, &insert_buffer, key, value)
    finally:
        flush_inserts_and_unlock(mapping, &insert_buffer, &lock_state, False)
    return 0
