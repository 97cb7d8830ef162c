# A Key: a key as its kind and two words. It may also point to the key's object.
#
#     kind                  first                          second
#     INT_KEY               the int64
#     UNSIGNED_KEY          an int from 2**63 to 2**64 - 1
#     FLOAT_KEY             the double, never NaN
#     CONSTANT_KEY          the code of None, False, True or the null key (math.nan and numpy.nan)
#     PAIR_KEY              a tuple's first int64          its second
#     SHORT_STRING_KEY      16 bytes: (string kind << 4) | size, then zeros, then up to 15 bytes of data
#     FULL_STRING_KEY + k   16 bytes of data, of string kind k
#     LONG_STRING_KEY       a pointer to the data          (size << 2) | string kind
#     STRING_OBJECT_KEY     nothing yet: load_string_data() turns it into one of the three kinds above
#     UUID_KEY              a UUID's low 64 bits           its high bits; is_safe is unknown
#     SHORT_TUPLE_KEY       16 bytes: the size, then zeros, then up to 15 bytes of fields
#     LONG_RECORD_KEY       a pointer to the fields        (size << 2) | IS_SCALAR if they are one UUID
#     RECORD_OBJECT_KEY     flags; see load_record_data()  as for LONG_RECORD_KEY
#     OBJECT_KEY            unused                         the Python hash of any other object
#
# Only exact built-in types are unboxed, so only an OBJECT_KEY can run Python code. Files store the kinds:
# never renumber them.

from cpython.object cimport PyObject, PyTypeObject
from libc.stdint cimport INT64_MAX, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from zhash._core.compiler cimport likely, load_word, store_word, unlikely
from zhash._core.cpython cimport (
    PyBaseObject_Type, PyTuple_Type, call_hash_slot, get_ascii_data, get_bit_length, get_float_value,
    get_low_64_bits, get_object_size, get_raw_tuple_items, get_str_length, has_richcompare_of, is_above_int64,
    is_ascii, is_compact_str, is_exact_bytes, is_exact_float, is_exact_int, is_exact_str, is_exact_tuple,
    is_tuple, read_int64,
)
from zhash._core.string_view cimport LATIN1, StringView, get_string_view, is_long_ascii


cdef enum:
    BOXED_KEY = 0  # Only in a Bucket: a key of any kind but OBJECT_KEY, stored as its object.
    OBJECT_KEY = 1
    INT_KEY = 2
    UNSIGNED_KEY = 3
    FLOAT_KEY = 4
    CONSTANT_KEY = 5
    PAIR_KEY = 6
    LONG_STRING_KEY = 7
    SHORT_STRING_KEY = 8
    FULL_STRING_KEY = 9  # To 12.
    UUID_KEY = 13
    SHORT_TUPLE_KEY = 14
    LONG_RECORD_KEY = 15
    # A Bucket has four bits for the kind, so these are never in a table.
    STRING_OBJECT_KEY = 16
    RECORD_OBJECT_KEY = 17
    SAFE_UUID_FIELD = 18  # As UUID_KEY, with another is_safe. Only a field has these two kinds.
    UNSAFE_UUID_FIELD = 19
    ANY_KIND = 20  # Never in a Key. It stands for a kind that is unknown at compile time.

cdef enum:  # Sets of kinds, with one bit for each. A new kind is in none until it is added.
    NUMERIC_KINDS = (1 << INT_KEY) | (1 << UNSIGNED_KEY) | (1 << FLOAT_KEY) | (1 << CONSTANT_KEY)
    INLINE_STRING_KINDS = (1 << SHORT_STRING_KEY) | (15 << FULL_STRING_KEY)
    STRING_KINDS = INLINE_STRING_KINDS | (1 << LONG_STRING_KEY) | (1 << STRING_OBJECT_KEY)
    UUID_KINDS = (1 << UUID_KEY) | (1 << SAFE_UUID_FIELD) | (1 << UNSAFE_UUID_FIELD)
    UNBOXED_RECORD_KINDS = (1 << UUID_KEY) | (1 << SHORT_TUPLE_KEY) | (1 << LONG_RECORD_KEY)
    RECORD_KINDS = UNBOXED_RECORD_KINDS | (1 << RECORD_OBJECT_KEY)
    TWO_WORD_KINDS = STRING_KINDS | RECORD_KINDS | (1 << PAIR_KEY)
    ARENA_KINDS = (1 << LONG_STRING_KEY) | (1 << LONG_RECORD_KEY)
    # Two keys of one of these kinds are equal exactly when their two words are.
    EXACT_TWO_WORD_KINDS = INLINE_STRING_KINDS | (1 << PAIR_KEY) | (1 << UUID_KEY)

