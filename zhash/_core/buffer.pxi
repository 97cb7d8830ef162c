"""The size of the entry buffer, and the copying of entries to a new one."""


cdef enum:
    # Up to this capacity a table has two slots per Bucket, which gains a tenth. At a million entries it would
    # gain 8% and take a fifth more memory.
    MAX_DOUBLE_SLOT_CAPACITY = 1 << 17


# ---- Sizes

cdef inline size_t get_slot_count(int layout, size_t capacity) noexcept:
    if layout == PACKED:
        return 0
    return 2 * capacity if MIN_CAPACITY < capacity <= MAX_DOUBLE_SLOT_CAPACITY else capacity


cdef inline size_t compute_buffer_size(const Table *table, int layout, size_t capacity) noexcept:
    return get_entry_start(table, layout, capacity) + get_slot_count(layout, capacity) * sizeof(uint32_t)


cdef inline size_t get_slot_bytes(const Table *table) noexcept:
    return (<size_t>table.slot_mask + 1) * sizeof(uint32_t) if table.slots else 0


cdef inline size_t get_buffer_size(const Table *table) noexcept:
    return get_entry_start(table, table.entry_layout, table.capacity) + get_slot_bytes(table)


cdef size_t get_table_bytes(const Table *table) noexcept:
    return get_buffer_size(table) + (table.arena.size if table.arena else 0)


cdef uint32_t round_up_capacity(size_t count) noexcept:
    cdef uint32_t capacity = MIN_CAPACITY
    while capacity < count and capacity < MAX_CAPACITY:
        capacity *= 2
    return capacity


cdef inline uint32_t choose_capacity_for_insert(const Table *table) noexcept:
    """The current capacity, or twice that if the table is full and under a third of it is holes."""
    if table.used_count < table.capacity or table.count <= table.capacity // 3 * 2:
        return max(table.capacity, <uint32_t>MIN_CAPACITY)
    return min(2 * table.capacity, <uint32_t>MAX_CAPACITY)


cdef inline size_t count_wrapped_entries(const Table *table) noexcept:
    """How many used entries are at the start of the buffer, because the ring has wrapped."""
    return max(table.head + table.used_count, table.capacity) - table.capacity


# ---- Copying entries between buffers. The caller rebuilds the chains.

cdef inline void set_buffer(Table *table, char *buffer, int layout, uint32_t capacity) noexcept:
    table.entry_buffer, table.capacity, table.peak_bits = buffer, capacity, 0
    set_entry_layout(table, layout)
    if layout != PACKED:
        table.slots = <uint32_t *>(buffer + get_entry_start(table, layout, capacity))
        table.slot_mask = get_slot_count(layout, capacity) - 1


cdef inline void copy_entry(const Table *source, size_t index, Table *target, size_t target_index) noexcept:
    """Does no incref. The layout of target is that of source, or a wider one."""
    cdef Bucket *bucket
    if target.entry_layout == PACKED:
        get_cell(target, target_index)[0] = get_cell(source, index)[0]
    elif source.entry_layout == PACKED:  # Its keys are their own hashes, and it has never been keyed.
        bucket = get_bucket(target, target_index)
        bucket.key.integer = source.parameter.first_key + <int64_t>get_offset(source, index)
        bucket.tags = (INT_KEY << HASH_BITS) | (bucket.key.integer & HASH_MASK)
        write_value(target, target_index, get_stored_value(source, index))
    else:
        copy_bucket(target, get_bucket(source, index), get_bucket(target, target_index), source.entry_layout)


cdef void copy_without_holes(Table source, Table target) noexcept:
    # Holes are copied too and then overwritten, because a branch on them would be unpredictable.
    cdef size_t offset, index, count = 0
    cdef bint is_live
    for offset in range(source.used_count):
        index = get_index_at_offset(&source, offset)
        is_live = not is_hole(&source, index)
        copy_entry(&source, index, &target, get_index_at_offset(&target, count))
        count += is_live


cdef inline bint start_new_buffer(Table *table, int layout, uint32_t capacity) noexcept:
    cdef char *buffer = allocate_buffer(compute_buffer_size(table, layout, capacity))
    if buffer:
        set_buffer(table, buffer, layout, capacity)
        table.head = 0
    return buffer != NULL


cdef bint resize_buffer(Table *table, int layout, uint32_t capacity) noexcept:
    """Preserves every offset."""
    cdef Table old = table[0]
    cdef size_t offset, size = get_entry_size(table, layout), start = get_entry_start(table, layout, 0)
    cdef char *buffer
    if layout == old.entry_layout and capacity > old.capacity:
        buffer = grow_buffer(
            old.entry_buffer, get_buffer_size(&old), compute_buffer_size(table, layout, capacity)
        )
        if not buffer:
            return False
        if count_wrapped_entries(&old):
            memcpy(buffer + start + old.capacity * size, buffer + start, count_wrapped_entries(&old) * size)
        set_buffer(table, buffer, layout, capacity)
        return True
    if not start_new_buffer(table, layout, capacity):
        return False
    for offset in range(old.used_count):
        copy_entry(&old, get_index_at_offset(&old, offset), table, offset)
    if old.entry_buffer:
        free_buffer(old.entry_buffer, get_buffer_size(&old))
    return True


cdef bint rebuild_buffer(Table *table, uint32_t capacity, const uint32_t *order) noexcept:
    """Copy the entries to new Buckets, without holes. order lists their indices, or is NULL for no change."""
    cdef Table old = table[0]
    cdef size_t target_index
    if not start_new_buffer(table, max(old.entry_layout, NARROW), capacity):
        return False
    table.used_count = old.count
    if order:
        for target_index in range(old.count):
            copy_entry(&old, order[target_index], table, target_index)
    else:
        copy_without_holes(old, table[0])
    free_buffer(old.entry_buffer, get_buffer_size(&old))
    return True
