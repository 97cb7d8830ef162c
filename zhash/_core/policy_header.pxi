# The policy: which hash mode and layout a table has, and which keys it unboxes.
#
# Only this file and policy.pxi assign Table.hash_mode. It has three independent bits:
#
# * PYTHON_HASHES: strings use Python's hash and stay boxed. Without it, they use the table's own hash.
# * OWN_RECORD_HASHES: the fields of tuples and UUIDs use the table's own hashes. It has no OBJECT_KEY.
# * KEYED: every hash depends on a secret seed. It is never cleared.
#
# Event                               Function                     New mode
# ----------------------------------  ---------------------------  ---------------------------------------
# A table is created or cleared       (zeroed memory)              No bit
# A file is loaded                    init_file_hash_mode          KEYED if the file is
# Keys are copied to a new set        inherit_hash_mode            That of their table
# The first string is inserted        choose_hash_mode             By should_use_python_hashes
# A table with strings grows          choose_hash_mode             The same
# An OBJECT_KEY precedes any string   choose_hash_mode             PYTHON_HASHES
# The same, in a lookup               switch_to_python_hashes      PYTHON_HASHES
# A foreign key is looked up          switch_to_python_hashes      PYTHON_HASHES
# Most hits are by unhashed strings   choose_mode_after_unhashed_hits   By should_use_python_hashes
# Chains become too long              switch_to_keyed_hashes              KEYED; PYTHON_HASHES if boxed; and
#                                                                  OWN_RECORD_HASHES if possible
# The first record key is inserted    choose_record_hashes         OWN_RECORD_HASHES, unless it stays boxed
# A table with record keys is large   choose_record_hashes         OWN_RECORD_HASHES, at each growth
# An OBJECT_KEY is inserted           choose_record_hashes         Not OWN_RECORD_HASHES
# A foreign field is looked up        (in lookup.pxi)              The same
#
# Entries are unboxed when the capacity passes BOXED_CAPACITY, or when a larger table loses PYTHON_HASHES.
# No event boxes an entry again, and no change of mode moves one.

from libc.stdint cimport uint32_t, uint64_t

from zhash._core.compiler cimport unlikely
from zhash._core.key cimport (
    CONSTANT_KEY, INLINE_SIZE, INT_KEY, KEYED, LONG_STRING_KEY, MIN_TUPLE_SIZE, OBJECT_KEY, OWN_RECORD_HASHES,
    PYTHON_HASHES, RECORD_OBJECT_KEY, SAW_UNHASHED, STRING_OBJECT_KEY, Key, get_arena_size,
    get_cached_string_hash, get_hash_modulus, has_second_word, is_record_kind, is_string_kind, numpy_nan,
    uses_arena,
)
from zhash._core.layout cimport (
    BOXED_CAPACITY, HAS_MODE_DEPENDENT_KEYS, HAS_OBJECT_KEYS, HAS_PAIRS, HAS_RECORD_KEYS, HAS_REFERENCES,
    HAS_STRINGS, NARROW, PACKED, WIDE, Table, is_packed,
)


cdef enum:
    # A longer string stays boxed: its object header is then under a fifth of its size.
    MAX_UNBOXED_STRING_SIZE = 256

cdef bint should_use_python_hashes(const Table *table, const Key *key, uint32_t capacity) noexcept
cdef void init_file_hash_mode(Table *table, bint is_keyed, bint has_record_keys) noexcept
cdef void switch_to_python_hashes(Table *table) noexcept
cdef void switch_to_python_record_hashes(Table *table) noexcept
cdef bint is_smaller_unboxed(Key key, size_t overhead, bint counts_fields) noexcept
cdef bint record_unhashed_hit(Table *table) noexcept


cdef inline bint is_oversized_string(const Key *key) noexcept:
    return key.kind == LONG_STRING_KEY and get_arena_size(key.second) > MAX_UNBOXED_STRING_SIZE


cdef inline bint should_unbox_key(const Key *key, uint32_t capacity) noexcept:
    """Whether a table of this capacity stores key without its object.

    A string qualifies only after load_string_data(), which a table with PYTHON_HASHES does not call.
    """
    if key.kind == STRING_OBJECT_KEY or key.kind == OBJECT_KEY:
        return False
    if key.kind == CONSTANT_KEY:
        return key.object != numpy_nan  # It keeps its identity, so that to_dict() gives the original key.
    if not key.object:
        return True
    if capacity <= BOXED_CAPACITY:
        return False
    if key.kind == RECORD_OBJECT_KEY:
        is_short = get_arena_size(key.second) <= MIN_TUPLE_SIZE and not key.first
        return is_short or is_smaller_unboxed(key[0], 0, False)
    return not is_oversized_string(key)


