"""The hashes that are not inline, and an import-time check of our assumptions about Python's hashes."""


cdef enum:
    DJBX33A_START = 5381

cdef int64_t constant_hashes[CONSTANT_COUNT]
cdef uint32_t starts_by_size[INLINE_SIZE + 1]


# ---- DJBX33A

def djbx33a(data, /):
    """Return PHP's 64-bit hash of bytes, or of a str as UTF-8.

    >>> hex(djbx33a("foo"))
    '0x800000000b887389'
    """
    cdef bytes encoded
    cdef uint64_t result = DJBX33A_START
    cdef signed char byte  # Signed, as PHP reads them on x86-64.
    if isinstance(data, str):
        encoded = str.encode(data, "utf-8", "surrogateescape")
    else:
        encoded = bytes(memoryview(data))
    for byte in (<signed char *><char *>encoded)[:len(encoded)]:
        result = result * 33 + <uint64_t>byte
    return result | (1ULL << 63)


cdef uint32_t hash_long_string_djbx33a(const char *data, size_t size) noexcept nogil:
    cdef size_t offset = (size - 1) % 8 + 1  # Hash the partial word first.
    cdef uint32_t result = starts_by_size[offset] + fold_word(load_word(data) << (64 - 8 * offset))
    while offset < size:
        result = shift_by_word(result) + fold_word(load_word(data + offset))
        offset += 8
    return result


# ---- Any key

cdef int64_t compute_python_hash(Key key) noexcept nogil:
    cdef uint64_t scratch[2]
    cdef StringView view
    cdef Py_hash_t result
    if key.kind == OBJECT_KEY:
        return key.second
    if key.kind == INT_KEY:
        return compute_int_hash(key.first)
    if key.kind == UNSIGNED_KEY:
        return <uint64_t>key.first % <uint64_t>get_hash_modulus()
    if key.kind == FLOAT_KEY:
        return compute_float_hash(key.first)
    if key.kind == CONSTANT_KEY:
        return constant_hashes[key.first]
    if key.kind == PAIR_KEY:
        return compute_pair_hash(key.first, key.second)
    if is_uuid_kind(key.kind):
        return compute_uuid_hash(key.first, key.second)
    if is_record_kind(key.kind):
        return compute_record_hash(key, 0, 0)
    if key.object:
        return call_hash_slot(key.object)
    view = get_key_string(&key, scratch)
    result = hash_buffer(view.data, view.size) if view.size else 0
    return -2 if result == -1 else result


cdef uint32_t hash_uncommon_key(Key key, int mode, uint64_t seed) noexcept nogil:
    """For keyed strings, subclasses of str and bytes, constants and unsigned ints."""
    cdef StringView view
    if mode & PYTHON_HASHES or key.kind == UNSIGNED_KEY:
        return mix_hash(compute_python_hash(key), mode, seed)
    if key.kind == OBJECT_KEY:
        view = get_string_view(key.object)
        make_string_key(view.data, view.size, view.string_kind, &key)
        return hash_key(&key, mode, seed)
    if key.kind != CONSTANT_KEY:
        return hash_string_siphash(&key, seed)
    return mix_hash(get_own_constant_hash(key.first), mode, seed)


cdef inline int64_t get_own_constant_hash(int64_t code) noexcept nogil:
    """False and True must hash as 0 and 1. Python's hashes of the other two differ between processes."""
    return code - FALSE_CODE if code == FALSE_CODE or code == TRUE_CODE else ~code


# ---- Records


