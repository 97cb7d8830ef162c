"""A table's memory layout, and the functions that read its entries.

The entry buffer contains a ring of entries in insertion order, then the slots of the hash index:

              head            head + used_count
               v                   v
    +----------+---+---+------+---+----------+  +---+---+---+---+
    |  unused  | a | b | hole | c |  unused  |  | 0 | c | 0 | b |  slots
    +----------+---+---+------+---+----------+  +---+---+---+---+
                 ^               |                    |
                 +---- next -----+<-------------------+

An entry's *index* is its array index in the buffer. Its *offset* is its distance from head. Its *position*
is the number of entries before it, not counting holes, which deleted entries leave.

A table has one of three layouts:

* PACKED: the entries are Cells, and the key of each is first_key + offset. There are no slots.
* NARROW: the entries are Buckets, with one word of key.
* WIDE: the entries are WideBuckets, with two words of key. Longer keys are in the arena.

A set's table *omits values*: each Bucket overlaps the one before it, so that its value field takes no
memory. That field is then never written, and reads as an arbitrary INT.

A key or value is *boxed* if the table references its object, and *unboxed* if the table stores only its
data. One table can contain both.

Invariants:

* capacity is 0 or a power of two, and count <= used_count <= capacity.
* The first and last used entries are not holes.
* Each entry is on exactly one chain. Holes are on none.
* An index is valid while index_version is unchanged, and an offset while version is unchanged.
* Zeroed memory is an empty table.
"""

from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from zhash._core.compiler cimport likely, unlikely
from zhash._core.cpython cimport incref, steal_reference
from zhash._core.key cimport (
    BOXED_KEY, CONSTANT_KEY, HOLE, INT_KEY, OBJECT, OBJECT_KEY, RECORD, Key, Word, Zval, has_second_word,
    is_object_kind, make_constant_key, make_int_key, make_object_zval, new_int_reference, new_key_reference,
    try_make_builtin_key, uses_arena,
)


cdef packed struct Cell:
    Word value
    uint8_t kind

cdef struct Bucket:
    Word value
    uint32_t next
    uint32_t tags  # From the top: the value's kind (2 bits), the key's kind (4), the hash's low 26.
    Word key  # The object, or the Key's first word; for a long string, its offset in the arena.

cdef struct WideBucket:
    Bucket bucket
    int64_t second  # The Key's second word.

cdef struct Arena:
    # The data follows. Sizes and offsets count from the start of this header.
    uint64_t size
    uint64_t used
    uint64_t garbage  # The used bytes that belong to no entry any more.

cdef enum:  # Layouts.
    PACKED = 0
    NARROW = 1
    WIDE = 2

cdef enum:
    HASH_BITS = 26
    HASH_MASK = (1 << 26) - 1
    VALUE_SHIFT = 30
    KEY_TAGS = (1 << 30) - 1
    MISSING = -1
    RECORD_TAG = 1  # In the word of an OBJECT value, it marks a record's offset in the arena.
    # Up to this capacity keys and values stay boxed: their objects are in cache, and returning one is
    # cheaper than creating one. At 1,000 entries, that makes iteration 1.6 times as fast,
    # and hits on reused words 1.3 times.
    BOXED_CAPACITY = 1 << 14

cdef enum:  # Bits of Table.content_flags. Each says what the table may contain, to avoid scans.
    HAS_FILE_RECORDS = 1  # The table is a file's, so each OBJECT value is a record. Equals RECORD_TAG.
    HAS_OBJECT_KEYS = 2
    HAS_OBJECT_VALUES = 4  # It stays set when they are unboxed to records.
    HAS_BOXED_KEYS = 8
    HAS_STRINGS = 16
    HAS_STRING_LIKE_KEYS = 32  # Constants, and subclasses of str and bytes.
    HAS_PAIRS = 64
    HAS_RECORD_KEYS = 128
    HAS_MODE_DEPENDENT_KEYS = HAS_STRINGS | HAS_STRING_LIKE_KEYS  # Their hash depends on PYTHON_HASHES.
    HAS_KEY_REFERENCES = HAS_BOXED_KEYS | HAS_OBJECT_KEYS
    HAS_REFERENCES = HAS_KEY_REFERENCES | HAS_OBJECT_VALUES
    HAS_GC_REFERENCES = HAS_OBJECT_KEYS | HAS_OBJECT_VALUES

cdef union LayoutParameter:
    int64_t first_key  # While PACKED.
    uint64_t seed  # Once KEYED.

cdef struct Table:
    char *entry_buffer  # NULL while the capacity is 0.
    uint32_t *slots  # NULL while packed.
    uint32_t capacity
    uint32_t slot_mask
    uint32_t head  # The first entry's index.
    uint32_t used_count  # Entries and holes.
    uint32_t count  # Entries.
    uint8_t entry_layout
    uint8_t bucket_size  # The distance between Buckets. It also encodes omits_values().
    uint8_t content_flags
    uint8_t hash_mode  # See policy_header.pxi.
    uint64_t version  # Counts changes of size or order.
    uint32_t index_version  # Counts changes that invalidate an index or a ChainCursor.
    uint16_t cost_expiry_version  # The version at which the collision monitor's cost reaches 0.
    uint8_t peak_bits  # While the table is sparse, 2**peak_bits bounds the largest count observed.
    uint8_t is_hint_active
    uint32_t hint  # See hint_header.pxi.
    uint32_t unhashed_hits  # The weighted excess of hits by unhashed strings over other lookups.
    LayoutParameter parameter
    Arena *arena  # NULL until a long key or a record value is unboxed.


