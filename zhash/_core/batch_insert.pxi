"""Inserts the missing keys of a batch, in one loop that runs no Python code."""


cdef inline size_t append_ints(
    Table *table, const Key *keys, size_t i, size_t count, int32_t *indices, bint stores_positions
) noexcept:
    """From keys[i] on, resolve keys until one is not an unboxed int or needs a call. Return its index."""
    cdef Table local = table[0]  # A local copy stays in registers: no store can alias it.
    cdef ChainCursor cursor
    cdef Py_ssize_t index
    cdef Key key
    while i < count:
        if indices[i] < 0:
            make_int_key(keys[i].first, &key)
            key.hash = hash_int(key.first, local.hash_mode, local.parameter.seed)
            cursor = open_cursor(&local, key.hash)
            if unlikely(keys[i].kind != INT_KEY or keys[i].object):
                break
            if has_next_entry(&cursor):
                index = scan_chain(&local, &cursor, &key, INT_KEY, True)
                if index < 0:  # The collision monitor must see this insert.
                    break
            elif likely(can_append_key(&local, &key)):
                index = append_unmonitored_entry(&local, &key, make_int_zval(local.count * stores_positions))
            else:
                break
            indices[i] = index
        i += 1
    table.used_count, table.count, table.version = local.used_count, local.count, local.version
    return i


cdef inline bint are_indices_positions(const Table *table) noexcept:
    return table.head == 0 and not has_holes(table)


cdef void insert_batch(
    Table *table, Key *keys, size_t count, int32_t *indices, bint stores_positions
) noexcept:
    cdef size_t i = 0, row
    cdef Py_ssize_t index
    cdef bint moves_entries
    cdef int hashed_mode = -1 if is_packed(table) else table.hash_mode  # That of a MISSING key's hash.
    cdef ChainCursor cursor
    while True:
        if keys[i].kind == INT_KEY and not keys[i].object and not is_packed(table):
            i = append_ints(table, keys, i, count, indices, stores_positions)
        while i < count and indices[i] >= 0:
            i += 1
        if i == count or keys[i].kind == OBJECT_KEY or keys[i].kind == UNSIGNED_KEY:
            return
        if indices[i] == MISSING and table.hash_mode == hashed_mode:
            cursor = open_cursor(table, keys[i].hash)
            index = scan_chain(table, &cursor, &keys[i], ANY_KIND, False)
        else:
            index = search_table_inline(table, &keys[i])
        if index == NEEDS_SLOW_PATH:
            return
        if index == MISSING and unlikely(not can_append_key(table, &keys[i])):
            moves_entries = not are_indices_positions(table)
            if moves_entries:
                for row in range(count):
                    indices[row] = SKIPPED_KEY if indices[row] == SKIPPED_KEY else NEEDS_SLOW_PATH
            if table.count == MAX_CAPACITY or not prepare_table_for_key(table, &keys[i], 0):
                return
            indices[i] = NEEDS_SLOW_PATH  # The key may need its data loaded.
            if moves_entries:
                i = 0
            continue
        if index == MISSING:
            index = append_entry(table, &keys[i], make_int_zval(table.count * stores_positions))
        indices[i] = index
