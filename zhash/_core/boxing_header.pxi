# Boxing: creating the Python object for an unboxed value or key.

from cpython.object cimport Py_EQ, PyObject, PyObject_RichCompareBool
from libc.stdint cimport int64_t, uint32_t, uint64_t

from zhash._core.compiler cimport likely
from zhash._core.cpython cimport (
    DIGIT_BITS, DIGIT_MASK, HAS_INT_LAYOUT, LARGEST_CACHED_INT, get_refcount, incref, new_float, new_int,
    rewrite_int, steal_reference,
)
from zhash._core.runtime cimport FREE_THREADED


cdef enum:
    POOL_SIZE = 8  # A loop references the fields of one item while it requests those of the next.
    STRING_POOL = 0  # Pools 1 to 3 have the ints of that many digits.
    LONG_STRING_POOL = 4
    MAX_POOLED_STRING_SIZE = 256

cdef struct ObjectPool:
    PyObject *objects[POOL_SIZE]
    size_t last_slot

cdef ObjectPool object_pools[5]
cdef PyObject *cached_ints[1025]  # CPython's small ints from 0, readable without a call.

cdef PyObject *replace_pooled_object(PyObject **pooled, PyObject *new_object) noexcept
cdef PyObject *new_uncommon_key_reference(Key key) noexcept
cdef PyObject *new_inline_string(uint64_t first, uint64_t second, uint32_t kind) noexcept
cdef PyObject *new_int_pair(int64_t first, int64_t second) noexcept


# An int that only the pool references is overwritten instead of allocating one. No code can observe that;
# zip() and enumerate() reuse their tuples for the same reason. At 50,000 entries it makes iteration
# 1.6 times as fast, and hits 1.2 times.

cdef inline PyObject **get_next_pool_slot(int pool_index) noexcept:
    cdef ObjectPool *pool = &object_pools[pool_index]
    pool.last_slot = (pool.last_slot + 1) % POOL_SIZE
    return &pool.objects[pool.last_slot]


cdef inline PyObject *reuse_pooled_int(int64_t number, uint64_t magnitude, int digits) noexcept:
    cdef PyObject **slot = get_next_pool_slot(digits)
    cdef PyObject *pooled = slot[0]
    if get_refcount(pooled) != 1:
        return replace_pooled_object(slot, new_int(number))
    rewrite_int(pooled, magnitude, number < 0, digits)
    incref(pooled)
    return pooled


cdef inline PyObject *new_int_reference(int64_t number) noexcept:
    cdef uint64_t magnitude
    if FREE_THREADED or not HAS_INT_LAYOUT:
        return new_int(number)
    if <uint64_t>number <= <uint64_t>LARGEST_CACHED_INT:  # Unsigned tests: the sign is unpredictable.
        incref(cached_ints[number])
        return cached_ints[number]
    if <uint64_t>number <= <uint64_t>DIGIT_MASK:
        return reuse_pooled_int(number, number, 1)
    if <uint64_t>number >= <uint64_t>-5:
        return new_int(number)
    magnitude = <uint64_t>(number ^ (number >> 63)) - <uint64_t>(number >> 63)
    return reuse_pooled_int(
        number, magnitude, 1 + ((magnitude >> DIGIT_BITS) != 0) + ((magnitude >> (2 * DIGIT_BITS)) != 0)
    )


cdef inline PyObject *new_value_reference(Zval value) noexcept:
    """Return a new reference to value's object, or NULL with MemoryError set. Runs no Python code."""
    if value.kind == OBJECT:
        incref(value.word.object)
        return value.word.object
    if likely(value.kind == INT):
        return new_int_reference(value.word.integer)
    return new_float(value.word.real) if value.kind == FLOAT else new_record_reference(value.word.record)


cdef inline object box_zval(Zval value):
    return steal_reference(new_value_reference(value))


cdef inline PyObject *new_key_reference(const Key *key) noexcept:
    """Return a new reference to key's object, or NULL with MemoryError set. Runs no Python code."""
    if key.object:
        incref(key.object)
        return key.object
    if key.kind == INT_KEY:
        return new_int_reference(key.first)
    if is_inline_string_kind(key.kind):
        return new_inline_string(key.first, key.second, key.kind)
    return new_int_pair(key.first, key.second) if key.kind == PAIR_KEY else new_uncommon_key_reference(key[0])


cdef inline object box_key(const Key *key):
    return steal_reference(new_key_reference(key))


cdef inline int are_values_equal(Zval left, Zval right) except -1:
    """Python's `is` or `==`. May run Python code, during which it has a reference to both values."""
    if left.kind == right.kind and left.word.integer == right.word.integer:
        return True
    if left.kind == INT and unbox_zval(right).kind == INT:
        return left.word.integer == unbox_zval(right).word.integer
    return PyObject_RichCompareBool(box_zval(left), box_zval(right), Py_EQ)
