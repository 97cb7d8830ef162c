"""Validates a table that came from a file, in O(n). Only its Table struct is trusted.

Strings must be in the arena in the order of their entries, and the chains must be those that inserting the
entries in order would build. So each byte is read once, even in a malicious file.
"""


cdef enum:
    MAX_CHAIN_LENGTH = 256  # Without deliberate collisions, chains stay under 40.
    SIGNAL_INTERVAL = 1 << 20

cdef struct ValidationState:
    size_t arena_size
    size_t arena_offset  # The offset at which the next string or record must start.
    uint8_t content_flags
    bint has_records
    bint has_uuid


# ---- Keys

cdef inline bint is_valid_short_string(const Key *key) noexcept:
    cdef size_t size = key.first & 15
    cdef uint64_t padding = key.first & ~string_masks[size][0] & ~63ULL | key.second & ~string_masks[size][1]
    return not padding and (likely(((key.first >> 4) & 3) <= LATIN1) or has_valid_string(key[0]))


cdef bint has_valid_string(Key key) noexcept:
    cdef uint64_t scratch[2]
    return is_valid_string(get_key_string(&key, scratch))


cdef bint is_valid_record_key(Key key, bint *has_uuid) noexcept:
    cdef FieldScratch scratch
    cdef FieldReader fields = open_fields(&key, &scratch)
    if key.kind == SHORT_TUPLE_KEY and (key.first & 48 or not is_valid_short_string(&key)):
        return False
    if key.kind == LONG_RECORD_KEY and key.second & 2:
        return False
    return are_valid_fields(fields.cursor, fields.end - fields.cursor, is_scalar_record(&key), has_uuid)


cdef inline bint consume_arena_bytes(ValidationState *state, uint64_t offset, uint64_t size) noexcept:
    if offset != state.arena_offset or offset > state.arena_size or size > state.arena_size - offset:
        return False
    state.arena_offset += align_arena_size(size)
    return True


cdef inline bint read_valid_key(
    const Table *table, const Bucket *bucket, ValidationState *state, Key *key
) noexcept:
    """Make the key of bucket, or return False if it is malformed."""
    cdef uint32_t kind = get_key_kind(bucket)
    cdef uint64_t size
    cdef bint has_uuid, is_valid
    if unlikely(not (is_numeric_kind(kind) or (has_second_word(kind) and table.entry_layout == WIDE))):
        return False
    if uses_arena(kind):
        size = get_arena_size((<WideBucket *>bucket).second)
        if size < INLINE_SIZE + <size_t>(kind == LONG_STRING_KEY):
            return False
        if not consume_arena_bytes(state, bucket.key.integer, size):
            return False
    elif kind == CONSTANT_KEY and <uint64_t>bucket.key.integer >= CONSTANT_COUNT:
        return False
    read_unboxed_key(table, bucket, key)
    if is_string_kind(kind):
        state.content_flags |= HAS_STRINGS
        return is_valid_short_string(key) if kind == SHORT_STRING_KEY else has_valid_string(key[0])
    if is_record_kind(kind):
        state.content_flags |= HAS_RECORD_KEYS
        has_uuid = state.has_uuid  # A local, so that state stays in registers.
        is_valid = is_valid_record_key(key[0], &has_uuid)
        state.has_uuid = has_uuid
        return is_valid
    if kind == FLOAT_KEY:
        return get_key_double(key) == get_key_double(key)
    state.content_flags |= HAS_PAIRS * (kind == PAIR_KEY) | HAS_STRING_LIKE_KEYS * (kind == CONSTANT_KEY)
    return kind != UNSIGNED_KEY or key.first < 0


cdef str validate_earlier_keys(Table *table, ChainCursor cursor, Key key, bint has_uuid):
    cdef size_t index, length = 0
    cdef int comparison
    while has_next_entry(&cursor):
        index = advance_cursor(table, &cursor)
        if has_hash(get_bucket(table, index), key.hash):
            comparison = match_entry(table, index, &key, ANY_KIND)
            if comparison == NEEDS_SLOW_PATH:
                if has_uuid:
                    import_uuid_class()
                comparison = box_entry_key(table, index) == box_key(&key)
            if comparison:
                return f"the key of entry {index} is a duplicate"
        length += 1
        if length > MAX_CHAIN_LENGTH:
            return f"over {MAX_CHAIN_LENGTH} keys share a hash, which would make lookups slow"
    return None


