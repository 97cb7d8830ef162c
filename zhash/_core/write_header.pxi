# Writes to a Table: appending, overwriting, deleting and moving entries.
#
# The table must not be shared. Only free_table() can run Python code: every other decref is deferred.
# A function that returns bint returns False if memory runs out, with the entries unchanged and no
# exception set.

from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memset

from zhash._core.compiler cimport debug_assert, unlikely
from zhash._core.cpython cimport incref, is_bytes, is_str
from zhash._core.key cimport (
    BOXED_KEY, CONSTANT_KEY, HOLE, KEYED, OBJECT, OBJECT_KEY, OWN_RECORD_HASHES, PAIR_KEY, RECORD,
    RECORD_OBJECT_KEY, Key, Zval, get_arena_size, has_second_word, is_object_kind, is_record_kind,
    is_string_kind, unbox_zval, uses_arena,
)
from zhash._core.layout cimport (
    BOXED_CAPACITY, HAS_BOXED_KEYS, HAS_OBJECT_KEYS, HAS_OBJECT_VALUES, HAS_PAIRS, HAS_RECORD_KEYS,
    HAS_STRING_LIKE_KEYS, HAS_STRINGS, HASH_BITS, HASH_MASK, PACKED, VALUE_SHIFT, WIDE, Bucket, Table,
    WideBucket, align_arena_size, copy_bucket, get_bucket, get_cell, get_index_at_offset, get_key_kind,
    get_last_index, get_value, is_hole, is_packed, write_bucket_word, write_value,
)
from zhash._core.runtime cimport defer_decref


cdef enum:
    MIN_CAPACITY = 8
    MAX_CAPACITY = 1 << 30

cdef size_t get_table_bytes(const Table *table) noexcept
cdef uint32_t round_up_capacity(size_t count) noexcept
cdef bint clone_table(const Table *table, Table *clone) noexcept
cdef bint clone_keys(const Table *table, const uint32_t *offsets, size_t count, Table *clone) noexcept
cdef bint prepare_table_for_key(Table *table, Key *key, uint32_t min_capacity) noexcept
cdef bint grow_table(Table *table, uint32_t capacity) noexcept
cdef Py_ssize_t prepare_table_for_move(Table *table, size_t index, bint last) noexcept
cdef bint reorder_table(Table *table, const uint32_t *order) noexcept
cdef void adapt_to_unhashed_strings(Table *table, const Key *key) noexcept
cdef void shrink_table_if_sparse(Table *table) noexcept
cdef void free_table(Table *table) noexcept
cdef uint32_t write_record_object_key(Table *table, Bucket *bucket, PyObject *obj, int64_t second) noexcept
cdef bint try_make_unboxable_value(PyObject *obj, Key *item) noexcept
cdef void unbox_earlier_entries(Table *table, size_t index, uint32_t *countdown) noexcept


cdef inline bint can_append_key(const Table *table, const Key *key) noexcept:
    """Whether append_entry() can store key without a change of capacity, layout or hash mode."""
    if table.used_count == table.capacity:
        return False
    if table.entry_layout == PACKED:
        return can_stay_packed(table, key)
    if key.kind == OBJECT_KEY:
        return table.entry_layout == WIDE and not table.hash_mode & OWN_RECORD_HASHES
    if is_string_kind(key.kind) and not table.content_flags & HAS_STRINGS:
        return False  # The first string chooses the hash mode.
    if is_record_kind(key.kind) and not table.content_flags & HAS_RECORD_KEYS:
        return False  # So does the first record.
    if not has_second_word(key.kind) or not should_unbox_key(key, table.capacity):
        return True
    if get_key_arena_size(key) and not has_arena_capacity(table, get_key_arena_size(key)):
        return False
    return table.entry_layout == WIDE


# ---- Appending and overwriting

cdef inline Zval retain_value(Table *table, Zval value) noexcept:
    """Return value as the table stores it: unboxed, or with a new reference."""
    debug_assert(value.kind != RECORD, "a record was not boxed")
    if table.capacity > BOXED_CAPACITY:
        value = unbox_zval(value)
    if value.kind == OBJECT:
        incref(value.word.object)
        table.content_flags |= HAS_OBJECT_VALUES
    return value


cdef inline void release_value(Table *table, Zval value) noexcept:
    if value.kind == OBJECT:
        defer_decref(value.word.object)
    elif unlikely(value.kind == RECORD):
        discard_record(table, value)


cdef inline bint may_have_unboxable_entries(const Table *table) noexcept:
    """Whether a container should call unbox_earlier_entries() after a write."""
    cdef int boxed_records = HAS_BOXED_KEYS | HAS_RECORD_KEYS
    return table.capacity > BOXED_CAPACITY and (
        table.content_flags & HAS_OBJECT_VALUES or table.content_flags & boxed_records == boxed_records
    )


cdef inline uint32_t write_unboxed_key(Table *table, Bucket *bucket, const Key *key) noexcept:
    """Return the key kind for the Bucket's tags."""
    if key.kind == RECORD_OBJECT_KEY:
        return write_record_object_key(table, bucket, key.object, key.second)
    bucket.key.integer = key.first
    if has_second_word(key.kind):
        (<WideBucket *>bucket).second = key.second
        if uses_arena(key.kind):
            bucket.key.integer = append_to_arena(table.arena, <char *>key.first, get_arena_size(key.second))
    return key.kind


