# The hash of a key in a table.
#
# Equal keys of different types must have one hash. So a key's hash derives from Python's, which is computed
# here without an object. Strings and constants are the exception: unless the table has PYTHON_HASHES, they
# use the table's *own* hashes, which are faster and the same in every process. In a KEYED table, every
# hash also depends on a secret seed:
#
#                           not KEYED        KEYED
#     own hash of a string  DJBX33A          SipHash-1-3
#     any other hash        Python's hash    mix_hash(Python's hash)
#
# A tuple's hash combines those of its fields, as Python's does. With OWN_RECORD_HASHES, the fields that are
# strings or constants contribute their own hashes. If it is also KEYED, numbers and UUIDs contribute a
# SipHash of their value, because Python's hashes of many collide, as those of -1 and -2 do.

from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint32_t, uint64_t

from zhash._core.compiler cimport likely, unlikely
from zhash._core.cpython cimport (
    call_hash_slot, get_cached_bytes_hash, get_cached_str_hash, get_cached_tuple_hash, get_object_size,
    get_raw_tuple_items, is_bytes, is_compact_str, is_exact_int, is_exact_str, is_str,
)


cdef enum:  # Bits of Table.hash_mode.
    KEYED = 1
    PYTHON_HASHES = 2
    SAW_UNHASHED = 4  # A string without a cached hash was used since the table last grew.
    OWN_RECORD_HASHES = 8

cdef enum:
    MODULUS_BITS = 61  # Python hashes numbers modulo 2**61 - 1.
    # Keyed ints that differ only in these low bits get nearby slots, so ascending ids stay in cache:
    # a million multiples of 16 are read in order twice as fast.
    LOCAL_BITS = 6

# DJBX33A's start value times 33**size, less the term of a short string's first byte, which is the index.
cdef uint32_t short_string_starts[64]
cdef uint32_t full_string_start

cdef uint64_t new_seed() noexcept
cdef uint32_t hash_long_string_djbx33a(const char *data, size_t size) noexcept nogil
cdef int64_t compute_python_hash(Key key) noexcept nogil
cdef uint32_t hash_tuple_object(PyObject *items, int mode) noexcept nogil
cdef int64_t compute_record_hash(Key key, int mode, uint64_t seed) noexcept nogil
cdef int64_t compute_own_field_hash(Key field, int mode, uint64_t seed) noexcept nogil
cdef uint32_t hash_uncommon_key(Key key, int mode, uint64_t seed) noexcept nogil


# ---- Python's hashes

cdef inline int64_t get_hash_modulus() noexcept nogil:
    return (1LL << MODULUS_BITS) - 1


cdef inline int64_t compute_int_hash(int64_t number) noexcept nogil:
    # 2**61 is congruent to 1, so adding the high bits to the low ones nearly always reduces a number.
    cdef int64_t reduced = (number & get_hash_modulus()) + (number >> MODULUS_BITS)
    if likely(<uint64_t>reduced - 1 < <uint64_t>get_hash_modulus() - 2):
        return reduced - ((number >> 63) & get_hash_modulus())
    reduced = number % get_hash_modulus()  # C's remainder keeps the sign, as the hash does.
    return -2 if reduced == -1 else reduced


cdef inline int64_t compute_float_hash(uint64_t bits) noexcept nogil:
    cdef unsigned int exponent = (bits >> 52) & 0x7FF
    cdef uint64_t negative = bits >> 63, result = bits & ((1ULL << 52) - 1)
    if unlikely(exponent == 0x7FF):
        return -314159 if negative else 314159
    result |= <uint64_t>(exponent != 0) << 52
    # The number is result * 2**(exponent - 1075), and under this modulus a power of two is a rotation.
    exponent = (max(exponent, 1U) + MODULUS_BITS * 18 - 1075) % MODULUS_BITS
    result = ((result << exponent) & get_hash_modulus()) | (result >> (MODULUS_BITS - exponent))
    result = (result ^ -negative) + negative
    return -2 if <int64_t>result == -1 else <int64_t>result


