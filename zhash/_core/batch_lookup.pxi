"""Looks up a batch of keys in passes, so that their cache misses overlap."""


cdef inline void find_packed_batch(Table *table, Key *keys, size_t count, int32_t *found) noexcept nogil:
    cdef size_t i
    if table.used_count > PREFETCH_THRESHOLD:
        for i in range(count):
            prefetch_slot(table, keys[i].first)
    for i in range(count):
        found[i] = NEEDS_SLOW_PATH if keys[i].kind == OBJECT_KEY else search_packed_key(table, &keys[i])


cdef inline int32_t finish_probe(const Table *table, Probe probe, const Key *key, bint is_int) noexcept nogil:
    cdef ChainCursor cursor = ChainCursor(probe.link, compute_filter(table, probe.hash))
    cdef Key int_key
    if is_int or key.kind == INT_KEY:
        int_key = Key(key.object, key.first, 0, probe.hash, INT_KEY)
        return scan_chain(table, &cursor, &int_key, INT_KEY, is_int)
    if key.kind == SHORT_STRING_KEY:
        return scan_chain(table, &cursor, key, SHORT_STRING_KEY, False)
    return NEEDS_SLOW_PATH if key.kind == OBJECT_KEY else scan_chain(table, &cursor, key, ANY_KIND, False)


cdef inline uint32_t hash_batch_key(Table *table, Key *key, bint is_int) noexcept nogil:
    if is_int:
        key.hash = hash_int(key.first, table.hash_mode, table.parameter.seed)
    elif key.kind != OBJECT_KEY:
        key.hash = hash_for_table(table, key)
    return key.hash


cdef inline void find_chained_batch(
    Table *table, Key *keys, size_t count, int32_t *found, bint are_ints, bint are_hashed
) noexcept nogil:
    cdef Table local = table[0]  # A local copy stays in registers: no store can alias it.
    cdef Table *searched = &local if are_ints else table
    cdef Probe probes[BATCH_SIZE]
    cdef Probe probe
    cdef size_t i
    cdef bint is_large = should_prefetch(table)
    if is_large or not are_ints:
        for i in range(count):
            probes[i].hash = keys[i].hash if are_hashed else hash_batch_key(searched, &keys[i], are_ints)
            if is_large:
                prefetch_slot(searched, probes[i].hash)
    if is_large:
        prefetch_chains(searched, probes, count)
    for i in range(count):
        if is_large:
            probe = probes[i]
        else:
            probe.hash = hash_batch_key(searched, &keys[i], True) if are_ints else probes[i].hash
            probe.link = get_slot(searched, probe.hash)[0]
            skip_mismatched_bucket(searched, &probe)
        found[i] = finish_probe(searched, probe, &keys[i], are_ints)
        if are_ints and unlikely(found[i] == NEEDS_SLOW_PATH):
            found[i] = search_table(table, &keys[i])


cdef void find_batch(Table *table, Key *keys, size_t count, int32_t *found) noexcept nogil:
    if table.entry_layout == PACKED:
        find_packed_batch(table, keys, count, found)
    else:
        find_chained_batch(table, keys, count, found, False, False)


cdef void find_hashed_batch(Table *table, Key *keys, size_t count, int32_t *found) noexcept nogil:
    find_chained_batch(table, keys, count, found, False, True)


cdef void find_int_batch(Table *table, Key *keys, size_t count, int32_t *found) noexcept nogil:
    if table.entry_layout == PACKED:
        find_packed_batch(table, keys, count, found)
    elif should_prefetch(table):  # Each branch compiles to a loop with no test of the size.
        find_chained_batch(table, keys, count, found, True, False)
    else:
        find_chained_batch(table, keys, count, found, True, False)


cdef void prefetch_entries(Table *table, Key *keys, size_t count, int32_t *found) noexcept nogil:
    """find_batch(), for a caller that can search by itself. A table that fits in cache is not searched."""
    cdef size_t i
    if table.count > PREFETCH_THRESHOLD:
        find_batch(table, keys, count, found)
    else:
        for i in range(count):
            found[i] = NEEDS_SLOW_PATH
