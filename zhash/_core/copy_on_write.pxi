"""Shares a table between table objects, and clones it before a write."""


cdef inline PyObject *swap_storage(TableObject table_object, PyObject *storage) noexcept:
    """Set the storage field to a SharedStorage or None. Return the reference to the old storage, or NULL."""
    cdef PyObject *old = get_storage_field(table_object)[0]
    incref(storage)
    if storage != <PyObject *>None:
        atomic_add(&(<SharedStorage>storage).share_count, 1)
    get_storage_field(table_object)[0] = storage
    if old == <PyObject *>None:
        decref(old)
        return NULL
    atomic_add(&(<SharedStorage>old).share_count, -1)
    return old


cdef inline void replace_header(TableObject table_object, const Table *source) noexcept:
    """Overwrite the Table struct with source, or with an empty one if that is NULL. Its versions continue."""
    cdef Table *table = &table_object.table
    cdef uint64_t version = table.version + (table.count > 0 or (source != NULL and source.count > 0))
    cdef uint32_t index_version = table.index_version + 1
    cdef bint is_set = omits_values(table)
    if source:
        table[0] = source[0]
    else:
        memset(table, 0, sizeof(Table))
        if is_set:
            omit_values(table)
    table.version, table.index_version, table.cost_expiry_version = version, index_version, version
    free_rank_index(table_object)


cdef int move_to_storage(TableObject table_object) except -1:
    cdef SharedStorage storage
    if table_object.storage is None and table_object.table.entry_buffer:
        storage = <SharedStorage>new_object_without_gc(SharedStorage)
        merge_refcount(<PyObject *>storage)  # So that its last TableObject frees the entries, in any thread.
        storage.table = table_object.table
        swap_storage(table_object, <PyObject *>storage)
    return 0


cdef int share_table(TableObject table_object, TableObject source) except -1:
    """Make table_object an O(1) copy of source. The caller holds both locks."""
    cdef PyObject *old
    move_to_storage(table_object)  # So that the old entries take one deferred decref.
    move_to_storage(source)
    old = swap_storage(table_object, get_storage_field(source)[0])
    if table_object is not source:
        replace_header(table_object, &source.table)
    if old:
        defer_decref(old)
    return 0


cdef TableObject take_snapshot(TableObject table_object):
    """An O(1) copy that no callback or other thread can reach. Searching it needs no lock and no GIL."""
    cdef TableObject copy = <TableObject>new_object_without_gc(TableObject)
    share_table(copy, table_object)
    copy.table.version = table_object.table.version
    return copy


cdef TableObject lock_and_take_snapshot(TableObject table_object):
    cdef LockState lock_state
    lock_object(&lock_state, <PyObject *>table_object)
    try:
        return take_snapshot(table_object)
    finally:
        unlock_object(&lock_state)


cdef int box_shared_records(TableObject snapshot) except -1:
    """Call before a snapshot's values are copied, so that a record that entries share gives one object."""
    if snapshot.table.content_flags & HAS_FILE_RECORDS:
        unshare_table(snapshot)
        run_deferred_decrefs()
    return 0


cdef TableObject copy_table_unboxed(
    TableObject snapshot, bint copies_values=True, KeyConverter convert_key=NULL
):
    """Return a private copy of snapshot that has no holes, boxed keys or boxed numbers, and its own hashes.

    If copies_values is False, every value is 0. convert_key must turn each OBJECT_KEY into another kind,
    and return any object that the key then borrows, or raise.
    If it is NULL and snapshot has an OBJECT_KEY, the result is snapshot itself.
    """
    cdef TableObject copy = TableObject.__new__(TableObject)
    cdef Table *table = &snapshot.table
    cdef size_t offset = 0, index
    cdef Key key
    if omits_values(table):
        omit_values(&copy.table)
    while advance_to_entry(table, &offset, &index):
        get_entry_key(table, index, &key)
        if key.kind == OBJECT_KEY:
            if not convert_key:
                return snapshot
            _converted_object = convert_key(table, &copy.table, &key)
        if key.kind == RECORD_OBJECT_KEY:
            buffer = bytearray(get_arena_size(key.second) + 2 * FIELD_PADDING)
            load_record_data(&key, buffer)
        load_string_data(&key)
        key.object = constants[key.first] if key.kind == CONSTANT_KEY else NULL
        if not copy.table.count:
            presize_table(copy, key, table.count)
        key.hash = hash_for_table(&copy.table, &key)
        insert_entry(copy, &key, unbox_zval(get_value(table, index)) if copies_values else make_int_zval(0))
    run_deferred_decrefs()
    return copy


cdef int attach_file(TableObject table_object, const Table *table, object file) except -1:
    """Replace the table with one whose memory is in the buffer `file`. NULL means an empty table."""
    cdef SharedStorage storage = SharedStorage.__new__(SharedStorage)
    storage.file = file
    clear_table(table_object)
    if table:
        swap_storage(table_object, <PyObject *>storage)
        replace_header(table_object, table)
    return 0


cdef int detach_from_storage(TableObject table_object) except -1:
    cdef PyObject *storage = get_storage_field(table_object)[0]
    cdef Table clone
    if not is_shared(table_object):
        memset(&(<SharedStorage>storage).table, 0, sizeof(Table))  # This is the last user: take ownership.
    elif clone_table(&table_object.table, &clone):
        table_object.table = clone
        if (<SharedStorage>storage).file is not None and clone.hash_mode & KEYED:
            reseed_table(&table_object.table)  # A reader of the file could choose keys that collide.
    else:
        raise MemoryError
    defer_decref(swap_storage(table_object, <PyObject *>None))
    return 0


cdef void clear_table(TableObject table_object) noexcept:
    """Unlike other writes, this decrefs immediately, so it needs no memory. May run Python code."""
    cdef Table old = table_object.table
    cdef PyObject *storage = swap_storage(table_object, <PyObject *>None)
    replace_header(table_object, NULL)
    if storage:
        decref(storage)
    else:
        free_nested_table(&old)


cdef size_t get_allocated_bytes(TableObject table_object) noexcept:
    cdef size_t total = get_table_bytes(&table_object.table)
    if table_object.storage is not None:
        total += (<PyTypeObject *>SharedStorage).tp_basicsize + 2 * sizeof(void *)  # And its GC header.
    if table_object.rank_index:
        total += table_object.rank_index.group_count * (sizeof(uint64_t) + sizeof(uint32_t))
    return total


cdef size_t lock_and_get_sizeof(TableObject table_object) noexcept:
    """The result of __sizeof__."""
    cdef LockState lock_state
    lock_object(&lock_state, <PyObject *>table_object)
    cdef size_t size = (<PyObject *>table_object).ob_type.tp_basicsize + get_allocated_bytes(table_object)
    unlock_object(&lock_state)
    return size