cdef inline uint64_t add_to_tuple_hash(uint64_t state, int64_t item_hash) noexcept nogil:
    """One round of xxHash, which is what tuples use."""
    state += <uint64_t>item_hash * 14029467366897019727ULL
    return ((state << 31) | (state >> 33)) * 11400714785074694791ULL


cdef inline uint64_t start_tuple_hash() noexcept nogil:
    return 2870177450012600261ULL


cdef inline int64_t finish_tuple_hash(uint64_t state, size_t length) noexcept nogil:
    state += length ^ start_tuple_hash() ^ 3527539
    return 1546275796 if unlikely(<int64_t>state == -1) else <int64_t>state


cdef inline int64_t compute_pair_hash(int64_t first, int64_t second) noexcept nogil:
    cdef uint64_t state = add_to_tuple_hash(start_tuple_hash(), compute_int_hash(first))
    return finish_tuple_hash(add_to_tuple_hash(state, compute_int_hash(second)), 2)


cdef inline int64_t compute_uuid_hash(uint64_t low, uint64_t high) noexcept nogil:
    """2**61 is congruent to 1, so the hash is the sum of the three groups of 61 bits."""
    cdef uint64_t modulus = get_hash_modulus()
    return compute_int_hash((low & modulus) + (((low >> 61) | (high << 3)) & modulus) + (high >> 58))


cdef inline int64_t compute_identity_hash(PyObject *obj) noexcept nogil:
    return (<uint64_t>obj >> 4) | (<uint64_t>obj << 60)


cdef inline Py_hash_t get_cached_string_hash(PyObject *string) noexcept nogil:
    """The hash that an exact str or bytes has cached, or -1."""
    return get_cached_str_hash(string) if is_exact_str(string) else get_cached_bytes_hash(string)


# ---- DJBX33A, a word at a time

cdef inline uint32_t fold_word(uint64_t word) noexcept nogil:
    """The eight bytes times 33**7 down to 33**0, summed by pairs, then fours, then halves."""
    word = (word & 0x00FF00FF00FF00FFULL) * 33 + ((word >> 8) & 0x00FF00FF00FF00FFULL)
    word = (word & 0x0000FFFF0000FFFFULL) * (33 * 33) + ((word >> 16) & 0x0000FFFF0000FFFFULL)
    return (word * (1 + (<uint64_t>(33 * 33 * 33 * 33) << 32))) >> 32


cdef inline uint32_t shift_by_word(uint32_t hash) noexcept nogil:
    return hash * <uint32_t>(33 * 33 * 33 * 33) * <uint32_t>(33 * 33 * 33 * 33)


cdef inline uint32_t hash_inline_string_djbx33a(const Key *key) noexcept nogil:
    """Leading zeros add nothing to the hash, so no loop depends on the size.

    Lookups of new words are 1.3 to 1.9 times as fast as with a loop over the bytes.
    """
    cdef bint is_short = key.kind == SHORT_STRING_KEY
    cdef uint32_t start = short_string_starts[key.first & 63] if is_short else full_string_start
    return start + shift_by_word(fold_word(key.first)) + fold_word(key.second)


# ---- A table's hashes

cdef inline uint32_t mix_hash(int64_t python_hash, int mode, uint64_t seed) noexcept nogil:
    cdef uint64_t mixed
    if likely(not mode & KEYED):
        return <uint32_t>python_hash
    mixed = ((<uint64_t>python_hash >> LOCAL_BITS) ^ seed) * 0x9E3779B97F4A7C15ULL
    mixed = (mixed ^ (mixed >> 32)) * 0xD6E8FEB86659FD93ULL
    return <uint32_t>((mixed >> 32) + <uint64_t>python_hash)


cdef inline uint32_t hash_int(int64_t number, int mode, uint64_t seed) noexcept nogil:
    return mix_hash(compute_int_hash(number), mode, seed)


