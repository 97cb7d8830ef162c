"""Checks a table's invariants, for the tests."""


cdef int check_invariant(bint condition, str invariant) except -1:
    if not condition:
        raise AssertionError(f"invariant violated: {invariant}")
    return 0


cdef bint is_reachable(Table *table, size_t index, Key key) noexcept:
    """Whether a search for key reaches the entry at index, passing only entries that need __eq__."""
    cdef ChainCursor cursor
    cdef Py_ssize_t found = NEEDS_SLOW_PATH
    if table.entry_layout == PACKED:
        return search_table(table, &key) == <Py_ssize_t>index
    key.hash = hash_for_table(table, &key)
    cursor = open_cursor(table, key.hash)
    while True:
        found = scan_chain(table, &cursor, &key, ANY_KIND, False)
        if found != NEEDS_SLOW_PATH or advance_cursor(table, &cursor) == index:
            return found == <Py_ssize_t>index


cdef size_t check_entry(Table *table, size_t index) except? 1:
    """Return the number of arena bytes that the entry uses."""
    cdef Zval value = get_value(table, index)
    cdef size_t value_size = get_record_size(value.word.record) if value.kind == RECORD else 0
    cdef Key key
    get_entry_key(table, index, &key)
    check_invariant(is_reachable(table, index, key), "a search for each key returns its index")
    if value.kind == OBJECT or (value.kind == RECORD and not table.content_flags & HAS_FILE_RECORDS):
        check_invariant(table.content_flags & HAS_OBJECT_VALUES, "OBJECT values set HAS_OBJECT_VALUES")
    if key.kind == OBJECT_KEY:
        check_invariant(table.entry_layout == WIDE, "OBJECT_KEY requires entry_layout == WIDE")
        check_invariant(table.content_flags & HAS_OBJECT_KEYS, "OBJECT_KEY sets HAS_OBJECT_KEYS")
        check_invariant(not table.hash_mode & OWN_RECORD_HASHES, "OBJECT_KEY clears OWN_RECORD_HASHES")
        if is_foreign_key(&key):
            check_invariant(table.hash_mode & PYTHON_HASHES, "foreign keys set PYTHON_HASHES")
    elif get_key_object(table, index):
        check_invariant(table.content_flags & HAS_BOXED_KEYS, "boxed keys set HAS_BOXED_KEYS")
    elif has_second_word(key.kind):
        check_invariant(table.entry_layout == WIDE, "two-word keys require entry_layout == WIDE")
    if is_string_kind(key.kind):
        check_invariant(table.content_flags & HAS_STRINGS, "string keys set HAS_STRINGS")
    elif key.kind == CONSTANT_KEY or (key.object and (is_str(key.object) or is_bytes(key.object))):
        check_invariant(
            table.content_flags & HAS_STRING_LIKE_KEYS, "string-like keys set HAS_STRING_LIKE_KEYS"
        )
    check_invariant(key.kind != PAIR_KEY or table.content_flags & HAS_PAIRS, "PAIR_KEY sets HAS_PAIRS")
    if is_record_kind(key.kind):
        check_invariant(table.content_flags & HAS_RECORD_KEYS, "record keys set HAS_RECORD_KEYS")
    cdef size_t key_size = get_arena_size(key.second) if uses_arena(key.kind) else 0
    return align_arena_size(key_size) + align_arena_size(value_size)


cdef int check_table(Table *table, bint is_file) except -1:
    cdef size_t offset = 0, index, entry_count = 0, arena_bytes = sizeof(Arena)
    check_invariant(not table.capacity & (table.capacity - 1), "capacity is a power of two")
    check_invariant(table.count <= table.used_count <= table.capacity, "count <= used_count <= capacity")
    if table.used_count:
        check_invariant(not is_hole(table, get_first_index(table)), "the entry at head is not a hole")
        check_invariant(not is_hole(table, get_last_index(table)), "the last entry is not a hole")
    while advance_to_entry(table, &offset, &index):
        entry_count += 1
        arena_bytes += check_entry(table, index)
    check_invariant(entry_count == table.count, "count is the number of entries")
    if table.arena and not is_file:
        check_invariant(
            arena_bytes + table.arena.garbage == table.arena.used,
            "arena.used == header size + entry bytes + arena.garbage",
        )
        check_invariant(table.arena.used <= table.arena.size, "arena.used <= arena.size")
    if table.entry_layout != PACKED:
        for length, slots in count_chain_lengths(table).items():
            entry_count -= length * slots
        check_invariant(entry_count == 0, "the chain lengths sum to count")
    return 0


cdef bint is_rank_index_valid(const Table *table, const RankIndex *rank_index) noexcept:
    cdef size_t offset = 0, index, position = 0
    if not rank_index or rank_index.index_version != table.index_version:
        return True
    while advance_to_entry(table, &offset, &index):
        if select_by_rank(rank_index, table, position) != index:
            return False
        if compute_rank(rank_index, table, index) != position:
            return False
        position += 1
    return True


def check_invariants(TableObject table_object not None):
    """Raise AssertionError if the table breaks an invariant."""
    cdef LockState lock_state
    cdef TableObject snapshot
    lock_object(&lock_state, <PyObject *>table_object)
    try:
        is_valid = is_rank_index_valid(&table_object.table, table_object.rank_index)
        check_invariant(is_valid, "rank_index matches the positions of the entries")
        check_invariant(get_share_count(table_object) >= 1, "share_count is at least 1")
        snapshot = take_snapshot(table_object)
    finally:
        unlock_object(&lock_state)
    check_table(&snapshot.table, snapshot.storage is not None and snapshot.storage.file is not None)
