"""Makes Keys from rows, with one loop per row type, so that no loop tests the type.

A row that needs Python code, to call __hash__ or to raise an error, gets an *unresolved* key: an OBJECT_KEY
with no hash, for which find_batch() gives NEEDS_SLOW_PATH. A null row gets the key of its underlying bytes.
"""


cdef enum:
    MAX_CODE_POINT = 0x10FFFF

cdef struct Scratch:
    # A buffer for transcoded strings and encoded tuples. Keys point into it until `used` is reset.
    char *data
    Py_ssize_t size
    Py_ssize_t used


cdef inline void make_span_key(ByteSpan span, int string_kind, Key *key) noexcept nogil:
    if likely(span.leading_size + span.size >= INLINE_SIZE):
        make_padded_string_key(span.data, span.size, string_kind, key)
    else:
        make_string_key(span.data, span.size, string_kind, key)


cdef inline void mark_key_unresolved(Key *key) noexcept nogil:
    key[0] = Key(NULL, 0, 0, 0, OBJECT_KEY)


cdef inline void mark_key_unresolved_if(Key *key, bint condition) noexcept nogil:
    """Has no branch. It sets only the kind, so the key must not then be passed to find_batch()."""
    key.kind = <uint32_t>OBJECT_KEY if condition else key.kind


cdef inline bint is_unresolved(const Key *key) noexcept nogil:
    return key.kind == OBJECT_KEY


cdef inline char *reserve_scratch(Scratch *scratch, Py_ssize_t character_count) noexcept nogil:
    """Return space for 4-byte characters, after the padding that make_padded_string_key() reads, or NULL."""
    if character_count > (scratch.size - INLINE_SIZE - scratch.used) // 4:
        return NULL
    return scratch.data + INLINE_SIZE + scratch.used


cdef inline void make_utf32_key(
    const char *utf32, Py_ssize_t length, Key *key, Scratch *scratch
) noexcept nogil:
    """Copy utf32 to scratch at the narrowest width that fits, as in a str. utf32 may be that same memory."""
    cdef char *target = reserve_scratch(scratch, length)
    cdef uint32_t max_character = 0
    cdef Py_ssize_t i, width
    for i in range(length):
        max_character = max(max_character, <uint32_t>load_number(utf32 + 4 * i, UINT32).integer)
    if target == NULL or max_character > MAX_CODE_POINT:
        mark_key_unresolved(key)
        return
    width = 1 if max_character <= 0xFF else 2 if max_character <= 0xFFFF else 4
    if width == 1:
        for i in range(length):
            (<uint8_t *>target)[i] = load_number(utf32 + 4 * i, UINT32).integer
    elif width == 2:
        for i in range(length):
            (<uint16_t *>target)[i] = load_number(utf32 + 4 * i, UINT32).integer
    else:
        for i in range(length):
            (<uint32_t *>target)[i] = load_number(utf32 + 4 * i, UINT32).integer
    cdef int string_kind = LATIN1 if width == 1 else UCS2 if width == 2 else UCS4
    make_padded_string_key(target, length * width, string_kind, key)
    if length * width > INLINE_SIZE:  # A shorter string is stored in the key itself.
        scratch.used += (length * width + 3) & ~3


cdef Py_ssize_t decode_utf8(const uint8_t *data, Py_ssize_t size, uint32_t *characters) noexcept nogil:
    """Return the character count, or -1 if Python's strict decoder would reject data."""
    cdef const uint8_t *end = data + size
    cdef Py_ssize_t length = 0, continuation_count, i
    cdef uint32_t character, min_character
    while data < end:
        character, continuation_count = data[0], 0
        if character >= 0x80:
            continuation_count = 1 if character < 0xE0 else 2 if character < 0xF0 else 3
            min_character = 0x80 if continuation_count == 1 else 0x800 if continuation_count == 2 else 0x10000
            if not 0xC0 <= character < 0xF8 or continuation_count >= end - data:
                return -1
            character &= 0x3F >> continuation_count
            for i in range(1, continuation_count + 1):
                if (data[i] & 0xC0) != 0x80:
                    return -1
                character = (character << 6) | (data[i] & 0x3F)
            if character < min_character or character > MAX_CODE_POINT or 0xD800 <= character <= 0xDFFF:
                return -1
        characters[length] = character
        length += 1
        data += 1 + continuation_count
    return length


cdef void make_utf8_key(const char *data, Py_ssize_t size, Key *key, Scratch *scratch) noexcept nogil:
    cdef char *utf32 = reserve_scratch(scratch, size)
    cdef Py_ssize_t length = decode_utf8(<const uint8_t *>data, size, <uint32_t *>utf32) if utf32 else -1
    if length < 0:
        mark_key_unresolved(key)
    else:
        make_utf32_key(utf32, length, key, scratch)


