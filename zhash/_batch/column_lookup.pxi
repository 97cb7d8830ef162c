"""Looks up the rows of a column in a table, one row batch at a time, so that their cache misses overlap.

The lookup cache or find_batch() resolves most rows without Python code, and find_row_slow() resolves the
rest. A table_object argument must be the one last passed to set_lookup_table(). It is not an attribute,
because Cython would incref and decref it at each use, and a decref may let other threads change the table.
"""

import math

from zhash._batch.scalars import may_be_nan
from zhash._batch.temporal_values import is_temporal


cdef enum:
    SCRATCH_SIZE = 32 * 1024  # A string that does not fit is boxed instead.
    TUPLE_SCRATCH_SIZE = 256 * 1024
    SLOTS_PER_KEY = 10  # With this ratio, at most one row in twenty collides in the cache.
    MAX_CACHE_SLOTS = 1 << 15  # A larger cache would not fit in the CPU cache.
    MISS_PENALTY = 3  # With fewer hits per miss, the cache costs more time than it saves.
    MAX_CACHE_SCORE = 1 << 15
    ALWAYS_CACHE_ROW_COUNT = 1 << 19  # So many rows may repeat a few keys, even of a large table.

cdef object NAN = math.nan


@cython.final
@cython.internal
@cython.no_gc
cdef class ColumnLookup:
    cdef Table *table
    cdef Column column
    cdef bint inserts_missing  # The call inserts missing keys, so MISSING results are not cached.
    cdef bint is_insert_heavy  # The last row batch inserted many keys, so the next one probably will too.
    cdef bint started_empty  # If true, every key in the table comes from this column.
    cdef object temporal_type  # The last row type found to be temporal.
    # For temporal_lookup.pxi. Keys of one class and time zone match without probes.
    cdef Py_ssize_t temporal_miss_count
    cdef bint has_scanned_table
    cdef bint has_mixed_classes  # Whether the missing rows and the scanned keys differ in class or zone.
    cdef object common_class
    cdef object common_zone
    cdef object non_nan_type  # The last row type found to be neither temporal nor a type with NaNs.

    # The row batch, which starts at column.row. Each index may also be MISSING or NEEDS_SLOW_PATH.
    cdef int32_t indices[ROW_BATCH_SIZE]
    cdef Key keys[ROW_BATCH_SIZE]
    cdef bint has_keys  # Whether keys[i] belongs to row i. False if the batch went through the cache.
    cdef Scratch scratch
    cdef object item  # Owns the object of the last key that find_row_slow() made.

    # The table's versions for which indices, null_index and the caches are valid.
    cdef uint32_t index_version
    cdef uint64_t version
    cdef int32_t null_index
    cdef LookupCache cache
    cdef LookupCache code_cache  # Keyed by the codes of rows.code_table.
    cdef Chunk cached_chunk  # The chunk of the last prepare_caches() call.
    cdef Py_ssize_t cache_score  # Hits raise it and misses lower it. Below 0, the cache is disabled.

    def __dealloc__(self):
        PyMem_Free(self.cache.entries)
        PyMem_Free(self.code_cache.entries)
        PyMem_Free(self.scratch.data)


cdef ColumnLookup create_lookup(TableObject table_object, Column column, bint inserts_missing):
    cdef ColumnLookup lookup = ColumnLookup.__new__(ColumnLookup)
    lookup.column, lookup.inserts_missing, lookup.cache_score = column, inserts_missing, MAX_CACHE_SCORE
    lookup.is_insert_heavy = inserts_missing and get_table(table_object).count == 0
    lookup.started_empty = get_table(table_object).count == 0
    set_lookup_table(lookup, table_object)
    return lookup


cdef void clear_cached_indices(ColumnLookup lookup) noexcept:
    clear_cache(&lookup.cache)
    clear_cache(&lookup.code_cache)
    lookup.null_index = NEEDS_SLOW_PATH
    lookup.index_version, lookup.version = lookup.table.index_version, lookup.table.version


cdef inline void invalidate_indices(ColumnLookup lookup) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(ROW_BATCH_SIZE):
        lookup.indices[i] = NEEDS_SLOW_PATH


cdef void set_lookup_table(ColumnLookup lookup, TableObject table_object) noexcept:
    lookup.table = get_table(table_object)
    clear_cached_indices(lookup)
    invalidate_indices(lookup)