cdef enum:
    INLINE_SIZE = 16
    NEEDS_SLOW_PATH = -2  # A result of a comparison or a search that needs Python code.

cdef struct Key:
    PyObject *object  # Borrowed, or NULL.
    int64_t first
    int64_t second
    uint32_t hash  # For the table in which the key was last looked up.
    uint32_t kind

cdef uint64_t string_masks[INLINE_SIZE + 1][2]  # By size: selects the last `size` of 16 bytes.

cdef PyObject *numpy_nan  # NULL until is_numpy_nan() has seen it.

cdef PyTypeObject *uuid_class  # NULL until find_uuid_class() has found it.

cdef Key make_uuid_key(PyObject *obj) noexcept nogil  # An OBJECT_KEY unless obj is an exact UUID.
# Return (size << 2) | flags for a tuple that is a record, or else -1.
cdef int64_t measure_tuple(PyObject *items) noexcept nogil
cdef bint is_numpy_nan(object number) except -1
cdef int raise_unhashable_error(object obj, bint is_for_set) except -1
cdef int finish_object_key(object obj, Key *key, bint is_for_set) except -1
cdef object unify_null_fields(object obj)
cdef bint is_foreign_key(const Key *key) noexcept
cdef Py_hash_t try_hash_without_callbacks(object obj) noexcept


# ---- Kinds

cdef inline bint is_object_kind(uint32_t kind) noexcept nogil:
    """Whether a Bucket of this kind holds a reference to its key."""
    return kind == BOXED_KEY or kind == OBJECT_KEY


cdef inline bint is_numeric_kind(uint32_t kind) noexcept nogil:
    return (NUMERIC_KINDS >> kind) & 1


cdef inline bint is_string_kind(uint32_t kind) noexcept nogil:
    return (STRING_KINDS >> kind) & 1


cdef inline bint is_inline_string_kind(uint32_t kind) noexcept nogil:
    return (INLINE_STRING_KINDS >> kind) & 1


cdef inline bint is_uuid_kind(uint32_t kind) noexcept nogil:
    return (UUID_KINDS >> kind) & 1


cdef inline bint is_record_kind(uint32_t kind) noexcept nogil:
    """Whether the key is a UUID, or a flat tuple other than a PAIR_KEY."""
    return (RECORD_KINDS >> kind) & 1


cdef inline bint has_exact_words(uint32_t kind) noexcept nogil:
    return (EXACT_TWO_WORD_KINDS >> kind) & 1


cdef inline bint has_second_word(uint32_t kind) noexcept nogil:
    """Whether an unboxed key of this kind needs a WideBucket."""
    return (TWO_WORD_KINDS >> kind) & 1


cdef inline bint uses_arena(uint32_t kind) noexcept nogil:
    return (ARENA_KINDS >> kind) & 1


cdef inline size_t get_arena_size(int64_t second_word) noexcept nogil:
    """The byte count of a RECORD_OBJECT_KEY, or of a key for which uses_arena() is true."""
    return <uint64_t>second_word >> 2


# ---- Keys from data

cdef inline void make_int_key(int64_t number, Key *key) noexcept nogil:
    key[0] = Key(NULL, number, 0, 0, INT_KEY)


cdef inline void make_unsigned_key(uint64_t number, Key *key) noexcept nogil:
    key[0] = Key(NULL, <int64_t>number, 0, 0, UNSIGNED_KEY if number > <uint64_t>INT64_MAX else INT_KEY)


cdef inline void make_constant_key(int code, Key *key) noexcept nogil:
    key[0] = Key(constants[code], code, 0, 0, CONSTANT_KEY)


