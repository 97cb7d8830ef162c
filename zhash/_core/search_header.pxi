# Looks a key up in a Table, without running Python code.
#
# A search returns the key's index, MISSING, or NEEDS_SLOW_PATH if it met a key that only __eq__ can compare.

from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint32_t, uint64_t

from zhash._core.compiler cimport likely, prefetch, unlikely
from zhash._core.cpython cimport (
    PyBaseObject_Type, get_cached_bytes_hash, get_cached_str_hash, get_cached_tuple_hash, has_identity_hash,
    has_richcompare_of, is_compact_str, is_exact_bytes, is_exact_int, is_exact_str, is_exact_tuple,
    read_small_int,
)
from zhash._core.key cimport (
    ANY_KIND, HOLE, INT_KEY, KEYED, LONG_STRING_KEY, NEEDS_SLOW_PATH, OBJECT_KEY, OWN_RECORD_HASHES,
    PYTHON_HASHES, RECORD_OBJECT_KEY, SHORT_STRING_KEY, STRING_OBJECT_KEY, Key, cannot_equal_string,
    compute_identity_hash, compute_python_hash, get_arena_size, has_second_word, hash_inline_string_djbx33a,
    hash_int, load_string_data, mix_hash, try_hash_simple_tuple, try_make_short_ascii_key,
)
from zhash._core.layout cimport (
    BOXED_CAPACITY, MISSING, PACKED, Table, get_bucket, get_cell, get_index_at_offset,
)


cdef Py_ssize_t search_table(Table *table, Key *key) noexcept nogil
# As find_key_fast(), for an exact tuple of simple fields.
cdef Py_ssize_t find_tuple_fast(Table *table, PyObject *items, Key *key) noexcept


cdef inline Py_ssize_t scan_chain(
    const Table *table, ChainCursor *cursor, const Key *key, uint32_t kind, bint is_fast_path
) noexcept nogil:
    """On NEEDS_SLOW_PATH, the cursor stays on the entry whose comparison is undecided."""
    cdef size_t index
    cdef int comparison
    while has_next_entry(cursor):
        index = get_link_index(table, cursor.link)
        if likely(has_hash(get_bucket(table, index), key.hash)):
            if is_fast_path:
                comparison = compare_key_fast(table, get_bucket(table, index), key, kind)
            else:
                comparison = match_entry(table, index, key, kind)
            if likely(comparison == 1):
                return index
            if comparison == NEEDS_SLOW_PATH:
                return NEEDS_SLOW_PATH
        advance_cursor(table, cursor)
    return MISSING


cdef inline Py_ssize_t search_chain(Table *table, Key *key, uint32_t kind) noexcept nogil:
    cdef ChainCursor cursor
    key.hash = hash_for_table(table, key)
    cursor = open_cursor(table, key.hash)
    if kind == ANY_KIND and key.kind == LONG_STRING_KEY:
        prefetch_estimated_key(table, get_link_index(table, cursor.link), get_arena_size(key.second))
    return scan_chain(table, &cursor, key, kind, False)


cdef inline Py_ssize_t search_packed(const Table *table, int64_t number) noexcept nogil:
    cdef uint64_t offset = <uint64_t>number - <uint64_t>table.parameter.first_key
    if offset < table.used_count and get_cell(table, get_index_at_offset(table, offset)).kind != HOLE:
        return get_index_at_offset(table, offset)
    return MISSING


cdef inline Py_ssize_t search_packed_key(const Table *table, const Key *key) noexcept nogil:
    if likely(key.kind == INT_KEY):
        return search_packed(table, key.first)
    # A packed key is its own Python hash, so it is the only candidate.
    if has_second_word(key.kind) or search_packed(table, compute_python_hash(key[0])) == MISSING:
        return MISSING
    return NEEDS_SLOW_PATH


cdef inline bint needs_foreign_type_check(const Table *table, const Key *key) noexcept nogil:
    """Whether key may be foreign, in which case the table's own hashes would miss its equal."""
    return key.kind == OBJECT_KEY and not (table.hash_mode & PYTHON_HASHES or cannot_equal_string(key.object))


cdef inline bint may_equal_record(const Table *table, const Key *key) noexcept nogil:
    """Whether key may equal a record, whose own hash then differs from key's Python hash."""
    return (
        key.kind == OBJECT_KEY
        and table.hash_mode & OWN_RECORD_HASHES
        and not has_richcompare_of(key.object, &PyBaseObject_Type)
    )


