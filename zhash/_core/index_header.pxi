# The index: an array of slots, each the head of a chain of Buckets.
#
# A *link* is a slot or a Bucket's next field. It is 0, or a Bucket's index with a *filter* in the unused high
# bits. Each hash selects some filter bits, and a link has at least the bits of every key from there to the
# end of the chain. So most misses end at the slot, without reading a Bucket.

from libc.stdint cimport uint32_t

from zhash._core.compiler cimport likely, unlikely
from zhash._core.key cimport Key, hash_key
from zhash._core.layout cimport HASH_MASK, Bucket, Table, get_bucket


cdef struct ChainCursor:
    # Valid while the table's index_version is unchanged.
    uint32_t link
    uint32_t required_bits  # The filter bits that a link must have for the traversal to continue.

cdef uint32_t recompute_entry_hash(Table *table, size_t index) noexcept nogil
cdef void rebuild_chains(Table *table) noexcept
cdef void rehash_table(Table *table) noexcept
cdef void reseed_table(Table *table) noexcept
cdef void monitor_chain(Table *table, size_t index) noexcept
cdef void monitor_all_chains(Table *table) noexcept
cdef size_t get_chain_length(const Table *table, uint32_t hash) noexcept nogil

cdef inline uint32_t *get_slot(const Table *table, uint32_t hash) noexcept nogil:
    return table.slots + (hash & table.slot_mask)


cdef inline uint32_t compute_filter(const Table *table, uint32_t hash) noexcept nogil:
    # The factor is a multiple of 64, so only the 26 bits that a Bucket stores matter. The top bit makes
    # every filter fail against a link of 0.
    return ((hash * 0x9E3779C0U) | 0x80000000U) & -table.capacity


cdef inline size_t get_link_index(const Table *table, uint32_t link) noexcept nogil:
    return link & (table.capacity - 1)


cdef inline uint32_t get_entry_hash(Table *table, size_t index) noexcept nogil:
    """Enough bits of an entry's hash to select its slot."""
    if likely(table.slot_mask <= HASH_MASK):
        return get_bucket(table, index).tags
    return recompute_entry_hash(table, index)


cdef inline uint32_t hash_for_table(Table *table, Key *key) noexcept nogil:
    if unlikely(is_unhashed_string(table, key)):
        record_unhashed_string(table)
    return hash_key(key, table.hash_mode, table.parameter.seed)


# ---- The cursor

cdef inline ChainCursor open_cursor(const Table *table, uint32_t hash) noexcept nogil:
    """A cursor that stops where the filter excludes hash."""
    return ChainCursor(get_slot(table, hash)[0], compute_filter(table, hash))


cdef inline ChainCursor open_unfiltered_cursor(const Table *table, uint32_t hash) noexcept nogil:
    return ChainCursor(get_slot(table, hash)[0], 0x80000000U)


cdef inline ChainCursor open_cursor_after(const Table *table, size_t index, uint32_t hash) noexcept nogil:
    """A cursor on the entries that follow the one at index on its chain."""
    return ChainCursor(get_bucket(table, index).next, compute_filter(table, hash))


cdef inline bint has_next_entry(const ChainCursor *cursor) noexcept nogil:
    return (cursor.link & cursor.required_bits) == cursor.required_bits


cdef inline size_t advance_cursor(const Table *table, ChainCursor *cursor) noexcept nogil:
    """Return the index at the cursor, and move the cursor to the next link."""
    cdef size_t index = get_link_index(table, cursor.link)
    cursor.link = get_bucket(table, index).next
    return index


cdef inline bint has_hash(const Bucket *bucket, uint32_t hash) noexcept nogil:
    return not (bucket.tags ^ hash) & HASH_MASK


# ---- Linking

cdef inline uint32_t make_link(const Table *table, uint32_t link, size_t index, uint32_t hash) noexcept nogil:
    """The link to the entry at index, whose next field is link."""
    return (link & -table.capacity) | compute_filter(table, hash) | <uint32_t>index


cdef inline void link_bucket(Table *table, size_t index, uint32_t hash) noexcept nogil:
    cdef uint32_t *slot = get_slot(table, hash)
    cdef uint32_t link = slot[0]
    slot[0] = make_link(table, link, index, hash)
    get_bucket(table, index).next = link


cdef inline bint may_have_joined_long_chain(const Table *table, size_t index, uint32_t hash) noexcept nogil:
    """Whether the rest of the chain already had all the filter bits of the new entry at index.

    Any other entry sets one more of the few filter bits, so a chain cannot grow long unless this is true.
    """
    cdef ChainCursor rest = open_cursor_after(table, index, hash)
    return has_next_entry(&rest)


cdef inline bint may_join_long_chain(const Table *table, uint32_t hash) noexcept nogil:
    """As may_have_joined_long_chain(), before the insert."""
    cdef ChainCursor cursor = open_cursor(table, hash)
    return has_next_entry(&cursor)


cdef inline void unlink_bucket(Table *table, size_t index) noexcept nogil:
    cdef uint32_t hash = get_entry_hash(table, index)
    cdef uint32_t *link = get_slot(table, hash)
    cdef ChainCursor cursor = open_unfiltered_cursor(table, hash)
    while get_link_index(table, cursor.link) != index:
        link = &get_bucket(table, advance_cursor(table, &cursor)).next
    link[0] = get_bucket(table, index).next