cdef inline void make_float_key(double number, Key *key) noexcept nogil:
    """Any NaN becomes the null key."""
    cdef int64_t bits
    memcpy(&bits, &number, 8)
    key[0] = Key(NULL, bits, 0, 0, FLOAT_KEY)
    if unlikely(number != number):
        make_constant_key(NAN_CODE, key)


cdef inline void make_pair_key(int64_t first, int64_t second, Key *key) noexcept nogil:
    key[0] = Key(NULL, first, second, 0, PAIR_KEY)


cdef inline void make_padded_string_key(
    const char *data, size_t size, int string_kind, Key *key
) noexcept nogil:
    """As make_string_key(), without a copy. The 16 bytes that end at data + size must be readable."""
    if unlikely(size > INLINE_SIZE):
        key[0] = Key(NULL, <int64_t>data, (size << 2) | string_kind, 0, LONG_STRING_KEY)
        return
    key[0] = Key(
        NULL,
        load_word(data + size - 16) & string_masks[size][0],
        load_word(data + size - 8) & string_masks[size][1],
        0,
        FULL_STRING_KEY + string_kind,
    )
    if likely(size < INLINE_SIZE):
        key.first |= (string_kind << 4) | size
        key.kind = SHORT_STRING_KEY


cdef inline void make_string_key(const char *data, size_t size, int string_kind, Key *key) noexcept nogil:
    """string_kind must be the narrowest that fits. The data of a long string must outlive key."""
    cdef uint64_t padded[2]
    if size < INLINE_SIZE:
        padded[0] = padded[1] = 0
        data = <const char *>memcpy(<char *>padded + INLINE_SIZE - size, data, size)
    make_padded_string_key(data, size, string_kind, key)


cdef inline void load_string_data(Key *key) noexcept nogil:
    """Convert a STRING_OBJECT_KEY to the kind that contains or points to its bytes. Preserves key.object."""
    cdef PyObject *string = key.object
    cdef StringView view
    if key.kind == STRING_OBJECT_KEY:
        view = get_string_view(string)
        make_padded_string_key(view.data, view.size, view.string_kind, key)
        key.object = string


# ---- Keys from objects

cdef inline bint try_make_short_ascii_key(PyObject *obj, Key *key) noexcept nogil:
    """Make the key of the commonest kind of string, with its data loaded, or return False."""
    if not is_exact_str(obj) or <size_t>get_str_length(obj) >= INLINE_SIZE or not is_ascii(obj):
        return False
    make_padded_string_key(get_ascii_data(obj), get_str_length(obj), LATIN1, key)
    key.object = obj
    return True


cdef inline bint read_int_pair(PyObject *items, int64_t *first, int64_t *second) noexcept nogil:
    """Read an exact tuple of two exact ints that fit in an int64, or return False."""
    return (
        get_object_size(items) == 2
        and is_exact_int(get_raw_tuple_items(items)[0])
        and is_exact_int(get_raw_tuple_items(items)[1])
        and read_int64(get_raw_tuple_items(items)[0], first)
        and read_int64(get_raw_tuple_items(items)[1], second)
    )


cdef inline bint may_be_uuid(PyObject *obj) noexcept nogil:
    return obj.ob_type == uuid_class or (not uuid_class and obj.ob_type.tp_name[0] == c'U')


cdef inline bint try_make_common_key(PyObject *obj, Key *key) noexcept nogil:
    key[0] = Key(obj, 0, 0, 0, OBJECT_KEY)
    if is_exact_str(obj) and is_compact_str(obj):
        key.kind = STRING_OBJECT_KEY
    elif is_exact_int(obj) and likely(read_int64(obj, &key.first)):
        key.kind = INT_KEY
    else:
        return False
    return True


cdef inline bint try_make_uncommon_key(PyObject *obj, Key *key) noexcept nogil:
    """For a scalar other than a UUID, after try_make_common_key() has failed."""
    cdef int code
    if is_exact_bytes(obj):
        key.kind = STRING_OBJECT_KEY
    elif is_exact_float(obj) and likely(get_float_value(obj) == get_float_value(obj)):
        make_float_key(get_float_value(obj), key)
    elif is_exact_int(obj):
        if is_above_int64(obj) and get_bit_length(obj) == 64:
            make_unsigned_key(get_low_64_bits(obj), key)
    else:
        for code in range(CONSTANT_COUNT):
            if obj == constants[code]:
                make_constant_key(code, key)
        if obj == numpy_nan:
            make_constant_key(NAN_CODE, key)
    key.object = obj
    return key.kind != OBJECT_KEY