cdef inline uint32_t store_bucket_key(Table *table, Bucket *bucket, const Key *key) noexcept:
    """Return the key kind for the Bucket's tags."""
    if key.kind == PAIR_KEY:
        table.content_flags |= HAS_PAIRS
    elif key.kind == CONSTANT_KEY:
        table.content_flags |= HAS_STRING_LIKE_KEYS
    if should_unbox_key(key, table.capacity):
        return write_unboxed_key(table, bucket, key)
    incref(key.object)
    bucket.key.object = key.object
    if key.kind != OBJECT_KEY:
        table.content_flags |= HAS_BOXED_KEYS
        return BOXED_KEY
    (<WideBucket *>bucket).second = key.second
    table.content_flags |= HAS_OBJECT_KEYS
    if is_str(key.object) or is_bytes(key.object):
        table.content_flags |= HAS_STRING_LIKE_KEYS
    return OBJECT_KEY


cdef inline size_t append_unmonitored_entry(Table *table, const Key *key, Zval value) noexcept:
    """As append_entry(), for a key that the filter of its chain excludes."""
    cdef size_t index = get_index_at_offset(table, table.used_count)
    cdef Bucket *bucket
    debug_assert(can_append_key(table, key), "the table cannot append the key")
    value = retain_value(table, value)
    table.used_count += 1
    table.count += 1
    table.version += 1
    if table.entry_layout == PACKED:
        write_value(table, index, value)
        return index
    bucket = get_bucket(table, index)
    write_bucket_word(table, bucket, value.word)
    cdef uint32_t key_kind = store_bucket_key(table, bucket, key)
    bucket.tags = (value.kind << VALUE_SHIFT) | (key_kind << HASH_BITS) | (key.hash & HASH_MASK)
    link_bucket(table, index, key.hash)
    return index


cdef inline size_t append_entry(Table *table, const Key *key, Zval value) noexcept:
    """Append a missing key whose hash is set for this table. Return its index."""
    cdef bint may_collide = table.entry_layout != PACKED and may_join_long_chain(table, key.hash)
    cdef size_t index = append_unmonitored_entry(table, key, value)
    if unlikely(may_collide) and not table.hash_mode & KEYED:
        monitor_chain(table, index)
    return index


cdef inline void prepend_packed_entry(Table *table, Zval value) noexcept:
    """Insert value before the first entry of a packed table. The caller must renumber the keys."""
    debug_assert(is_packed(table) and table.used_count < table.capacity, "the table is full or not packed")
    table.head = get_index_at_offset(table, table.capacity - 1)
    table.parameter.first_key -= 1
    table.used_count += 1
    table.count += 1
    table.version += 1
    write_value(table, table.head, retain_value(table, value))


cdef inline void replace_value(Table *table, size_t index, Zval value) noexcept:
    cdef Zval old = get_value(table, index)
    write_value(table, index, retain_value(table, value))
    release_value(table, old)


# ---- Deleting and moving

cdef inline void make_hole(Table *table, size_t index) noexcept:
    """Unlink an entry without a decref, and trim the holes at that end of the ring."""
    if table.entry_layout == PACKED:
        get_cell(table, index).kind = HOLE
    else:
        unlink_bucket(table, index)
        get_bucket(table, index).tags = 0
    table.count -= 1
    table.version += 1
    table.index_version += 1
    if index == table.head:
        while True:
            table.head = get_index_at_offset(table, 1)
            table.parameter.first_key += table.entry_layout == PACKED
            table.used_count -= 1
            if not table.used_count or not is_hole(table, table.head):
                break
    elif index == get_last_index(table):
        while is_hole(table, get_last_index(table)):
            table.used_count -= 1


cdef inline void erase_entry(Table *table, size_t index) noexcept:
    cdef Zval value = get_value(table, index)
    cdef PyObject *key = NULL
    cdef Bucket *bucket
    if table.entry_layout != PACKED:
        bucket = get_bucket(table, index)
        if is_object_kind(get_key_kind(bucket)):
            key = bucket.key.object
        elif uses_arena(get_key_kind(bucket)):
            table.arena.garbage += align_arena_size(get_arena_size((<WideBucket *>bucket).second))
    make_hole(table, index)
    if key:
        defer_decref(key)
    release_value(table, value)


cdef inline bint is_sparse(const Table *table) noexcept:
    return table.count <= table.capacity // 8 and table.capacity > 8 * MIN_CAPACITY


cdef inline bint can_move_entry(const Table *table) noexcept:
    return table.entry_layout != PACKED and table.used_count < table.capacity


cdef inline size_t move_entry_to_end(Table *table, size_t index, bint last) noexcept:
    """Make an entry the last or the first, and return its new index. No other entry moves."""
    cdef uint32_t hash = get_entry_hash(table, index)
    cdef WideBucket entry
    memset(&entry, 0, sizeof(WideBucket))
    copy_bucket(table, get_bucket(table, index), &entry.bucket, table.entry_layout)
    make_hole(table, index)
    debug_assert(can_move_entry(table), "the table is full or packed")
    if last:
        index = get_index_at_offset(table, table.used_count)
    else:
        index = table.head = get_index_at_offset(table, table.capacity - 1)
    table.used_count += 1
    table.count += 1
    copy_bucket(table, &entry.bucket, get_bucket(table, index), table.entry_layout)
    link_bucket(table, index, hash)
    return index
