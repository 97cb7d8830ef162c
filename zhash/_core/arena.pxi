"""Grows the arena, and removes its garbage."""


cdef enum:
    MIN_ARENA_SIZE = 256


cdef Arena *new_repacked_arena(Table *table, size_t size) noexcept:
    """Copy the live data to a new arena of `size` bytes, and update its offsets. The caller installs it."""
    cdef Arena *arena = <Arena *>allocate_buffer(size)
    cdef size_t offset = 0, index
    cdef Bucket *bucket
    cdef Zval value
    if not arena:
        return NULL
    arena[0] = Arena(size, sizeof(Arena), 0)
    while advance_to_entry(table, &offset, &index):
        value = get_value(table, index)
        if value.kind == RECORD:
            size = get_record_size(value.word.record)
            write_record_value(table, index, append_to_arena(arena, value.word.record, size))
        bucket = get_bucket(table, index)
        if table.entry_layout == WIDE and uses_arena(get_key_kind(bucket)):
            bucket.key.integer = append_to_arena(
                arena, <char *>table.arena + bucket.key.integer, get_arena_size((<WideBucket *>bucket).second)
            )
    return arena


cdef bint repack_arena(Table *table, size_t size) noexcept:
    cdef Arena *arena = new_repacked_arena(table, size)
    if arena:
        free_buffer(<char *>table.arena, table.arena.size)
        table.arena = arena
    return arena != NULL


cdef bint reserve_arena(Table *table, size_t size) noexcept:
    """Ensure that `size` more bytes fit.

    Garbage is removed once it exceeds half the live bytes plus one byte for each entry. So inserts and
    deletes cost amortised O(1) for each byte, and the arena stays within a small multiple of both.
    """
    cdef Arena old = table.arena[0] if table.arena else Arena(0, sizeof(Arena), 0)
    cdef size_t live_size = old.used - old.garbage
    cdef Arena *arena
    if has_arena_capacity(table, size):
        return True
    size = align_arena_size(size) + MIN_ARENA_SIZE
    if old.garbage > live_size // 2 + table.used_count:
        return repack_arena(table, live_size + live_size // 2 + table.used_count + size)
    size += old.used + old.used // 2
    arena = <Arena *>grow_buffer(<char *>table.arena, old.size, size)
    if arena:
        arena[0] = Arena(size, old.used, old.garbage)
        table.arena = arena
    return arena != NULL


cdef size_t append_record(Table *table, Key item) noexcept:
    cdef size_t size = compute_record_size(item), offset
    if not reserve_arena(table, size + FIELD_PADDING):
        return 0
    offset = table.arena.used
    write_record(<char *>table.arena + offset, item)
    table.arena.used += align_arena_size(size)
    return offset