cdef str validate_buckets(Table *table, ValidationState *shared_state, uint32_t *slots):
    """slots is a zeroed array in which the chains are rebuilt for comparison."""
    cdef Table local = table[0]  # These copies stay in registers.
    cdef ValidationState state = shared_state[0]
    cdef Bucket *bucket
    cdef uint32_t *slot
    cdef size_t index
    cdef ChainCursor earlier
    cdef Key key
    for index in range(local.count):
        if index + PREFETCH_DISTANCE < local.count:
            bucket = get_bucket(&local, index + PREFETCH_DISTANCE)
            prefetch(slots + (bucket.tags & local.slot_mask))
            earlier = open_cursor_after(&local, index + PREFETCH_DISTANCE, bucket.tags)
            prefetch_bucket(&local, earlier.link & -<uint32_t>has_next_entry(&earlier))
        bucket = get_bucket(&local, index)
        if unlikely(bucket.tags >> VALUE_SHIFT == HOLE or not read_valid_key(&local, bucket, &state, &key)):
            return f"entry {index} is malformed"
        state.has_records |= bucket.tags >> VALUE_SHIFT == OBJECT
        key.hash = hash_for_table(&local, &key)
        slot = slots + (key.hash & local.slot_mask)
        if unlikely(not has_hash(bucket, key.hash) or bucket.next != slot[0]):
            return f"entry {index} has an invalid hash or link"
        slot[0] = make_link(&local, slot[0], index, key.hash)
        earlier = open_cursor_after(&local, index, key.hash)
        if unlikely(has_next_entry(&earlier)):
            if error := validate_earlier_keys(table, earlier, key, state.has_uuid):
                return error
        if unlikely(index % SIGNAL_INTERVAL == 0):
            PyErr_CheckSignals()
    shared_state[0] = state
    if memcmp(slots, local.slots, (<size_t>local.slot_mask + 1) * sizeof(uint32_t)):
        return "the slots do not match the entries"
    return None


cdef str validate_hashed_table(Table *table, ValidationState *state):
    cdef size_t size = (<size_t>table.slot_mask + 1) * sizeof(uint32_t)
    cdef char *slots = allocate_buffer(size)
    if not slots:
        raise MemoryError
    try:
        return validate_buckets(table, state, <uint32_t *>memset(slots, 0, size))
    finally:
        free_buffer(slots, size)


cdef inline bint is_stored_value_kind(uint32_t kind) noexcept:
    """Whether an entry can store a value of this kind: INT, FLOAT or OBJECT."""
    return HOLE < kind <= OBJECT


cdef str validate_cells(const Table *table, ValidationState *state):
    cdef size_t index
    if table.parameter.seed > <uint64_t>get_hash_modulus() - table.count:
        return f"the first key {table.parameter.first_key} is out of range"
    for index in range(table.count):
        if not is_stored_value_kind(get_cell(table, index).kind):
            return f"entry {index} is malformed"
        state.has_records |= get_cell(table, index).kind == OBJECT
    return None


# ---- Values

cdef bint consume_record(const char *arena, ValidationState *state, uint64_t offset) noexcept:
    """Return whether offset is the next unread byte of the arena, and a valid record starts there."""
    if not consume_arena_bytes(state, offset, RECORD_HEADER_SIZE):
        return False
    cdef size_t body_size = get_record_size(arena + offset) - RECORD_HEADER_SIZE
    return consume_arena_bytes(state, offset + RECORD_HEADER_SIZE, body_size) and is_valid_record(
        arena + offset, &state.has_uuid
    )


cdef str validate_records(Table table, ValidationState *state):
    """Each value must point to the next record, or share an earlier one."""
    cdef uint8_t *starts = <uint8_t *>PyMem_Calloc(state.arena_size // 32 + 1, 1)  # A bit per 4 bytes.
    cdef size_t index
    cdef uint64_t offset
    cdef uint8_t bit
    if not starts:
        raise MemoryError
    try:
        for index in range(table.count):
            if get_stored_value(&table, index).kind != OBJECT:
                continue
            offset = get_stored_value(&table, index).word.integer
            bit = 1 << (offset // 4 % 8)
            if consume_record(<const char *>table.arena, state, offset):
                starts[offset // 32] |= bit
            elif offset >= state.arena_size or offset % 4 or not starts[offset // 32] & bit:
                return f"the value of entry {index} is malformed"
        return None
    finally:
        PyMem_Free(starts)


cdef str validate_table(Table table, size_t arena_size, uint8_t *content_flags=NULL):
    """Return an error message, or None. Adds to content_flags the flags that the entries need."""
    cdef size_t first_offset = sizeof(Arena) if arena_size else 1
    cdef ValidationState state = ValidationState(arena_size, first_offset, 0, False, False)
    if 0 < arena_size < sizeof(Arena):
        return "the arena header is malformed"
    error = validate_cells(&table, &state) if is_packed(&table) else validate_hashed_table(&table, &state)
    if not error and state.has_records and omits_values(&table):
        error = "an entry of a set has a record value"
    if not error and state.has_records:
        error = validate_records(table, &state)
    if not error and arena_size and state.arena_offset != arena_size:
        error = "the arena has bytes that no entry uses"
    if not error and state.has_uuid:
        import_uuid_class()
    if content_flags:
        content_flags[0] |= state.content_flags | (HAS_FILE_RECORDS if state.has_records else 0)
    return error
