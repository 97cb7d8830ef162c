"""Chooses between Python's hashes of strings and the table's own, and changes a table's hash mode."""


cdef enum:
    # Up to this capacity, strings that all have a cached hash stay boxed and use it. At 50,000
    # entries that makes their hits 1.7 times as fast.
    MAX_REUSED_STRING_CAPACITY = 1 << 18
    # In a small table, hashing a longer string at each lookup costs more than keeping its object.
    MAX_REHASHED_STRING_SIZE = 64
    SAMPLE_SIZE = 8
    UNHASHED_HIT_WEIGHT = 8  # A lookup by a hashed string has the weight -1.
    MIN_UNHASHED_HITS = 32


cdef bint are_most_strings_longer(const Table *table, const Key *new_key, size_t limit) noexcept:
    """Whether most of a sample of the string keys, including new_key, have over `limit` bytes."""
    cdef uint64_t scratch[2]
    cdef size_t offset, i
    cdef Py_ssize_t index, balance = 0
    cdef Key key
    if new_key and is_string_kind(new_key.kind):
        balance = 1 if get_key_string(new_key, scratch).size > limit else -1
    for i in range(min(<uint32_t>SAMPLE_SIZE, table.used_count)):
        offset = i * table.used_count // SAMPLE_SIZE
        index = get_index_at_offset(table, offset)
        if not is_hole(table, index):
            get_entry_key(table, index, &key)
            if is_string_kind(key.kind):
                balance += 1 if get_key_string(&key, scratch).size > limit else -1
    return balance > 0


cdef bint has_foreign_keys(const Table *table, const Key *new_key) noexcept:
    cdef size_t offset = 0, index
    cdef Key key
    while table.content_flags & HAS_OBJECT_KEYS and advance_to_entry(table, &offset, &index):
        if get_key_kind(get_bucket(table, index)) == OBJECT_KEY:
            get_entry_key(table, index, &key)
            if is_foreign_key(&key):
                return True
    return new_key and new_key.kind == OBJECT_KEY and is_foreign_key(new_key)


cdef bint should_use_python_hashes(const Table *table, const Key *key, uint32_t capacity) noexcept:
    """A reused string has cached Python's hash and is found by identity, so it prefers that hash.

    A string that was just read has neither advantage, and DJBX33A is faster to compute.
    """
    cdef bint is_large = capacity > BOXED_CAPACITY
    cdef bint saw_unhashed = table.hash_mode & SAW_UNHASHED
    if key and is_string_kind(key.kind):
        saw_unhashed = saw_unhashed or not key.object or get_cached_string_hash(key.object) == -1
    if not saw_unhashed and capacity <= MAX_REUSED_STRING_CAPACITY:
        return True
    if key and is_string_kind(key.kind) and not key.object:
        return has_foreign_keys(table, key)
    if table.hash_mode & KEYED and not is_large:
        return True
    return are_most_strings_longer(
        table, key, MAX_UNBOXED_STRING_SIZE if saw_unhashed and is_large else MAX_REHASHED_STRING_SIZE
    ) or has_foreign_keys(table, key)


cdef inline bint is_first_reused_string(const Table *table, const Key *key, uint32_t capacity) noexcept:
    """Whether choose_hash_mode() and choose_layout() are certain to return PYTHON_HASHES and NARROW."""
    return (
        not (table.capacity or table.hash_mode)
        and capacity <= BOXED_CAPACITY
        and key.kind == STRING_OBJECT_KEY
        and get_cached_string_hash(key.object) != -1
    )


cdef bint is_smaller_unboxed(Key key, size_t overhead, bint counts_fields) noexcept:
    """Whether a RECORD_OBJECT_KEY is worth unboxing. Copying long, shared fields would take more memory.

    numpy.nan keeps its identity, so that to_dict() gives the original tuple.
    """
    cdef size_t size = get_arena_size(key.second)
    if key.first & HAS_NUMPY_NAN or size > MAX_UNBOXED_STRING_SIZE:
        return False
    return size + overhead <= get_min_object_size(key.object, counts_fields)


# ---- Changes of mode

cdef bint set_hash_mode(Table *table, int mode) noexcept:
    """Rehash the table if that changes any key's hash, and return whether it did."""
    cdef int changed_bits = mode ^ table.hash_mode
    table.hash_mode = mode
    if changed_bits & KEYED:
        reseed_table(table)
    elif changed_bits & PYTHON_HASHES and table.content_flags & HAS_MODE_DEPENDENT_KEYS:
        rehash_table(table)
    elif changed_bits & OWN_RECORD_HASHES and table.content_flags & (HAS_RECORD_KEYS | HAS_PAIRS):
        rehash_table(table)
    else:
        return False
    return True


cdef void init_file_hash_mode(Table *table, bint is_keyed, bint has_record_keys) noexcept:
    table.hash_mode = (KEYED if is_keyed else 0) | (OWN_RECORD_HASHES if has_record_keys else 0)


cdef void inherit_hash_mode(Table *table, const Table *source) noexcept:
    """Build the chains of a table whose Buckets are copies of source's. A file reveals its seed."""
    table.hash_mode = source.hash_mode
    if table.hash_mode & KEYED:
        reseed_table(table)
    else:
        rebuild_chains(table)
        monitor_all_chains(table)


cdef void switch_to_python_hashes(Table *table) noexcept:
    """If the table has mode-dependent keys, it must not be shared. Otherwise only its header changes."""
    set_hash_mode(table, table.hash_mode | PYTHON_HASHES)


cdef void switch_to_python_record_hashes(Table *table) noexcept:
    """The table must not be shared."""
    set_hash_mode(table, table.hash_mode & ~OWN_RECORD_HASHES)


cdef void switch_to_keyed_hashes(Table *table) noexcept:
    # Python's hash of a string is keyed too, and a boxed string caches it.
    cdef bint is_boxed = table.capacity <= BOXED_CAPACITY and table.content_flags & HAS_KEY_REFERENCES
    cdef bint has_records = table.content_flags & (HAS_RECORD_KEYS | HAS_OBJECT_KEYS) == HAS_RECORD_KEYS
    cdef int mode = KEYED | (PYTHON_HASHES if is_boxed else 0) | (OWN_RECORD_HASHES if has_records else 0)
    set_hash_mode(table, table.hash_mode | mode)


cdef bint record_unhashed_hit(Table *table) noexcept:
    """Return whether the slow hits so far have cost as much as a rehash. That resets their count."""
    table.unhashed_hits += UNHASHED_HIT_WEIGHT
    if table.unhashed_hits < table.count + MIN_UNHASHED_HITS * UNHASHED_HIT_WEIGHT:
        return False
    table.unhashed_hits = 0
    return True


cdef int choose_mode_after_unhashed_hits(Table *table, const Key *key) noexcept:
    """The mode for a table with PYTHON_HASHES that is mostly read with unhashed strings such as key."""
    record_unhashed_string(table)
    if should_use_python_hashes(table, key, table.capacity):
        return table.hash_mode
    return table.hash_mode & (KEYED | OWN_RECORD_HASHES)