cdef inline size_t get_valueless_bucket_size(int layout) noexcept nogil:
    """16 or 24. The result for PACKED is only a marker."""
    return sizeof(Word) * (1 + layout)


cdef inline bint omits_values(const Table *table) noexcept nogil:
    return table.bucket_size == get_valueless_bucket_size(table.entry_layout)


cdef inline void omit_values(Table *table) noexcept nogil:
    """Requires a capacity of 0."""
    table.bucket_size = get_valueless_bucket_size(PACKED)


cdef inline size_t get_entry_size(const Table *table, int layout) noexcept nogil:
    """The size of each entry that table would have in layout."""
    if layout == PACKED:
        return sizeof(Cell)
    return (sizeof(Bucket) if layout == NARROW else sizeof(WideBucket)) - sizeof(Word) * omits_values(table)


cdef inline size_t get_entry_start(const Table *table, int layout, size_t index) noexcept nogil:
    """The offset in the buffer of the first byte that the entry at index uses."""
    return index * get_entry_size(table, layout) + sizeof(Word) * (layout != PACKED and omits_values(table))


cdef inline void set_entry_layout(Table *table, int layout) noexcept nogil:
    cdef size_t size = get_entry_size(table, layout)
    table.bucket_size = get_valueless_bucket_size(layout) if omits_values(table) else size
    table.entry_layout = layout


cdef inline size_t get_index_at_offset(const Table *table, size_t offset) noexcept nogil:
    return (table.head + offset) & (table.capacity - 1)


cdef inline size_t get_offset(const Table *table, size_t index) noexcept nogil:
    return (index - table.head) & (table.capacity - 1)


cdef inline size_t get_last_offset(const Table *table) noexcept nogil:
    """The offset at which reverse iteration starts. It is out of range if the table is empty."""
    return <size_t>table.used_count - 1


cdef inline size_t get_first_index(const Table *table) noexcept nogil:
    """Requires count > 0, as does get_last_index()."""
    return table.head


cdef inline size_t get_last_index(const Table *table) noexcept nogil:
    return get_index_at_offset(table, get_last_offset(table))


cdef inline bint has_holes(const Table *table) noexcept nogil:
    return table.used_count != table.count


cdef inline size_t get_min_position(const Table *table, size_t index) noexcept nogil:
    """A lower bound on an entry's position, in O(1). It is exact if there are no holes."""
    return max(<Py_ssize_t>get_offset(table, index) - (table.used_count - table.count), 0)


cdef inline bint is_packed(const Table *table) noexcept nogil:
    return table.entry_layout == PACKED


cdef inline bint is_dense_from_zero(const Table *table) noexcept nogil:
    """Whether the table is packed, with the keys 0, 1, 2... and no gap."""
    return table.entry_layout == PACKED and not has_holes(table) and table.parameter.first_key == 0


cdef inline bint may_have_object_values(const Table *table) noexcept nogil:
    return table.content_flags & HAS_OBJECT_VALUES


cdef inline bint may_have_object_keys(const Table *table) noexcept nogil:
    return table.content_flags & HAS_OBJECT_KEYS


cdef inline Cell *get_cell(const Table *table, size_t index) noexcept nogil:
    return <Cell *>table.entry_buffer + index


cdef inline Bucket *get_bucket(const Table *table, size_t index) noexcept nogil:
    return <Bucket *>(table.entry_buffer + index * table.bucket_size)


cdef inline uint32_t get_key_kind(const Bucket *bucket) noexcept nogil:
    return (bucket.tags >> HASH_BITS) & 15


cdef inline size_t align_arena_size(size_t size) noexcept nogil:
    """Round size up, so that the next string in the arena is aligned for any string kind."""
    return (size + 3) & ~(<size_t>3)


# ---- Values

cdef inline bint is_hole(const Table *table, size_t index) noexcept nogil:
    if table.entry_layout == PACKED:
        return get_cell(table, index).kind == HOLE
    return get_bucket(table, index).tags >> VALUE_SHIFT == HOLE


cdef inline Zval get_stored_value(const Table *table, size_t index) noexcept nogil:
    """The value as the entry stores it, in which a record is an OBJECT."""
    cdef Zval value
    if table.entry_layout == PACKED:
        value.word = get_cell(table, index).value
        value.kind = get_cell(table, index).kind
    else:
        value.word = get_bucket(table, index).value
        value.kind = get_bucket(table, index).tags >> VALUE_SHIFT
    return value