cdef inline size_t get_key_arena_size(const Key *key) noexcept:
    """The arena bytes that key needs if it is unboxed."""
    if uses_arena(key.kind) or (key.kind == RECORD_OBJECT_KEY and get_arena_size(key.second) >= INLINE_SIZE):
        return get_arena_size(key.second)
    return 0


cdef inline bint can_stay_packed(const Table *table, const Key *key) noexcept:
    return (
        key.kind == INT_KEY
        and key.first == table.parameter.first_key + table.used_count
        and <uint64_t>key.first < <uint64_t>get_hash_modulus()
    )


cdef inline bint choose_record_hashes(const Table *table, const Key *key, uint32_t capacity) noexcept:
    """Whether to have OWN_RECORD_HASHES. For a boxed tuple, Python's cached hashes are faster."""
    if table.content_flags & HAS_OBJECT_KEYS or (key and key.kind == OBJECT_KEY):
        return False
    cdef bint is_preferred = capacity > BOXED_CAPACITY or table.hash_mode & KEYED
    if table.content_flags & HAS_RECORD_KEYS:
        return table.hash_mode & OWN_RECORD_HASHES or (is_preferred and capacity > table.capacity)
    return key and is_record_kind(key.kind) and (is_preferred or key.kind != RECORD_OBJECT_KEY)


cdef inline int choose_hash_mode(const Table *table, const Key *key, uint32_t capacity) noexcept:
    """The mode for inserting key, which may be NULL, and for growing to capacity."""
    cdef int record_mode = OWN_RECORD_HASHES if choose_record_hashes(table, key, capacity) else 0
    cdef bint uses_python_hashes = table.hash_mode & PYTHON_HASHES
    if table.content_flags & HAS_STRINGS:
        if capacity <= table.capacity:
            return (table.hash_mode & ~OWN_RECORD_HASHES) | record_mode
        # With PYTHON_HASHES new strings stay boxed, so only a long string can cause that switch.
        if uses_python_hashes or (key and is_oversized_string(key)):
            uses_python_hashes = should_use_python_hashes(table, key, capacity)
    elif key and key.kind == OBJECT_KEY and not table.content_flags & HAS_MODE_DEPENDENT_KEYS:
        uses_python_hashes = True  # Later OBJECT_KEYs then need no foreign type check.
    elif key and is_string_kind(key.kind) and not table.content_flags & HAS_OBJECT_KEYS:
        uses_python_hashes = should_use_python_hashes(table, key, capacity)
    return (table.hash_mode & KEYED) | record_mode | (PYTHON_HASHES if uses_python_hashes else 0)


cdef inline bint should_unbox_entries(const Table *table, uint32_t capacity, int mode) noexcept:
    return capacity > BOXED_CAPACITY and table.content_flags & HAS_REFERENCES and (
        table.capacity <= BOXED_CAPACITY or table.hash_mode & ~mode & PYTHON_HASHES
    )


cdef inline int choose_layout(const Table *table, const Key *key, uint32_t capacity, int mode) noexcept:
    cdef bint unboxes_strings = table.content_flags & HAS_STRINGS and not mode & PYTHON_HASHES
    cdef bint has_records = table.content_flags & HAS_RECORD_KEYS or (key and is_record_kind(key.kind))
    if is_packed(table) and (not key or (can_stay_packed(table, key) and table.used_count < capacity)):
        return PACKED
    if key and (key.kind == OBJECT_KEY or (has_second_word(key.kind) and should_unbox_key(key, capacity))):
        return WIDE
    if capacity > BOXED_CAPACITY and has_records:
        return WIDE
    if should_unbox_entries(table, capacity, mode) and (unboxes_strings or table.content_flags & HAS_PAIRS):
        return WIDE
    return max(table.entry_layout, NARROW)


cdef inline bint is_unhashed_string(const Table *table, const Key *key) noexcept nogil:
    """Whether table needs Python's hash of key, and the string has not cached it."""
    return (
        key.kind == STRING_OBJECT_KEY
        and table.hash_mode & PYTHON_HASHES
        and get_cached_string_hash(key.object) == -1
    )


cdef inline void record_unhashed_string(Table *table) noexcept nogil:
    table.hash_mode |= SAW_UNHASHED


cdef inline void record_hashed_lookup(Table *table) noexcept nogil:
    if unlikely(table.unhashed_hits):
        table.unhashed_hits -= 1
