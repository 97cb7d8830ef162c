"""Unboxes the entries of a large table.

A record value is unboxed only if the table has the last reference to it. That is unknown while the value is
being stored, so a later write examines it.
"""


cdef enum:
    UNBOXING_LAG = 128  # In entries. It exceeds the number of items that any caller reads ahead.
    RECENT_ENTRY_COUNT = 1024  # The objects of this many last entries are probably in cache.
    SWEEP_SAMPLE_SIZE = 16
    MAX_RECORD_OVERHEAD = RECORD_HEADER_SIZE + 3


cdef uint32_t write_record_object_key(Table *table, Bucket *bucket, PyObject *obj, int64_t second) noexcept:
    cdef char buffer[MAX_UNBOXED_STRING_SIZE + 2 * FIELD_PADDING]
    cdef Key key = Key(obj, 0, second, 0, RECORD_OBJECT_KEY)
    memset(buffer, 0, FIELD_PADDING)
    load_record_data(&key, buffer)
    return write_unboxed_key(table, bucket, &key)


cdef bint unbox_key(Table *table, size_t index, int mode) noexcept:
    """The caller must have reserved a deferred decref."""
    cdef Bucket *bucket = get_bucket(table, index)
    cdef Key key
    get_entry_key(table, index, &key)
    if not mode & PYTHON_HASHES:
        load_string_data(&key)
    if not should_unbox_key(&key, table.capacity):
        is_owned = key.kind == RECORD_OBJECT_KEY and is_uniquely_referenced(key.object)
        if not (is_owned and is_smaller_unboxed(key, 0, True)):
            return False
    if has_second_word(key.kind) and table.entry_layout != WIDE:
        return False
    if get_key_arena_size(&key) and not reserve_arena(table, get_key_arena_size(&key)):
        return False
    bucket.tags |= write_unboxed_key(table, bucket, &key) << HASH_BITS
    defer_decref(key.object)
    return True


cdef void unbox_entries(Table *table, int mode) noexcept:
    """Unbox the keys and the numbers. If memory runs out, the rest stay boxed, which is always valid."""
    cdef size_t offset = 0, index
    cdef bint has_boxed_keys = False
    cdef bint defers_decrefs = FREE_THREADED or table.content_flags & (HAS_PAIRS | HAS_RECORD_KEYS)
    if defers_decrefs and not reserve_decref_queue(2 * <size_t>table.count):
        return
    table.content_flags &= ~HAS_OBJECT_VALUES
    while advance_to_entry(table, &offset, &index):
        if get_value(table, index).kind == RECORD:
            table.content_flags |= HAS_OBJECT_VALUES
        else:
            replace_value(table, index, get_value(table, index))
        if table.entry_layout != PACKED and get_key_kind(get_bucket(table, index)) == BOXED_KEY:
            has_boxed_keys |= not unbox_key(table, index, mode)
    if not has_boxed_keys:
        table.content_flags &= ~HAS_BOXED_KEYS


cdef bint try_make_unboxable_value(PyObject *obj, Key *item) noexcept:
    """Whether obj is a string, tuple or UUID that has no other reference, and is smaller as a record."""
    if not (is_exact_str(obj) or is_exact_tuple(obj) or is_exact_bytes(obj) or may_be_uuid(obj)):
        return False
    if not is_uniquely_referenced(obj) or not try_make_builtin_key(obj, item):
        return False
    if item.kind == STRING_OBJECT_KEY:
        return get_string_view(obj).size <= MAX_UNBOXED_STRING_SIZE
    if is_scalar_record(item):
        return not has_weak_references(obj)
    return item.kind == PAIR_KEY or is_smaller_unboxed(item[0], MAX_RECORD_OVERHEAD, True)


cdef inline bint unbox_value(Table *table, size_t index) noexcept:
    cdef Zval value = get_value(table, index)
    cdef size_t arena_offset = 0
    cdef Key item
    if value.kind != OBJECT or not try_make_unboxable_value(value.word.object, &item):
        return False
    cdef bint can_decref = not FREE_THREADED and not (is_record_kind(item.kind) and has_uuid(&item))
    if not (can_decref or reserve_decref_queue(1)) or not (arena_offset := append_record(table, item)):
        return False
    write_record_value(table, index, arena_offset)
    if can_decref:
        decref(value.word.object)  # Freeing builtin scalars runs no code.
    else:
        queue_decref(value.word.object)
    return True


cdef inline bint has_uuid(const Key *item) noexcept:
    return item.kind == UUID_KEY or item.first & HAS_UUID


cdef bint unbox_entry(Table *table, size_t offset) noexcept:
    """Return whether anything was unboxed."""
    cdef size_t index = get_index_at_offset(table, offset)
    cdef PyObject *key = NULL if is_hole(table, index) else get_key_object(table, index)
    cdef bint is_unboxed = unbox_value(table, index)
    if key and is_exact_tuple(key) and get_key_kind(get_bucket(table, index)) == BOXED_KEY:
        is_unboxed |= reserve_decref_queue(1) and unbox_key(table, index, table.hash_mode)
    return is_unboxed


cdef void sweep_entries(Table *table) noexcept:
    """Examine every entry, unless a sample has nothing to unbox."""
    cdef size_t offset, i
    cdef bint has_unboxed = False
    for i in range(<size_t>SWEEP_SAMPLE_SIZE):
        # Multiples of the golden ratio do not repeat the previous sample, which is now unboxed.
        has_unboxed |= unbox_entry(table, <uint32_t>((i + table.version) * 0x9E3779B9U) % table.used_count)
    if not has_unboxed:
        return
    for offset in range(table.used_count):
        if offset + PREFETCH_DISTANCE < table.used_count:
            i = get_index_at_offset(table, offset + PREFETCH_DISTANCE)
            prefetch(get_stored_value(table, i).word.object)
        unbox_entry(table, offset)


cdef void unbox_earlier_entries(Table *table, size_t index, uint32_t *countdown) noexcept:
    """Call after writing the entry at index. countdown belongs to the container, and starts at 0.

    A sweep every used_count / 2 writes finds the values that were overwritten, or released late.
    """
    cdef size_t offset = get_offset(table, index)
    if offset >= UNBOXING_LAG and table.used_count - offset < RECENT_ENTRY_COUNT:
        unbox_entry(table, offset - UNBOXING_LAG)
    if countdown[0]:
        countdown[0] -= 1
    else:
        countdown[0] = table.used_count // 2
        sweep_entries(table)
