"""Creates the objects of unboxed keys, and initialises the object pools and the constants."""

import math


cdef PyObject *replace_pooled_object(PyObject **pooled, PyObject *new_object) noexcept:
    """Replace a pooled object that has other references with new_object, unless that is NULL. Return it."""
    if new_object:
        decref(pooled[0])
        incref(new_object)
        pooled[0] = new_object
    return new_object


cdef inline size_t get_str_capacity(size_t size) noexcept:
    """The most ASCII characters that fit in the same allocation: 40 bytes of header, and a multiple of 16."""
    return ((size + 8) | 15) - 8


cdef inline PyObject *get_ascii_buffer_str(size_t size, bint is_inline) noexcept:
    """Return a str to overwrite. Reusing a pooled one doubles the speed of iteration."""
    cdef size_t capacity = INLINE_SIZE if is_inline else get_str_capacity(size)
    cdef PyObject **slot
    if FREE_THREADED or not HAS_STR_LAYOUT:
        return new_uninitialized_str(size, 127)
    slot = get_next_pool_slot(STRING_POOL if is_inline else LONG_STRING_POOL)
    if get_refcount(slot[0]) == 1 and not is_interned(slot[0]) and (
        is_inline or get_str_capacity(get_str_length(slot[0])) == capacity
    ):
        incref(slot[0])
    elif not replace_pooled_object(slot, new_uninitialized_str(capacity, 127)):
        return NULL
    reset_ascii_str(slot[0], size)
    get_ascii_data(slot[0])[size] = 0
    return slot[0]


cdef PyObject *new_inline_string(uint64_t first, uint64_t second, uint32_t kind) noexcept:
    cdef uint64_t scratch[2]
    cdef Key key = Key(NULL, first, second, 0, kind)
    cdef size_t size = first & 15 if kind == SHORT_STRING_KEY else INLINE_SIZE
    cdef uint32_t string_kind = (first >> 4) & 3 if kind == SHORT_STRING_KEY else kind - FULL_STRING_KEY
    cdef PyObject *string
    cdef char *end
    if string_kind != LATIN1 or size < 2 or (first | second) & 0x8080808080808080ULL:
        return new_string(get_key_string(&key, scratch))
    string = get_ascii_buffer_str(size, True)
    if string:
        # Store two words that end with the data and preserve the header's bytes: no branch on size.
        end = get_ascii_data(string) + size
        first &= string_masks[size][0]
        store_word(end - 16, (load_word(end - 16) & ~string_masks[size][0]) | first)
        store_word(end - 8, (load_word(end - 8) & ~string_masks[size][1]) | second)
    return string


cdef PyObject *new_long_string(StringView view) noexcept:
    cdef PyObject *string
    cdef bint may_pool = view.string_kind == LATIN1 and view.size <= MAX_POOLED_STRING_SIZE
    if not (may_pool and is_long_ascii(view.data, view.size)):
        return new_string(view)
    string = get_ascii_buffer_str(view.size, False)
    if string:
        memcpy(get_ascii_data(string), view.data, view.size)
    return string


cdef PyObject *new_int_pair(int64_t first, int64_t second) noexcept:
    cdef PyObject *left = new_int_reference(first)
    cdef PyObject *right = new_int_reference(second) if left else NULL
    cdef bint paused = pause_gc()
    cdef PyObject *pair = new_tuple(2) if right else NULL
    resume_gc(paused)
    if not pair:
        Py_XDECREF(left)
        Py_XDECREF(right)
        return NULL
    get_raw_tuple_items(pair)[0], get_raw_tuple_items(pair)[1] = left, right
    untrack_object(pair)  # The collector would untrack it at the next collection.
    return pair


cdef inline PyObject *new_record(const Key *key) noexcept:
    cdef FieldScratch scratch
    cdef FieldReader reader = open_fields(key, &scratch)
    cdef Py_ssize_t count = count_fields(reader), i
    cdef Key field
    if unlikely(is_scalar_record(key)):
        read_field(reader.cursor, &field)
        return new_uuid(field)
    cdef bint is_paused = pause_gc()
    cdef PyObject *result = new_tuple(count)
    resume_gc(is_paused)
    if result and count:
        untrack_object(result)  # The collector would untrack it at the next collection.
    for i in range(count if result else 0):
        reader.cursor = read_field(reader.cursor, &field)
        get_raw_tuple_items(result)[i] = new_key_reference(&field)
        if not get_raw_tuple_items(result)[i]:
            decref(result)
            return NULL
    return result


cdef PyObject *new_uncommon_key_reference(Key key) noexcept:
    if is_uuid_kind(key.kind):
        return new_uuid(key)
    if is_record_kind(key.kind):
        return new_record(&key)
    if key.kind == LONG_STRING_KEY:
        return new_long_string(get_key_string(&key, NULL))
    return new_float(get_key_double(&key)) if key.kind == FLOAT_KEY else new_unsigned(key.first)


cdef int init_objects() except -1:
    cdef int digits, slot, number
    for number, constant in enumerate((None, False, True, math.nan)):
        constants[number] = new_reference(constant)
    for number in range(LARGEST_CACHED_INT + 1):
        cached_ints[number] = new_reference(number)
    for slot in range(POOL_SIZE):
        object_pools[STRING_POOL].objects[slot] = new_reference(f"{slot:016}")
        object_pools[LONG_STRING_POOL].objects[slot] = new_reference(f"{slot:0{get_str_capacity(32)}}")
        for digits in range(1, 4):
            object_pools[digits].objects[slot] = new_reference(<object>(<int64_t>1 << (20 * digits)))
    return 0


init_objects()