cdef inline uint32_t hash_string_object(PyObject *string, int mode, uint64_t seed) noexcept nogil:
    cdef Py_hash_t python_hash = get_cached_string_hash(string)
    return mix_hash(call_hash_slot(string) if unlikely(python_hash == -1) else python_hash, mode, seed)


cdef inline bint has_keyed_fields(int mode) noexcept nogil:
    return mode & (KEYED | OWN_RECORD_HASHES) == KEYED | OWN_RECORD_HASHES


cdef inline int64_t hash_field(Key *field, int mode, uint64_t seed) noexcept nogil:
    """What field contributes to the hash of a tuple."""
    if field.kind == INT_KEY and likely(not has_keyed_fields(mode)):
        return compute_int_hash(field.first)
    if unlikely(not mode & OWN_RECORD_HASHES):
        return compute_python_hash(field[0])
    load_string_data(field)
    if likely(field.kind == SHORT_STRING_KEY and not mode & KEYED):
        return hash_inline_string_djbx33a(field)
    return compute_own_field_hash(field[0], mode, seed)


cdef inline bint try_hash_simple_tuple(PyObject *items, int mode, uint32_t *hash) noexcept nogil:
    """A fast path for a tuple of simple fields in a table that is not KEYED."""
    cdef PyObject **fields = get_raw_tuple_items(items)
    cdef uint64_t state = start_tuple_hash()
    cdef Py_ssize_t i, length = get_object_size(items)
    cdef Key field
    if not mode & OWN_RECORD_HASHES:
        for i in range(length):
            if not (is_exact_int(fields[i]) or (is_exact_str(fields[i]) and is_compact_str(fields[i]))):
                return False
        hash[0] = call_hash_slot(items)
        return True
    for i in range(length):
        if not try_make_simple_field(fields[i], &field):
            return False
        if field.kind == INT_KEY:
            state = add_to_tuple_hash(state, compute_int_hash(field.first))
        else:
            state = add_to_tuple_hash(state, hash_inline_string_djbx33a(&field))
    hash[0] = finish_tuple_hash(state, length)
    return True


cdef inline uint32_t hash_key(Key *key, int mode, uint64_t seed) noexcept nogil:
    """Loads a string's data if mode needs it. A foreign key requires PYTHON_HASHES."""
    if key.kind == INT_KEY:
        return hash_int(key.first, mode, seed)
    if key.kind == STRING_OBJECT_KEY and mode & PYTHON_HASHES:
        return hash_string_object(key.object, mode, seed)
    if is_string_kind(key.kind):
        load_string_data(key)
        if likely(not mode & (KEYED | PYTHON_HASHES)):
            if key.kind == LONG_STRING_KEY:
                return hash_long_string_djbx33a(<const char *>key.first, get_arena_size(key.second))
            return hash_inline_string_djbx33a(key)
    elif key.kind == OBJECT_KEY:
        if likely(mode & PYTHON_HASHES) or not (is_str(key.object) or is_bytes(key.object)):
            return mix_hash(key.second, mode, seed)
    elif key.kind == PAIR_KEY and likely(not has_keyed_fields(mode)):
        if key.object and get_cached_tuple_hash(key.object) != -1:
            return mix_hash(get_cached_tuple_hash(key.object), mode, seed)
        return mix_hash(compute_pair_hash(key.first, key.second), mode, seed)
    elif key.kind == UUID_KEY and likely(not mode & KEYED):
        return compute_uuid_hash(key.first, key.second)
    elif key.kind == RECORD_OBJECT_KEY and not (key.first or mode & KEYED):
        return hash_tuple_object(key.object, mode)
    elif is_record_kind(key.kind) or key.kind == PAIR_KEY:
        return mix_hash(compute_record_hash(key[0], mode, seed), mode, seed)
    elif key.kind == FLOAT_KEY:
        return mix_hash(compute_float_hash(key.first), mode, seed)
    return hash_uncommon_key(key[0], mode, seed)
