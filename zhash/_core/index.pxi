"""Searches and rebuilds the chains."""


cdef Py_ssize_t search_table(Table *table, Key *key) noexcept nogil:
    return search_table_inline(table, key)


cdef Py_ssize_t find_tuple_fast(Table *table, PyObject *items, Key *key) noexcept:
    cdef Key local = Key(items, 0, 0, 0, RECORD_OBJECT_KEY)
    if is_packed(table) or table.hash_mode & KEYED:
        return NEEDS_SLOW_PATH
    cdef Py_ssize_t index = scan_chain_fast(table, &local, RECORD_OBJECT_KEY, True)
    if index == MISSING:
        key[0] = Key(items, 0, 0, local.hash, OBJECT_KEY)
        make_tuple_key(items, key)
        if unlikely(key.kind == OBJECT_KEY):  # It has an int of over 64 bits.
            return NEEDS_SLOW_PATH
    return index


cdef uint32_t recompute_entry_hash(Table *table, size_t index) noexcept nogil:
    cdef Key key
    get_entry_key(table, index, &key)
    return hash_key(&key, table.hash_mode, table.parameter.seed)


cdef size_t get_chain_length(const Table *table, uint32_t hash) noexcept nogil:
    cdef ChainCursor cursor = open_unfiltered_cursor(table, hash)
    cdef size_t length = 0
    while has_next_entry(&cursor):
        advance_cursor(table, &cursor)
        length += 1
    return length


cdef void rebuild_chains(Table *table) noexcept:
    """Rebuild every chain from the hashes in the Buckets."""
    cdef Table local = table[0]  # A local copy stays in registers: no store below can alias it.
    cdef size_t offset = 0, index
    cdef uint32_t hash
    table.index_version += 1
    if local.entry_layout == PACKED:
        return
    memset(get_slot(&local, 0), 0, (<size_t>local.slot_mask + 1) * sizeof(uint32_t))
    while advance_to_entry(&local, &offset, &index):
        if local.used_count > PREFETCH_THRESHOLD and offset + PREFETCH_DISTANCE < local.used_count:
            hash = get_bucket(&local, get_index_at_offset(&local, offset + PREFETCH_DISTANCE)).tags
            prefetch(get_slot(&local, hash))
        hash = get_bucket(&local, index).tags
        if unlikely(local.slot_mask > HASH_MASK):  # As get_entry_hash(), which would take local's address.
            hash = recompute_entry_hash(table, index)
        link_bucket(&local, index, hash)


cdef void rehash_table(Table *table) noexcept:
    """Recompute every hash, after a change of mode or seed. No entry moves."""
    cdef size_t offset = 0, index
    cdef Bucket *bucket
    while advance_to_entry(table, &offset, &index):
        bucket = get_bucket(table, index)
        bucket.tags ^= (bucket.tags ^ recompute_entry_hash(table, index)) & HASH_MASK
    rebuild_chains(table)
    monitor_all_chains(table)


cdef void reseed_table(Table *table) noexcept:
    table.parameter.seed = new_seed()
    rehash_table(table)
