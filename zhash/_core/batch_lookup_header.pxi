# Lookups of many keys at once.

from libc.stdint cimport int32_t

from zhash._core.key cimport KEYED, OWN_RECORD_HASHES, Key
from zhash._core.layout cimport Table, is_packed


cdef enum:
    BATCH_SIZE = 64  # Enough keys to hide memory latency, and few enough to stay in the L1 cache.
    SKIPPED_KEY = 0x7FFFFFFF  # In place of an index, it makes insert_batch() ignore a key.

# These set found[i] as search_table() would, for up to BATCH_SIZE keys. An OBJECT_KEY needs no hash, and
# gets NEEDS_SLOW_PATH. find_int_batch() requires INT_KEYs.
cdef void find_batch(Table *table, Key *keys, size_t count, int32_t *found) noexcept nogil
cdef void prefetch_entries(Table *table, Key *keys, size_t count, int32_t *found) noexcept nogil
# The caller has set each key's hash, for which has_field_hashes() must be true.
cdef void find_hashed_batch(Table *table, Key *keys, size_t count, int32_t *found) noexcept nogil
cdef void find_int_batch(Table *table, Key *keys, size_t count, int32_t *found) noexcept nogil


# For each negative indices[i], find or append keys[i], and set its index. A new value is 0, or the entry's
# position. It stops at a key that needs Python code or cannot be stored.
# Every non-negative index is valid afterwards. count must be positive, and the table must not be shared.
cdef void insert_batch(
    Table *table, Key *keys, size_t count, int32_t *indices, bint stores_positions
) noexcept


cdef inline bint has_field_hashes(const Table *table) noexcept nogil:
    """Whether a tuple's hash combines hash_field() of its fields, with OWN_RECORD_HASHES and no seed."""
    return table.hash_mode & (KEYED | OWN_RECORD_HASHES) == OWN_RECORD_HASHES and not is_packed(table)
