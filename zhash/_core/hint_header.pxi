# The hint: the index of the entry that the next lookup will probably find.
#
# Comparing a key with that entry saves the hash and the cache misses of the chain, but costs a random lookup
# a sixth of its speed. So the hint is used only:
#
# * while it is active: from when an iterator or prefetch() sets it, or two lookups find consecutive entries,
#   until it fails;
# * in a large table, by a lookup that often repeats the one before, as a store does.
#
# Any value of the hint is safe, so no write has to maintain it.

from libc.stdint cimport uint32_t

from zhash._core.compiler cimport unlikely
from zhash._core.key cimport HOLE, STRING_OBJECT_KEY, Key
from zhash._core.layout cimport BOXED_CAPACITY, MISSING, VALUE_SHIFT, Bucket, Table, get_bucket, get_offset


cdef inline void set_hint(Table *table, uint32_t index_or_link) noexcept nogil:
    table.hint, table.is_hint_active = index_or_link, True


cdef inline bint has_key_at_index(const Table *table, size_t index, const Key *key, uint32_t kind) noexcept:
    cdef Bucket *bucket = get_bucket(table, index)
    if unlikely(get_offset(table, index) >= table.used_count or bucket.tags >> VALUE_SHIFT == HOLE):
        return False
    if kind == STRING_OBJECT_KEY and not has_hash(bucket, key.hash):  # The object's hash may have changed.
        return False
    return compare_key_fast(table, bucket, key, kind) == 1


cdef inline Py_ssize_t find_hinted_entry(
    Table *table, const Key *key, uint32_t kind, bint may_repeat
) noexcept:
    """Return the index of key if the hint gives it, or else MISSING. The table must not be packed."""
    cdef size_t index
    if not (table.is_hint_active or (may_repeat and table.capacity > BOXED_CAPACITY)):
        return MISSING
    index = get_link_index(table, table.hint)
    if has_key_at_index(table, index, key, kind):
        return index
    if table.is_hint_active:
        index = get_link_index(table, index + 1)
        if has_key_at_index(table, index, key, kind):
            table.hint = index
            return index
        table.is_hint_active = False
    return MISSING


cdef inline void record_lookup_result(Table *table, Py_ssize_t index) noexcept:
    """index is the result of a lookup that find_hinted_entry() did not resolve."""
    if table.capacity > BOXED_CAPACITY and index >= 0:
        table.is_hint_active = index == table.hint + 1
        table.hint = index