cdef inline void make_span_keys(
    Rows rows, Py_ssize_t start, Py_ssize_t count, Key *keys, Scratch *scratch, Layout layout,
    LogicalType logical_type
) noexcept nogil:
    """rows is passed by value, so that the compiler knows that a store to keys cannot alias it."""
    cdef int string_kind = BYTES if logical_type == BINARY else LATIN1
    cdef Py_ssize_t i
    cdef ByteSpan span
    for i in range(count):
        span = get_row_span(&rows, start + i, layout)
        if unlikely(span.size < 0):
            mark_key_unresolved(&keys[i])
        elif logical_type == UTF32:
            make_utf32_key(span.data, span.size // 4, &keys[i], scratch)
        else:
            make_span_key(span, string_kind, &keys[i])
            if logical_type == UTF8 and unlikely(not has_ascii_data(&keys[i])):
                make_utf8_key(span.data, span.size, &keys[i], scratch)


cdef void make_string_keys(
    const Rows *rows, Py_ssize_t start, Py_ssize_t count, Key *keys, Scratch *scratch
) noexcept nogil:
    if rows.logical_type == UTF32:
        make_span_keys(rows[0], start, count, keys, scratch, rows.layout, UTF32)
    elif rows.logical_type == BINARY:
        make_span_keys(rows[0], start, count, keys, scratch, rows.layout, BINARY)
    elif rows.layout == OFFSETS32:
        make_span_keys(rows[0], start, count, keys, scratch, OFFSETS32, UTF8)
    elif rows.layout == OFFSETS64:
        make_span_keys(rows[0], start, count, keys, scratch, OFFSETS64, UTF8)
    else:
        make_span_keys(rows[0], start, count, keys, scratch, VIEWS, UTF8)


cdef inline void make_pair_keys(
    Rows rows, Py_ssize_t start, Py_ssize_t count, Key *keys, Layout layout
) noexcept nogil:
    cdef const char *data
    cdef Py_ssize_t i
    for i in range(count):
        data = rows.data + (start + i) * rows.stride
        make_pair_key(
            load_number(data, layout).integer, load_number(data + rows.width, layout).integer, &keys[i]
        )
    if rows.logical_type == UNSIGNED_PAIRS:
        for i in range(count):
            if keys[i].first < 0 or keys[i].second < 0:  # Outside the int64 range.
                mark_key_unresolved(&keys[i])


cdef inline void make_code_key(const Rows *rows, Word code, Key *key, Scratch *scratch) noexcept nogil:
    """An object in the dictionary is left unresolved, because the caller may not hold the GIL."""
    cdef const Rows *dictionary = rows.dictionary
    if (
        is_valid_code(rows, code.integer)
        and dictionary.logical_type != OBJECTS
        and dictionary.code_table == NULL
        and not is_null(dictionary, dictionary.first + code.integer)
    ):
        make_row_keys(dictionary, dictionary.first + code.integer, 1, key, scratch)
    else:
        mark_key_unresolved(key)


cdef inline void make_word_keys(
    const Rows *rows, const Word *words, Py_ssize_t count, Key *keys, Scratch *scratch
) noexcept nogil:
    cdef Py_ssize_t i
    if rows.logical_type == SIGNED:
        for i in range(count):
            make_int_key(words[i].integer, &keys[i])
    elif rows.logical_type == UNSIGNED:
        for i in range(count):
            make_unsigned_key(words[i].integer, &keys[i])
    elif rows.logical_type == REAL:
        for i in range(count):
            make_float_key(words[i].real, &keys[i])
    elif rows.logical_type == BOOLEAN:
        for i in range(count):
            make_constant_key(TRUE_CODE if words[i].integer else FALSE_CODE, &keys[i])
    else:
        for i in range(count):
            make_code_key(rows, words[i], &keys[i], scratch)


cdef void make_row_keys(
    const Rows *rows, Py_ssize_t start, Py_ssize_t count, Key *keys, Scratch *scratch
) noexcept nogil:
    """Make the keys of up to ROW_BATCH_SIZE rows. Requires the GIL if has_object_rows() is true."""
    cdef Word word_buffer[ROW_BATCH_SIZE]
    cdef Py_ssize_t i
    if rows.logical_type == OBJECTS:
        for i in range(count):
            try_make_builtin_key(get_row_object(rows, start + i), &keys[i])
            if unlikely(keys[i].object == numpy_nan):  # In a column, it becomes math.nan as any NaN does.
                mark_key_unresolved(&keys[i])
    elif rows.logical_type == TUPLES:
        make_tuple_keys(rows, start, count, keys, scratch)
    elif has_word_rows(rows):
        make_word_keys(rows, read_words(rows, start, count, word_buffer), count, keys, scratch)
    elif has_string_rows(rows):
        make_string_keys(rows, start, count, keys, scratch)
    elif rows.layout == WORD64:
        make_pair_keys(rows[0], start, count, keys, WORD64)
    else:
        make_pair_keys(rows[0], start, count, keys, rows.layout)
