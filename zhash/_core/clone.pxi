"""Clones and frees a table."""


cdef void free_table_memory(Table *table) noexcept:
    if table.entry_buffer:
        free_buffer(table.entry_buffer, get_buffer_size(table))
    if table.arena:
        free_buffer(<char *>table.arena, table.arena.size)


cdef inline size_t find_first_user(
    const Table *table, const uint32_t *firsts, size_t count, const char *record
) noexcept:
    """Return the index of the first entry that has record. firsts lists that of each record so far."""
    cdef size_t half
    while count > 1:
        half = count // 2
        if get_value(table, firsts[half]).word.record <= record:
            firsts += half
        count -= half
    return firsts[0]


cdef bint box_record(Table *table, size_t index) noexcept:
    cdef Zval value = get_value(table, index)
    cdef PyObject *boxed = new_value_reference(value)
    if boxed:
        discard_record(table, value)
        write_value(table, index, make_object_zval(boxed))
    return boxed != NULL


cdef bint adopt_file_records(const Table *table, Table *clone) noexcept:
    """Give each record of clone one user. Entries that share a record get one object instead.

    On failure, clone has only the entries before the one that failed.
    """
    cdef uint32_t *firsts = <uint32_t *>allocate_buffer(table.count * sizeof(uint32_t))
    cdef size_t record_count = 0, index = 0, first
    cdef Zval value
    while firsts and index < table.count:  # A file has no holes, and starts at index 0.
        value = get_value(table, index)
        if value.kind != RECORD:
            pass
        elif record_count and value.word.record <= get_value(table, firsts[record_count - 1]).word.record:
            first = find_first_user(table, firsts, record_count, value.word.record)
            if get_value(clone, first).kind == RECORD and not box_record(clone, first):
                break
            incref_zval(get_value(clone, first))
            write_value(clone, index, get_value(clone, first))
        else:
            firsts[record_count] = index
            record_count += 1
            write_record_value(clone, index, value.word.record - <const char *>table.arena)
            is_number = is_numeric_kind(make_key_from_record(value.word.record).kind)
            if (is_number or table.capacity <= BOXED_CAPACITY) and not box_record(clone, index):
                break
        index += 1
    if firsts:
        free_buffer(<char *>firsts, table.count * sizeof(uint32_t))
    clone.used_count = index
    return index == table.count


cdef inline Arena *new_arena_copy(const Table *table, Table *clone) noexcept:
    if not table.content_flags & HAS_FILE_RECORDS:
        return new_repacked_arena(clone, table.arena.used - table.arena.garbage)
    cdef char *arena = allocate_buffer(table.arena.size)
    return <Arena *>memcpy(arena, table.arena, table.arena.size) if arena else NULL


cdef bint clone_table(const Table *table, Table *clone) noexcept:
    """Make a writable copy with the same indices. On failure, MemoryError may be set."""
    cdef size_t size = get_entry_size(table, table.entry_layout), wrapped = count_wrapped_entries(table)
    cdef size_t head_offset = get_entry_start(table, table.entry_layout, table.head), offset = 0, index
    cdef char *buffer = allocate_buffer(get_buffer_size(table))
    if not buffer:
        return False
    clone[0] = table[0]
    clone.entry_buffer = buffer
    memcpy(buffer, table.entry_buffer, get_entry_start(table, table.entry_layout, wrapped))
    memcpy(buffer + head_offset, table.entry_buffer + head_offset, (table.used_count - wrapped) * size)
    if table.slots:
        buffer += get_entry_start(table, table.entry_layout, table.capacity)
        clone.slots = <uint32_t *>memcpy(buffer, table.slots, get_slot_bytes(table))
    if table.arena:
        clone.arena = new_arena_copy(table, clone)
        if not clone.arena:
            free_table_memory(clone)
            return False
    if table.content_flags & HAS_FILE_RECORDS:
        clone.content_flags ^= HAS_FILE_RECORDS | HAS_OBJECT_VALUES
        if not adopt_file_records(table, clone):
            free_table(clone)
            return False
        if clone.arena.garbage:
            repack_arena(clone, clone.arena.used - clone.arena.garbage)
    while table.content_flags & HAS_REFERENCES and advance_to_entry(table, &offset, &index):
        incref_zval(get_value(table, index))
        if get_key_object(table, index):
            incref(get_key_object(table, index))
    return True


cdef bint clone_keys(const Table *table, const uint32_t *offsets, size_t count, Table *clone) noexcept:
    """Fill clone, the table of a new set, with the keys at offsets. No key is hashed or compared."""
    cdef Table source = table[0], target = clone[0]  # Local copies stay in registers.
    cdef size_t i, arena_size = sizeof(Arena)
    if not start_new_buffer(&target, max(source.entry_layout, NARROW), round_up_capacity(count)):
        return False
    for i in range(count):
        copy_entry(&source, get_index_at_offset(&source, offsets[i]), &target, i)
        write_value(&target, i, make_int_zval(0))
        if uses_arena(get_key_kind(get_bucket(&target, i))):
            arena_size += align_arena_size(get_arena_size((<WideBucket *>get_bucket(&target, i)).second))
    target.count = target.used_count = count
    target.content_flags = source.content_flags & ~(HAS_OBJECT_VALUES | HAS_FILE_RECORDS)
    cdef Table filled = target
    if arena_size > sizeof(Arena):
        filled.arena = source.arena
        filled.arena = new_repacked_arena(&filled, arena_size)
        if not filled.arena:
            free_table_memory(&filled)
            return False
    if target.content_flags & HAS_KEY_REFERENCES:
        for i in range(count):
            Py_XINCREF(get_key_object(&target, i))
    clone[0] = filled
    inherit_hash_mode(clone, table)
    return True


cdef void free_table(Table *table) noexcept:
    """Decref every key and value, which may run Python code. The table must be unreachable."""
    cdef Table local = table[0]
    cdef size_t offset = 0, index
    while local.content_flags & HAS_REFERENCES and advance_to_entry(&local, &offset, &index):
        if get_key_object(&local, index):
            decref(get_key_object(&local, index))
        decref_zval(get_value(&local, index))
    free_table_memory(&local)
