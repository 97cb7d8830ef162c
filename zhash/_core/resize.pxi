"""Changes a table's capacity or layout: growing, compacting, reordering and shrinking."""


cdef bint reconfigure_table(Table *table, int layout, uint32_t capacity, int mode, bint compacts) noexcept:
    """Apply a layout, capacity and hash mode. Preserves every offset unless compacts is true."""
    cdef bint resizes = layout != table.entry_layout or capacity != table.capacity
    cdef bint unboxes = should_unbox_entries(table, capacity, mode)
    if resizes and not resize_buffer(table, layout, capacity):
        return False
    if compacts:
        copy_without_holes(table[0], table[0])
        table.used_count = table.count
    if unboxes:
        unbox_entries(table, mode)
    if not set_hash_mode(table, mode) and (resizes or compacts):
        rebuild_chains(table)
    return True


cdef inline bint start_with_python_hashes(Table *table, uint32_t capacity) noexcept:
    """A shortcut of prepare_table_for_key(). It makes a table of up to 5 strings 15% faster to build."""
    if not start_new_buffer(table, NARROW, capacity):
        return False
    set_hash_mode(table, PYTHON_HASHES)
    table.content_flags |= HAS_STRINGS
    rebuild_chains(table)
    return True


cdef bint prepare_table_for_key(Table *table, Key *key, uint32_t min_capacity) noexcept:
    """Make can_append_key() true for key, which must then be hashed again. Requires count < MAX_CAPACITY."""
    cdef uint32_t capacity = max(choose_capacity_for_insert(table), min_capacity)
    cdef uint32_t used_count = table.used_count
    cdef int mode, layout
    if is_first_reused_string(table, key, capacity):
        return start_with_python_hashes(table, capacity)
    mode = choose_hash_mode(table, key, capacity)
    if not mode & PYTHON_HASHES:
        load_string_data(key)
    if is_packed(table) and not table.count and key.kind == INT_KEY and 0 <= key.first <= 1:
        table.parameter.first_key = key.first
    layout = choose_layout(table, key, capacity, mode)
    if not reconfigure_table(table, layout, capacity, mode, table.used_count == capacity):
        return False
    if is_string_kind(key.kind):
        table.content_flags |= HAS_STRINGS
    elif is_record_kind(key.kind):
        table.content_flags |= HAS_RECORD_KEYS
    cdef size_t arena_size = get_key_arena_size(key) if should_unbox_key(key, capacity) else 0
    if arena_size and not reserve_arena(table, arena_size):
        if table.used_count != used_count:  # Compacting changed the offsets, and no insert follows.
            table.version += 1
        return False
    return True


cdef bint grow_table(Table *table, uint32_t capacity) noexcept:
    """Preserves every offset."""
    cdef int mode = choose_hash_mode(table, NULL, capacity)
    return reconfigure_table(table, choose_layout(table, NULL, capacity, mode), capacity, mode, False)


cdef void adapt_to_unhashed_strings(Table *table, const Key *key) noexcept:
    """Clear PYTHON_HASHES if the policy prefers that for strings such as key. Preserves every offset."""
    cdef int layout, mode = choose_mode_after_unhashed_hits(table, key)
    if not mode & PYTHON_HASHES:
        layout = choose_layout(table, NULL, table.capacity, mode)
        reconfigure_table(table, layout, table.capacity, mode, False)


cdef Py_ssize_t prepare_table_for_move(Table *table, size_t index, bint last) noexcept:
    """Make can_move_entry() true. Return the entry's new index, or MISSING if memory runs out."""
    cdef size_t offset = get_offset(table, index), hole_count = 0, earlier_offset
    cdef bint is_full = table.used_count == table.capacity
    if index == (get_first_index(table) if last else get_last_index(table)):
        is_full = False  # It moves round the ring, to the index that it vacates.
    if is_packed(table) and not reconfigure_table(table, NARROW, table.capacity, table.hash_mode, False):
        return MISSING
    if is_full and choose_capacity_for_insert(table) > table.capacity:
        if not grow_table(table, choose_capacity_for_insert(table)):
            return MISSING
    elif is_full:
        for earlier_offset in range(offset):
            hole_count += is_hole(table, get_index_at_offset(table, earlier_offset))
        if table.count == MAX_CAPACITY:
            return MISSING
        reconfigure_table(table, table.entry_layout, table.capacity, table.hash_mode, True)
    return get_index_at_offset(table, offset - hole_count)


cdef bint reorder_table(Table *table, const uint32_t *order) noexcept:
    """order lists the index of each entry once, in the new order."""
    if not rebuild_buffer(table, table.capacity, order):
        return False
    table.version += 1
    rebuild_chains(table)
    return True


cdef void shrink_table_if_sparse(Table *table) noexcept:
    """Shrink a sparse table that has lost seven eighths of its entries, but not one that is still filling.

    If memory runs out, the old buffer stays.
    """
    cdef uint32_t capacity = round_up_capacity(2 * table.count)
    cdef bint stays_packed = is_packed(table) and table.used_count <= capacity
    while table.count >> table.peak_bits:
        table.peak_bits += 1
    if table.count != table.capacity // 8 and table.count > (1U << table.peak_bits) // 8:
        return
    if resize_buffer(table, PACKED, capacity) if stays_packed else rebuild_buffer(table, capacity, NULL):
        if table.arena:
            repack_arena(table, table.arena.used - table.arena.garbage)
        rebuild_chains(table)
        monitor_all_chains(table)