# ---- Looking up a row batch, without Python code

cdef inline bint should_cache_index(ColumnLookup lookup, Py_ssize_t index) noexcept nogil:
    return index >= 0 or (index == MISSING and not lookup.inserts_missing)


cdef inline int32_t find_cached_code(
    ColumnLookup lookup, const Table *code_table, int32_t index
) noexcept nogil:
    cdef const CacheEntry *entry
    cdef int64_t code
    if index < 0 or lookup.code_cache.size == 0:
        return NEEDS_SLOW_PATH
    code = get_value(code_table, index).word.integer
    entry = get_cache_slot(&lookup.code_cache, code)
    return entry.index if is_cache_hit(entry, &lookup.code_cache, code) else NEEDS_SLOW_PATH


cdef void find_keys(ColumnLookup lookup, const Rows *rows, Py_ssize_t count, int32_t *indices) noexcept nogil:
    """Look up the first count of lookup.keys, which were made from rows, and write their indices."""
    cdef Py_ssize_t start = 0, size, i
    cdef Table *table = lookup.table if rows.code_table == NULL else rows.code_table
    while start < count:
        size = min(count - start, <Py_ssize_t>BATCH_SIZE)
        if rows.logical_type == SIGNED:
            find_int_batch(table, &lookup.keys[start], size, indices + start)
        elif rows.logical_type == TUPLES and has_field_hashes(table):
            find_hashed_batch(table, &lookup.keys[start], size, indices + start)
        else:
            find_batch(table, &lookup.keys[start], size, indices + start)
        start += size
    if rows.code_table != NULL:
        for i in range(count):
            indices[i] = find_cached_code(lookup, rows.code_table, indices[i])
            mark_key_unresolved(&lookup.keys[i])


cdef inline void set_index_if_null(ColumnLookup lookup, Py_ssize_t i, bint is_null_row) noexcept nogil:
    """Has no branch, because null rows are unpredictable."""
    lookup.indices[i] = lookup.null_index if is_null_row else lookup.indices[i]
    mark_key_unresolved_if(&lookup.keys[i], is_null_row)


cdef inline void set_null_indices(
    ColumnLookup lookup, Rows rows, Py_ssize_t start, Py_ssize_t count
) noexcept nogil:
    """Skips each aligned group of eight rows that has no null."""
    cdef Py_ssize_t row = start, end = start + count, stop
    while row < end:
        stop = min((row | 7) + 1, end)
        if rows.validity != NULL:
            if rows.validity[row >> 3] != 0xFF:
                for row in range(row, stop):
                    set_index_if_null(lookup, row - start, not get_bit(rows.validity, row))
        elif stop - row < 8 or rows.mask_stride != 1 or load_word(<const char *>rows.mask + row):
            for row in range(row, stop):
                set_index_if_null(lookup, row - start, rows.mask[row * rows.mask_stride])
        row = stop


cdef inline void find_rows_through_cache(
    ColumnLookup lookup, const Rows *rows, Py_ssize_t start, Py_ssize_t count
) noexcept nogil:
    cdef int32_t miss_rows[ROW_BATCH_SIZE]
    cdef int32_t miss_indices[ROW_BATCH_SIZE]
    cdef Py_ssize_t i, miss_count
    miss_count = find_cached_rows(&lookup.cache, rows, start, count, lookup.indices, miss_rows)
    if rows.logical_type != CODES:
        lookup.cache_score += (count - miss_count) - (MISS_PENALTY * miss_count)
        lookup.cache_score = min(lookup.cache_score, <Py_ssize_t>MAX_CACHE_SCORE)
    for i in range(miss_count):
        make_row_keys(rows, start + miss_rows[i], 1, &lookup.keys[i], &lookup.scratch)
    find_keys(lookup, rows, miss_count, miss_indices)
    for i in range(miss_count):
        lookup.indices[miss_rows[i]] = miss_indices[i]
        if should_cache_index(lookup, miss_indices[i]):
            cache_row(&lookup.cache, rows, start + miss_rows[i], miss_indices[i])