cdef inline Zval get_value(const Table *table, size_t index) noexcept nogil:
    """Return a borrowed value. A RECORD is valid only until the next write."""
    cdef Zval value = get_stored_value(table, index)
    if value.kind == OBJECT and (value.word.integer | table.content_flags) & RECORD_TAG:
        value.word.record = <const char *>table.arena + (value.word.integer & ~RECORD_TAG)
        value.kind = RECORD
    return value


cdef inline void write_number_word(Table *table, size_t index, Word number) noexcept nogil:
    """Replace an unboxed number with another of the same kind."""
    if table.entry_layout == PACKED:
        get_cell(table, index).value = number
    else:
        get_bucket(table, index).value = number


cdef inline void write_bucket_word(const Table *table, Bucket *bucket, Word value) noexcept nogil:
    if likely(not omits_values(table)):
        bucket.value = value


cdef inline void copy_bucket(
    const Table *table, const Bucket *source, Bucket *target, int layout
) noexcept nogil:
    """Copy source, a Bucket in layout, to target. Whether the value is copied depends on table."""
    write_bucket_word(table, target, source.value)
    target.next, target.tags, target.key = source.next, source.tags, source.key
    if layout == WIDE:
        (<WideBucket *>target).second = (<const WideBucket *>source).second


cdef inline void write_value(Table *table, size_t index, Zval value) noexcept nogil:
    """Does no incref or decref."""
    cdef Bucket *bucket
    if table.entry_layout == PACKED:
        get_cell(table, index)[0] = Cell(value.word, value.kind)
    else:
        bucket = get_bucket(table, index)
        write_bucket_word(table, bucket, value.word)
        bucket.tags = (bucket.tags & KEY_TAGS) | (value.kind << VALUE_SHIFT)


cdef inline void write_record_value(Table *table, size_t index, size_t arena_offset) noexcept nogil:
    write_value(table, index, make_object_zval(<PyObject *>(arena_offset | RECORD_TAG)))


# ---- Keys

cdef inline PyObject *get_key_object(const Table *table, size_t index) noexcept nogil:
    """The borrowed object of a key that is stored as one, or NULL."""
    if table.entry_layout == PACKED or not is_object_kind(get_key_kind(get_bucket(table, index))):
        return NULL
    return get_bucket(table, index).key.object


cdef inline void read_unboxed_key(const Table *table, const Bucket *bucket, Key *key) noexcept nogil:
    key[0] = Key(NULL, bucket.key.integer, 0, 0, get_key_kind(bucket))
    if has_second_word(key.kind):
        key.second = (<WideBucket *>bucket).second
        if uses_arena(key.kind):
            key.first += <int64_t>table.arena
    elif unlikely(key.kind == CONSTANT_KEY):
        make_constant_key(key.first, key)


cdef inline void get_entry_key(const Table *table, size_t index, Key *key) noexcept nogil:
    """Make the Key of an entry. It is valid until the table changes."""
    cdef Bucket *bucket
    if table.entry_layout == PACKED:
        make_int_key(table.parameter.first_key + <int64_t>get_offset(table, index), key)
        return
    bucket = get_bucket(table, index)
    if get_key_kind(bucket) == BOXED_KEY:
        try_make_builtin_key(bucket.key.object, key)
    elif get_key_kind(bucket) == OBJECT_KEY:
        key[0] = Key(bucket.key.object, 0, (<WideBucket *>bucket).second, 0, OBJECT_KEY)
    else:
        read_unboxed_key(table, bucket, key)


cdef inline PyObject *new_entry_key_reference(const Table *table, size_t index) noexcept:
    """Return a new reference to an entry's key, or NULL with MemoryError set. Runs no Python code."""
    cdef Bucket *bucket
    cdef Key key
    if table.entry_layout == PACKED:
        return new_int_reference(table.parameter.first_key + <int64_t>get_offset(table, index))
    bucket = get_bucket(table, index)
    if is_object_kind(get_key_kind(bucket)):
        incref(bucket.key.object)
        return bucket.key.object
    if get_key_kind(bucket) == INT_KEY:
        return new_int_reference(bucket.key.integer)
    read_unboxed_key(table, bucket, &key)
    return new_key_reference(&key)


cdef inline object box_entry_key(const Table *table, size_t index):
    return steal_reference(new_entry_key_reference(table, index))


# ---- Iteration

cdef inline Py_ssize_t find_next_index(const Table *table, size_t *offset, Py_ssize_t step) noexcept nogil:
    """Return the next entry from offset in the direction step (1 or -1), or MISSING. Advances offset."""
    cdef size_t index
    while offset[0] < table.used_count:
        index = get_index_at_offset(table, offset[0])
        offset[0] += step
        if likely(not is_hole(table, index)):
            return index
    return MISSING


cdef inline bint advance_to_entry(const Table *table, size_t *offset, size_t *index) noexcept nogil:
    """For the loop `while advance_to_entry(table, &offset, &index)`, with offset starting at 0."""
    index[0] = find_next_index(table, offset, 1)
    return <Py_ssize_t>index[0] != MISSING