cdef int64_t compute_own_field_hash(Key field, int mode, uint64_t seed) noexcept nogil:
    """field may also be an OBJECT_KEY that is not foreign. If mode is KEYED, it must equal no number."""
    if is_string_kind(field.kind) or (field.object and (is_str(field.object) or is_bytes(field.object))):
        return hash_key(&field, mode & KEYED, seed)
    if field.kind == CONSTANT_KEY:
        if field.first != FALSE_CODE and field.first != TRUE_CODE:
            return get_own_constant_hash(field.first)
        make_int_key(field.first == TRUE_CODE, &field)
    if not mode & KEYED or field.kind == OBJECT_KEY:
        return compute_python_hash(field)
    if field.kind == FLOAT_KEY:
        convert_integral_float(&field)
    if not is_uuid_kind(field.kind):
        field.second = field.kind
    return <uint32_t>hash_string_siphash(&field, seed)


cdef inline void convert_integral_float(Key *key) noexcept nogil:
    """Replace a FLOAT_KEY by the int key that equals it, if there is one."""
    cdef double real = get_key_double(key)
    if -9223372036854775808.0 <= real < 0 and <double><int64_t>real == real:
        make_int_key(<int64_t>real, key)
    elif 0 <= real < 18446744073709551616.0 and <double><uint64_t>real == real:
        make_unsigned_key(<uint64_t>real, key)


cdef inline int64_t hash_fields(FieldReader reader, int mode, uint64_t seed) noexcept nogil:
    cdef uint64_t state = start_tuple_hash()
    cdef size_t length = 0
    cdef Key field
    while has_next_field(&reader):
        read_next_field(&reader, &field)
        state = add_to_tuple_hash(state, hash_field(&field, mode, seed))
        length += 1
    return finish_tuple_hash(state, length)


cdef int64_t compute_record_hash(Key key, int mode, uint64_t seed) noexcept nogil:
    """The hash before mix_hash(). Without OWN_RECORD_HASHES it is Python's."""
    cdef FieldScratch scratch
    if key.kind == RECORD_OBJECT_KEY and not key.first and not mode & OWN_RECORD_HASHES:
        return call_hash_slot(key.object)  # From Python 3.14, the tuple caches it.
    cdef FieldReader reader = open_fields(&key, &scratch)
    if unlikely(is_scalar_record(&key)):
        read_next_field(&reader, &key)
        return compute_own_field_hash(key, mode if mode & OWN_RECORD_HASHES else 0, seed)
    return hash_fields(reader, mode, seed)


cdef uint32_t hash_tuple_object(PyObject *items, int mode) noexcept nogil:
    """For a RECORD_OBJECT_KEY without flags, in a table that is not KEYED."""
    cdef uint32_t hash
    if likely(try_hash_simple_tuple(items, mode, &hash)):
        return hash
    return compute_record_hash(Key(items, 0, 0, 0, RECORD_OBJECT_KEY), mode, 0)


cdef int init_hash_tables() except -1:
    global full_string_start
    cdef int size, first_byte, code
    for size in range(INLINE_SIZE + 1):
        starts_by_size[size] = starts_by_size[size - 1] * 33 if size else DJBX33A_START
    full_string_start = starts_by_size[INLINE_SIZE]
    for first_byte in range(64):
        short_string_starts[first_byte] = starts_by_size[first_byte & 15]
        short_string_starts[first_byte] -= shift_by_word(fold_word(first_byte))
    for code in range(CONSTANT_COUNT):
        constant_hashes[code] = hash(<object>constants[code])
    return 0


cdef int check_python_hashes() except -1:
    """Fail the import if Python's hashes have changed, because equal keys would not find each other."""
    cdef Key key
    for sample in (-(1 << 62), 1 << 63, 0.1, (-1, 1 << 40), "a", "\u20ac" * 20, b"bytes"):
        try_make_builtin_key(<PyObject *>sample, &key)
        load_string_data(&key)
        key.object = NULL
        if compute_python_hash(key) != hash(sample):
            raise_hash_error(sample)
    sample = object()
    return raise_hash_error(sample) if compute_identity_hash(<PyObject *>sample) != hash(sample) else 0


cdef int raise_hash_error(object sample) except -1:
    raise ImportError(f"zhash does not support this interpreter's hash function for {sample!r}")


init_hash_tables()
check_python_hashes()