cdef void find_rows(ColumnLookup lookup, const Rows *rows, Py_ssize_t start, Py_ssize_t count) noexcept nogil:
    """Set lookup.indices. The table and the chunk must be unchanged since the last find_row_batch()."""
    lookup.scratch.used = 0
    lookup.has_keys = lookup.cache.size == 0 or lookup.cache_score < 0 or lookup.is_insert_heavy
    if lookup.has_keys:
        make_row_keys(rows, start, count, lookup.keys, &lookup.scratch)
        if lookup.is_insert_heavy and not should_prefetch(lookup.table):
            invalidate_indices(lookup)  # insert_missing_rows() searches by itself.
        else:
            find_keys(lookup, rows, count, lookup.indices)
    else:
        find_rows_through_cache(lookup, rows, start, count)
    if has_nulls(rows):
        set_null_indices(lookup, rows[0], start, count)


# ---- Preparing for a row batch

cdef inline int prepare_caches(ColumnLookup lookup, Chunk chunk) except -1:
    """Allocate a cache only if the row count justifies it. All chunks of a column have one logical type."""
    cdef size_t row_count = max(lookup.column.length, lookup.column.position + chunk.rows.count), slot_count
    cdef const Table *table = lookup.table if chunk.rows.code_table == NULL else chunk.rows.code_table
    if chunk.rows.code_table != NULL and lookup.code_cache.size <= table.count:
        resize_cache(&lookup.code_cache, 2 * <size_t>table.count + ROW_BATCH_SIZE, True)
    if chunk.rows.logical_type == CODES:
        if chunk is not lookup.cached_chunk:
            slot_count = chunk.rows.dictionary.count + 1  # The null code, -1, maps to the last slot.
            resize_cache(&lookup.cache, slot_count if slot_count <= row_count else 0, True)
    elif chunk.rows.logical_type != TUPLES:
        slot_count = SLOTS_PER_KEY * max(<size_t>table.count, <size_t>16)
        should_use_cache = lookup.cache_score >= 0 and not lookup.is_insert_heavy
        if should_use_cache and lookup.cache.size < min(slot_count, <size_t>MAX_CACHE_SLOTS):
            if 2 * slot_count <= row_count or row_count >= ALWAYS_CACHE_ROW_COUNT:
                resize_cache(&lookup.cache, min(slot_count, <size_t>MAX_CACHE_SLOTS), False)
        if chunk is not lookup.cached_chunk:
            evict_long_strings(&lookup.cache)
    lookup.cached_chunk = chunk
    return 0


cdef inline int prepare_scratch(ColumnLookup lookup, const Rows *rows) except -1:
    if rows.logical_type == CODES:
        rows = rows.dictionary
    cdef Py_ssize_t size = TUPLE_SCRATCH_SIZE if rows.logical_type == TUPLES else SCRATCH_SIZE
    if lookup.scratch.data == NULL and rows.logical_type in (UTF8, UTF32, TUPLES):
        lookup.scratch.data = <char *>PyMem_Malloc(size)
        if lookup.scratch.data == NULL:
            raise MemoryError()
        lookup.scratch.size = size
    return 0


cdef int find_row_batch(ColumnLookup lookup, Py_ssize_t count) except -1:
    """Look up the next count rows, which must be fetched. May run Python code, but only before the lookup."""
    cdef const Rows *rows = &lookup.column.chunk.rows
    cdef Table *table = lookup.table
    run_deferred_decrefs()
    PyErr_CheckSignals()
    cdef Py_ssize_t start = lookup.column.row
    if lookup.column.position:
        lookup.is_insert_heavy = (
            lookup.inserts_missing and table.version - lookup.version > <size_t>count // 4
        )
    if rows.logical_type == CODES or rows.code_table != NULL:
        lookup.is_insert_heavy = False  # These rows need the caches to avoid creating objects.
    if rows.logical_type != OBJECTS or (count > 1 and is_short_ascii_str(get_row_object(rows, start))):
        prepare_scratch(lookup, rows)
        prepare_caches(lookup, lookup.column.chunk)
    if lookup.index_version != table.index_version or (
        lookup.version != table.version and not lookup.inserts_missing
    ):
        clear_cached_indices(lookup)
    lookup.version = table.version
    if count > 1:
        find_rows(lookup, rows, start, count)
    else:
        lookup.indices[0], lookup.has_keys, lookup.scratch.used = NEEDS_SLOW_PATH, False, 0
    return 0


