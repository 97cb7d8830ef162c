# The arena: a buffer for the unboxed keys that are too long for a Bucket, and for unboxed record values.

from libc.stdint cimport uint32_t
from libc.string cimport memcpy

from zhash._core.compiler cimport debug_assert, prefetch
from zhash._core.key cimport Key, Zval, get_record_size
from zhash._core.layout cimport Arena, Table, align_arena_size

# If memory runs out, these return NULL or False and change nothing.
cdef Arena *new_repacked_arena(Table *table, size_t size) noexcept
cdef bint repack_arena(Table *table, size_t size) noexcept
cdef bint reserve_arena(Table *table, size_t size) noexcept
cdef size_t append_record(Table *table, Key item) noexcept  # Returns its offset, or 0.


cdef inline bint has_arena_capacity(const Table *table, size_t size) noexcept:
    return table.arena and table.arena.size - table.arena.used >= align_arena_size(size)


cdef inline void prefetch_estimated_key(const Table *table, size_t index, size_t size) noexcept nogil:
    """Request an entry's long key without reading its Bucket. It is right if all keys have this size."""
    cdef size_t address = <size_t>table.arena + sizeof(Arena) + index * align_arena_size(size)
    prefetch(<char *>address)
    prefetch(<char *>(address + size - 1))


cdef inline size_t append_to_arena(Arena *arena, const char *data, size_t size) noexcept:
    """Copy data into the arena, and return its offset."""
    cdef size_t offset = arena.used
    cdef uint32_t padding = 0  # Zeros, so that a file reveals no uninitialised memory.
    arena.used += align_arena_size(size)
    debug_assert(arena.used <= arena.size, "the arena is full")
    if size % 4:
        memcpy(<char *>arena + arena.used - 4, &padding, 4)
    memcpy(<char *>arena + offset, data, size)
    return offset


cdef inline void discard_record(Table *table, Zval value) noexcept:
    table.arena.garbage += align_arena_size(get_record_size(value.word.record))
