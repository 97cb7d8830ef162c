"""A direct-mapped cache of one call's lookup results, keyed by the raw bytes of the row.

Most columns repeat a few values. A cache hit needs no decoding, no Key and no chain traversal. Each row maps
to one slot, and evicts that slot's entry. Dictionary codes map to distinct slots, so each is looked up once.
"""


cdef struct CacheEntry:
    # A word, a pair, a short string as a Key stores it, or a long string's address in its chunk and size.
    int64_t first
    int64_t second
    int32_t index
    uint32_t generation  # The entry is valid only while this equals one of the cache's two generations.

cdef struct LookupCache:
    CacheEntry *entries  # NULL while the size is 0.
    size_t size  # A power of two.
    uint64_t multiplier
    unsigned int shift
    uint32_t generation
    uint32_t long_string_generation


cdef int resize_cache(LookupCache *cache, size_t slot_count, bint for_codes) except -1:
    """Clear cache and give it at least slot_count slots. A slot_count of 0 frees its memory."""
    cdef unsigned int slot_bits = 1
    while (<size_t>1 << slot_bits) < slot_count:
        slot_bits += 1
    if slot_count == 0 or cache.size != <size_t>1 << slot_bits:
        PyMem_Free(cache.entries)
        memset(cache, 0, sizeof(LookupCache))
        if slot_count:
            cache.entries = <CacheEntry *>PyMem_Calloc(<size_t>1 << slot_bits, sizeof(CacheEntry))
            if cache.entries == NULL:
                raise MemoryError()
            cache.size = <size_t>1 << slot_bits
    clear_cache(cache)
    cache.shift = 64 - slot_bits
    # The top bits of word * multiplier are the slot: a code's low bits, or a hash of any other word.
    cache.multiplier = 1ULL << cache.shift if for_codes else 0x9E3779B97F4A7C15ULL
    return 0


cdef void clear_cache(LookupCache *cache) noexcept:
    evict_long_strings(cache)
    cache.generation = cache.long_string_generation
    cache.long_string_generation += 1


cdef void evict_long_strings(LookupCache *cache) noexcept:
    cache.long_string_generation += 1
    if cache.long_string_generation >= UINT32_MAX - 1:  # The generation counter is about to wrap around.
        cache.generation, cache.long_string_generation = 1, 2
        if cache.size:
            memset(cache.entries, 0, cache.size * sizeof(CacheEntry))


cdef inline bint is_short_ascii_str(PyObject *obj) noexcept nogil:
    """Only such objects are cached, by their characters."""
    return is_exact_str(obj) and is_ascii(obj) and get_str_length(obj) < INLINE_SIZE


cdef inline CacheEntry *get_cache_slot(const LookupCache *cache, uint64_t word) noexcept nogil:
    return cache.entries + ((word * cache.multiplier) >> cache.shift)


cdef inline bint is_cache_hit(const CacheEntry *entry, const LookupCache *cache, int64_t word) noexcept nogil:
    return entry.first == word and entry.generation == cache.generation


cdef inline void cache_word(LookupCache *cache, int64_t word, int32_t index) noexcept nogil:
    get_cache_slot(cache, word)[0] = CacheEntry(word, 0, index, cache.generation)


cdef inline uint64_t mix_words(uint64_t first, uint64_t second) noexcept nogil:
    return ((first * 0xD6E8FEB86659FD93ULL) >> 20) + first + second


cdef inline uint64_t hash_long_string(ByteSpan span) noexcept nogil:
    """Hash only the first 16 and the last 16 bytes of span."""
    cdef const char *end = span.data + span.size
    return mix_words(
        load_word(span.data) + 5 * load_word(end - 16), 9 * load_word(span.data + 8) + load_word(end - 8)
    )


cdef inline bint try_make_short_str_key(PyObject *obj, Key *key) noexcept nogil:
    if not is_short_ascii_str(obj):
        return False
    # The str's header serves as the padding.
    make_padded_string_key(get_ascii_data(obj), get_str_length(obj), BYTES, key)
    return True


cdef void cache_row(LookupCache *cache, const Rows *rows, Py_ssize_t row, int32_t index) noexcept nogil:
    cdef CacheEntry entry
    cdef ByteSpan span
    cdef Key key
    if has_word_rows(rows):
        cache_word(cache, load_row_word(rows, row).integer, index)
        return
    if rows.logical_type == OBJECTS:
        if not try_make_short_str_key(get_row_object(rows, row), &key):
            return
    elif has_string_rows(rows):
        span = get_row_span(rows, row, rows.layout)
        if span.size >= INLINE_SIZE:
            entry = CacheEntry(<int64_t>span.data, span.size, index, cache.long_string_generation)
            get_cache_slot(cache, hash_long_string(span))[0] = entry
        if not 0 <= span.size < INLINE_SIZE:
            return
        make_span_key(span, BYTES, &key)
    else:
        key.first, key.second = load_row_word(rows, row).integer, load_second_word(rows, row).integer
    entry = CacheEntry(key.first, key.second, index, cache.generation)
    get_cache_slot(cache, mix_words(key.first, key.second))[0] = entry