cdef inline void make_tuple_key(PyObject *items, Key *key) noexcept nogil:
    cdef int64_t measurement
    if read_int_pair(items, &key.first, &key.second):
        key.kind = PAIR_KEY
    elif (measurement := measure_tuple(items)) >= 0:
        key.first, key.second, key.kind = measurement & 3, measurement & ~3, RECORD_OBJECT_KEY


cdef inline bint try_make_builtin_key(PyObject *obj, Key *key) noexcept nogil:
    """Make a key without running Python code. False means an OBJECT_KEY whose hash is not yet set."""
    if try_make_common_key(obj, key):
        return True
    if is_exact_tuple(obj):
        make_tuple_key(obj, key)
    elif may_be_uuid(obj):
        key[0] = make_uuid_key(obj)
    else:
        return try_make_uncommon_key(obj, key)
    return key.kind != OBJECT_KEY


cdef inline int make_key(object obj, Key *key, bint is_for_set) except -1:
    """Make the key of any object. is_for_set selects an error's message. May run Python code."""
    cdef Key spill  # A copy for the cold call, so that the compiler keeps the key in registers.
    if try_make_builtin_key(<PyObject *>obj, key):
        return 0
    if is_tuple(<PyObject *>obj) or is_exact_float(<PyObject *>obj):
        finish_object_key(obj, &spill, is_for_set)
        key[0] = spill
    else:
        key.second = compute_object_hash(obj, is_for_set)
    return 0


cdef inline Py_hash_t compute_object_hash(object obj, bint is_for_set) except -1:
    cdef Py_hash_t python_hash = call_hash_slot(<PyObject *>obj)
    return python_hash if likely(python_hash != -1) else raise_unhashable_error(obj, is_for_set)


# ---- Reading a key

cdef inline bint have_same_words(const Key *left, const Key *right) noexcept nogil:
    """Neither key may be of a kind whose data is only in its object."""
    return not (left.kind ^ right.kind) | (left.first ^ right.first) | (left.second ^ right.second)


cdef inline double get_key_double(const Key *key) noexcept nogil:
    cdef double number
    cdef int64_t bits = key.first
    memcpy(&number, &bits, 8)
    return number


cdef inline StringView get_key_string(const Key *key, uint64_t *scratch) noexcept nogil:
    """The bytes of a string key. An inline string is copied to scratch, which has two words."""
    cdef size_t size = key.first & 15
    if key.kind == STRING_OBJECT_KEY:
        return get_string_view(key.object)
    if key.kind == LONG_STRING_KEY:
        return StringView(<const char *>key.first, get_arena_size(key.second), key.second & 3)
    store_word(<char *>scratch, key.first)
    store_word(<char *>scratch + 8, key.second)
    if key.kind == SHORT_STRING_KEY:
        return StringView(<char *>scratch + INLINE_SIZE - size, size, (key.first >> 4) & 3)
    return StringView(<char *>scratch, INLINE_SIZE, key.kind - FULL_STRING_KEY)


cdef inline bint has_ascii_data(const Key *key) noexcept nogil:
    """For a string whose data is loaded. The first byte of a short string never has its high bit set."""
    if key.kind == LONG_STRING_KEY:
        return is_long_ascii(<const char *>key.first, get_arena_size(key.second))
    return not (key.first | key.second) & 0x8080808080808080ULL


cdef inline bint is_builtin_tuple(PyObject *obj) noexcept nogil:
    """Whether obj is a tuple, or a subclass that inherits its hash and equality, as a named tuple does."""
    return obj.ob_type.tp_hash == PyTuple_Type.tp_hash and has_richcompare_of(obj, &PyTuple_Type)


cdef inline bint cannot_equal_string(PyObject *obj) noexcept nogil:
    """A fast test for the commonest OBJECT_KEYs for which is_foreign_key() is false."""
    return has_richcompare_of(obj, &PyTuple_Type) or has_richcompare_of(obj, &PyBaseObject_Type)
