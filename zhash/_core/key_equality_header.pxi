# Key equality, as far as it can be decided without calling __eq__.
#
# Each comparison returns True, False, or NEEDS_SLOW_PATH if it cannot decide. compare_keys() defines the
# rules. The inline functions are fast paths for its commonest cases.

from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint32_t

from zhash._core.compiler cimport likely
from zhash._core.cpython cimport is_exact_int, is_exact_tuple, read_small_int
from zhash._core.key cimport (
    ANY_KIND, BOXED_KEY, INT_KEY, LONG_RECORD_KEY, LONG_STRING_KEY, NEEDS_SLOW_PATH, PAIR_KEY,
    RECORD_OBJECT_KEY, SHORT_STRING_KEY, SHORT_TUPLE_KEY, STRING_OBJECT_KEY, Key, are_simple_tuples_equal,
    get_arena_size, has_exact_words, have_same_words, is_object_kind, matches_simple_tuple, read_int_pair,
    try_make_short_ascii_key, uses_arena,
)
from zhash._core.layout cimport (
    Bucket, Table, WideBucket, get_bucket, get_entry_key, get_key_kind, get_key_object,
)
from zhash._core.string_view cimport are_long_strings_equal


cdef int compare_keys(Key left, Key right) noexcept nogil
cdef int compare_entry(const Table *table, size_t index, Key key) noexcept nogil


cdef inline bint are_keys_equal(const Key *left, const Key *right) noexcept nogil:
    """For ints and strings, whose equality is always decided."""
    return compare_keys(left[0], right[0]) == 1


cdef inline bint matches_tuple_object(
    const Table *table, const Bucket *bucket, PyObject *items
) noexcept nogil:
    """Whether the Bucket's key equals items, an exact tuple. False also if a field is not simple."""
    cdef uint32_t stored_kind = get_key_kind(bucket)
    cdef const char *data
    cdef const char *end
    cdef int64_t first, second
    if stored_kind == BOXED_KEY:
        return are_simple_tuples_equal(bucket.key.object, items)
    if stored_kind == PAIR_KEY:
        return read_int_pair(items, &first, &second) and not (
            (bucket.key.integer ^ first) | ((<WideBucket *>bucket).second ^ second)
        )
    if stored_kind == SHORT_TUPLE_KEY:
        end = <const char *>(<WideBucket *>bucket + 1)
        data = end - (bucket.key.integer & 15)
    elif stored_kind == LONG_RECORD_KEY:  # A UUID's tag matches no simple field.
        data = <const char *>table.arena + bucket.key.integer
        end = data + get_arena_size((<WideBucket *>bucket).second)
    else:
        return False
    return matches_simple_tuple(data, end, items)


cdef inline int compare_key_fast(
    const Table *table, const Bucket *bucket, const Key *key, uint32_t kind
) noexcept nogil:
    """Makes no call. kind is a constant, key.kind or ANY_KIND, so that the other branches compile away."""
    cdef uint32_t stored_kind = get_key_kind(bucket)
    cdef int64_t number
    cdef const char *data
    cdef Key boxed
    if kind == RECORD_OBJECT_KEY:
        return 1 if matches_tuple_object(table, bucket, key.object) else NEEDS_SLOW_PATH
    if is_object_kind(stored_kind):
        if likely(bucket.key.object == key.object):
            return True
        if kind == INT_KEY and is_exact_int(bucket.key.object) and read_small_int(bucket.key.object, &number):
            return number == key.first
        if kind == SHORT_STRING_KEY and try_make_short_ascii_key(bucket.key.object, &boxed):
            return not (boxed.first ^ key.first) | (boxed.second ^ key.second)
        if kind == ANY_KIND and key.kind == PAIR_KEY and is_exact_tuple(bucket.key.object):
            if read_int_pair(bucket.key.object, &boxed.first, &boxed.second):
                return not (boxed.first ^ key.first) | (boxed.second ^ key.second)
    elif kind != STRING_OBJECT_KEY and likely(stored_kind == key.kind):
        if kind == INT_KEY:
            return bucket.key.integer == key.first
        if kind == SHORT_STRING_KEY or has_exact_words(stored_kind):
            return not (bucket.key.integer ^ key.first) | ((<WideBucket *>bucket).second ^ key.second)
        if uses_arena(stored_kind):
            data = <const char *>table.arena + bucket.key.integer
            if (<WideBucket *>bucket).second == key.second and are_long_strings_equal(
                data, <const char *>key.first, get_arena_size(key.second)
            ):
                return True
            if stored_kind == LONG_STRING_KEY:
                return False
        elif bucket.key.integer == key.first:
            if stored_kind != SHORT_TUPLE_KEY or (<WideBucket *>bucket).second == key.second:
                return True
    return NEEDS_SLOW_PATH


cdef inline int match_entry(const Table *table, size_t index, const Key *key, uint32_t kind) noexcept nogil:
    cdef int comparison = compare_key_fast(table, get_bucket(table, index), key, kind)
    return comparison if likely(comparison != NEEDS_SLOW_PATH) else compare_entry(table, index, key[0])


cdef inline bint are_entry_keys_identical(
    const Table *table, size_t index, const Table *other, size_t other_index
) noexcept:
    """Whether two entries have the same key object, or the same unboxed words. Reads no object."""
    cdef Key left, right
    if get_key_object(table, index) or get_key_object(other, other_index):
        return get_key_object(table, index) == get_key_object(other, other_index)
    get_entry_key(table, index, &left)
    get_entry_key(other, other_index, &right)
    return have_same_words(&left, &right)