# ---- Lookup: one loop per row type. Structs are passed by value, so that they stay in registers.

cdef inline bint find_cached_pair(
    const LookupCache *cache, int64_t first, int64_t second, int32_t *index
) noexcept nogil:
    cdef const CacheEntry *entry = get_cache_slot(cache, mix_words(first, second))
    index[0] = entry.index
    return is_cache_hit(entry, cache, first) and entry.second == second


cdef inline bint find_cached_span(const LookupCache *cache, ByteSpan span, int32_t *index) noexcept nogil:
    cdef const CacheEntry *entry
    cdef Key key
    if <size_t>span.size < INLINE_SIZE:
        make_span_key(span, BYTES, &key)
        return find_cached_pair(cache, key.first, key.second, index)
    if unlikely(span.size < 0):
        return False
    entry = get_cache_slot(cache, hash_long_string(span))
    index[0] = entry.index
    return (
        entry.generation == cache.long_string_generation
        and entry.second == span.size
        and memcmp(<const char *>entry.first, span.data, span.size) == 0
    )


cdef inline int32_t *find_cached_words(
    LookupCache cache, const Word *words, Py_ssize_t count, int32_t *indices, int32_t *miss_rows
) noexcept nogil:
    cdef const CacheEntry *entry
    cdef Py_ssize_t i
    for i in range(count):
        entry = get_cache_slot(&cache, words[i].integer)
        if likely(is_cache_hit(entry, &cache, words[i].integer)):
            indices[i] = entry.index
        else:
            miss_rows[0] = i
            miss_rows += 1
    return miss_rows


cdef inline int32_t *find_cached_pairs(
    LookupCache cache, Rows rows, Layout layout, Py_ssize_t start, Py_ssize_t count, int32_t *indices,
    int32_t *miss_rows
) noexcept nogil:
    cdef const char *data
    cdef Py_ssize_t i
    cdef Word first, second
    for i in range(count):
        data = rows.data + (start + i) * rows.stride
        first, second = load_number(data, layout), load_number(data + rows.width, layout)
        if not likely(find_cached_pair(&cache, first.integer, second.integer, &indices[i])):
            miss_rows[0] = i
            miss_rows += 1
    return miss_rows


cdef inline int32_t *find_cached_spans(
    LookupCache cache, Rows rows, Layout layout, Py_ssize_t start, Py_ssize_t count, int32_t *indices,
    int32_t *miss_rows
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        if not likely(find_cached_span(&cache, get_row_span(&rows, start + i, layout), &indices[i])):
            miss_rows[0] = i
            miss_rows += 1
    return miss_rows


cdef inline int32_t *find_cached_objects(
    LookupCache cache, Rows rows, Py_ssize_t start, Py_ssize_t count, int32_t *indices, int32_t *miss_rows
) noexcept nogil:
    cdef Py_ssize_t i
    cdef Key key
    for i in range(count):
        if not likely(
            try_make_short_str_key(get_row_object(&rows, start + i), &key)
            and find_cached_pair(&cache, key.first, key.second, &indices[i])
        ):
            miss_rows[0] = i
            miss_rows += 1
    return miss_rows


cdef Py_ssize_t find_cached_rows(
    const LookupCache *cache, const Rows *rows, Py_ssize_t start, Py_ssize_t count, int32_t *indices,
    int32_t *miss_rows
) noexcept nogil:
    """Set indices[i] for each cached row i. List each other i in miss_rows, and return how many."""
    cdef Word buffer[ROW_BATCH_SIZE]
    cdef int32_t *end
    if has_word_rows(rows):
        end = find_cached_words(cache[0], read_words(rows, start, count, buffer), count, indices, miss_rows)
    elif rows.logical_type == OBJECTS:
        end = find_cached_objects(cache[0], rows[0], start, count, indices, miss_rows)
    elif rows.layout == OFFSETS32:
        end = find_cached_spans(cache[0], rows[0], OFFSETS32, start, count, indices, miss_rows)
    elif rows.layout == OFFSETS64:
        end = find_cached_spans(cache[0], rows[0], OFFSETS64, start, count, indices, miss_rows)
    elif rows.layout == VIEWS:
        end = find_cached_spans(cache[0], rows[0], VIEWS, start, count, indices, miss_rows)
    elif has_string_rows(rows):
        end = find_cached_spans(cache[0], rows[0], rows.layout, start, count, indices, miss_rows)
    elif rows.layout == WORD64:
        end = find_cached_pairs(cache[0], rows[0], WORD64, start, count, indices, miss_rows)
    else:
        end = find_cached_pairs(cache[0], rows[0], rows.layout, start, count, indices, miss_rows)
    return end - miss_rows