cdef inline Py_ssize_t search_table_inline(Table *table, Key *key) noexcept nogil:
    """Sets key.hash, unless the table is packed."""
    if table.entry_layout == PACKED:
        return search_packed_key(table, key)
    if key.kind == INT_KEY:
        return search_chain(table, key, INT_KEY)
    if key.kind == STRING_OBJECT_KEY:
        if table.hash_mode & PYTHON_HASHES:
            return search_chain(table, key, STRING_OBJECT_KEY)
        load_string_data(key)
    if key.kind == SHORT_STRING_KEY:
        return search_chain(table, key, SHORT_STRING_KEY)
    if unlikely(needs_foreign_type_check(table, key) or may_equal_record(table, key)):
        return NEEDS_SLOW_PATH
    return search_chain(table, key, ANY_KIND)


cdef inline Py_ssize_t scan_chain_fast(Table *table, Key *key, uint32_t kind, bint may_repeat) noexcept:
    """Sets key.hash, unless kind is STRING_OBJECT_KEY."""
    cdef Py_ssize_t index = find_hinted_entry(table, key, kind, may_repeat)
    if index != MISSING:
        return index
    if kind == INT_KEY:
        key.hash = hash_int(key.first, table.hash_mode, table.parameter.seed)
    elif kind == SHORT_STRING_KEY:
        key.hash = hash_inline_string_djbx33a(key)
    elif kind == RECORD_OBJECT_KEY and not try_hash_simple_tuple(key.object, table.hash_mode, &key.hash):
        return NEEDS_SLOW_PATH
    cdef ChainCursor cursor = open_cursor(table, key.hash)
    index = scan_chain(table, &cursor, key, kind, True)
    record_lookup_result(table, index)
    return index


cdef inline Py_ssize_t find_key_by_identity(
    Table *table, Key *key, uint32_t kind, int64_t python_hash
) noexcept:
    """For an object whose Python hash is cached or trivial."""
    key.kind, key.second = kind, python_hash
    key.hash = mix_hash(python_hash, table.hash_mode, table.parameter.seed)
    return scan_chain_fast(table, key, STRING_OBJECT_KEY, False)


cdef inline Py_ssize_t find_key_fast(Table *table, PyObject *obj, Key *key, bint may_repeat) noexcept:
    """make_key() and search_table() for the commonest cases. Any other case returns NEEDS_SLOW_PATH.

    It makes no call, so the compiler keeps everything in registers, which gains a tenth in a small table.
    key is complete only if the result is MISSING.
    """
    cdef Py_ssize_t index
    key[0] = Key(obj, 0, 0, 0, INT_KEY)
    if is_exact_int(obj):
        if unlikely(not read_small_int(obj, &key.first)):
            return NEEDS_SLOW_PATH
        if table.entry_layout == PACKED:
            return search_packed(table, key.first)
        return scan_chain_fast(table, key, INT_KEY, may_repeat)
    if unlikely(table.entry_layout == PACKED):
        return NEEDS_SLOW_PATH
    if likely(is_exact_str(obj)):
        if table.hash_mode & PYTHON_HASHES:
            if unlikely(get_cached_str_hash(obj) == -1 or not is_compact_str(obj)):
                return NEEDS_SLOW_PATH
            record_hashed_lookup(table)
            return find_key_by_identity(table, key, STRING_OBJECT_KEY, get_cached_str_hash(obj))
        if unlikely(table.hash_mode & KEYED or not try_make_short_ascii_key(obj, key)):
            prefetch(<char *>obj + 64)  # The rest of a longer string.
            return NEEDS_SLOW_PATH
        return scan_chain_fast(table, key, SHORT_STRING_KEY, may_repeat)
    if is_exact_tuple(obj):
        if table.capacity > BOXED_CAPACITY or get_cached_tuple_hash(obj) == -1:
            return NEEDS_SLOW_PATH
        index = find_key_by_identity(table, key, OBJECT_KEY, get_cached_tuple_hash(obj))
        return index if index >= 0 else NEEDS_SLOW_PATH  # A missing tuple may be a PAIR_KEY.
    if table.hash_mode & PYTHON_HASHES:
        if is_exact_bytes(obj) and get_cached_bytes_hash(obj) != -1:
            return find_key_by_identity(table, key, STRING_OBJECT_KEY, get_cached_bytes_hash(obj))
        if has_identity_hash(obj) and obj != <PyObject *>None:
            return find_key_by_identity(table, key, OBJECT_KEY, compute_identity_hash(obj))
    return NEEDS_SLOW_PATH
