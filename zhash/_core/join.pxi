"""The lookups of a Join."""


cdef size_t fill_join_batch(JoinBatch *batch, const Table *source, size_t offset, Table *target) noexcept:
    """Look up the entries from offset on, and return how many."""
    cdef size_t index, count = 0
    while count < BATCH_SIZE and advance_to_entry(source, &offset, &index):
        batch.indices[count] = index
        get_entry_key(source, index, &batch.keys[count])
        count += 1
    find_batch(target, batch.keys, count, batch.matches)
    batch.version, batch.index_version = target.version, target.index_version
    return count


cdef Py_ssize_t find_entry_key(TableObject target, const Table *source, size_t index, Key *key) except -2:
    cdef Py_ssize_t match
    if not is_packed(source) and get_key_kind(get_bucket(source, index)) == BOXED_KEY:
        match = find_key_fast(&target.table, get_key_object(source, index), key, False)
        if match != NEEDS_SLOW_PATH:
            return match
    get_entry_key(source, index, key)
    return find_key(target, key)