cdef bint insert_missing_rows(
    BaseMapping mapping, ColumnLookup lookup, Py_ssize_t count, bint stores_positions
) noexcept:
    """After find_row_batch(), insert most missing keys, with the value 0 or their position.

    The caller must give those rows their values before any Python code runs.
    """
    cdef uint64_t version = lookup.version
    if not lookup.has_keys:
        return False
    if not insert_keys_in_place(mapping, lookup.keys, count, lookup.indices, stores_positions):
        return False
    if lookup.index_version != lookup.table.index_version:
        clear_cached_indices(lookup)  # lookup.indices is valid for the new index_version.
        lookup.version = version  # find_row_batch() counts the inserts from it.
    return True


# ---- Looking up one row, which may run Python code

cdef object make_key_object(ColumnLookup lookup, Py_ssize_t i):
    """Return row i of the batch as an object. A NaN in a library's column becomes the null key."""
    item = get_row_item(lookup.column.chunk, lookup.column.row + i)
    if not lookup.column.is_array or type(item) is lookup.non_nan_type:
        return item
    if type(item) is lookup.temporal_type or is_temporal(item):
        return make_temporal_key(lookup, item)
    if not may_be_nan(item):
        lookup.non_nan_type = type(item)
    elif item != item:
        return NAN
    return item


cdef object resolve_key_object(ColumnLookup lookup, TableObject table_object, Py_ssize_t i):
    """Return the key object with which a single-key call finds the entry of row i."""
    key = make_key_object(lookup, i)
    if needs_probes(lookup, key):
        find_row_slow(lookup, table_object, i)
        return lookup.item
    return key


cdef inline void cache_index(
    ColumnLookup lookup, const Rows *rows, Py_ssize_t row, Py_ssize_t index
) noexcept:
    """If the table changes, find_row_batch() clears the caches before they are read again."""
    cdef Py_ssize_t raw_index
    cdef Key raw_key
    if is_null(rows, row):
        lookup.null_index = index
        return
    if lookup.cache.size:
        cache_row(&lookup.cache, rows, row, index)
    if rows.code_table != NULL:
        make_row_keys(rows, row, 1, &raw_key, &lookup.scratch)
        if not is_unresolved(&raw_key) and (raw_index := search_table(rows.code_table, &raw_key)) >= 0:
            cache_word(&lookup.code_cache, get_value(rows.code_table, raw_index).word.integer, index)


cdef Py_ssize_t find_row_slow(ColumnLookup lookup, TableObject table_object, Py_ssize_t i) except -2:
    """Make lookup.keys[i] from row i, and look it up in the current table. May run Python code."""
    cdef const Rows *rows = &lookup.column.chunk.rows
    cdef Py_ssize_t row = lookup.column.row + i, index
    cdef Key *key = &lookup.keys[i]
    if not lookup.has_keys:
        make_row_keys(rows, row, 1, key, &lookup.scratch)
    if is_unresolved(key) or is_null(rows, row) or rows.code_table != NULL:
        lookup.item = make_key_object(lookup, i)
        make_key(lookup.item, key, omits_values(lookup.table))
    index = find_key(table_object, key)
    if index == MISSING and key.kind == OBJECT_KEY and needs_probes(lookup, <object>key.object):
        index = find_key_by_probes(lookup, table_object, key)
    if should_cache_index(lookup, index):
        cache_index(lookup, rows, row, index)
    return index


cdef inline bint has_valid_index(ColumnLookup lookup, Py_ssize_t i) noexcept:
    return is_hint_valid(lookup.table, lookup.indices[i], lookup.index_version)


cdef inline Py_ssize_t find_row_for_write(
    ColumnLookup lookup, TableObject table_object, Py_ssize_t i
) except -2:
    """Repeat a MISSING lookup, as the key may have been inserted. On MISSING, lookup.keys[i] is valid."""
    if likely(has_valid_index(lookup, i)):
        return lookup.indices[i]
    if likely(lookup.has_keys and not is_unresolved(&lookup.keys[i])):
        return find_key(table_object, &lookup.keys[i])
    return find_row_slow(lookup, table_object, i)


cdef inline Py_ssize_t find_row_for_read(
    ColumnLookup lookup, TableObject table_object, Py_ssize_t i
) except -2:
    if lookup.indices[i] == MISSING and lookup.version == lookup.table.version:
        return MISSING
    return find_row_for_write(lookup, table_object, i)
