# A Zval: a value as one word and its kind.

from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint32_t, uint64_t

from zhash._core.compiler cimport likely
from zhash._core.cpython cimport decref, get_float_value, incref, is_exact_float, is_exact_int, read_int64


cdef enum:
    HOLE = 0  # No value: a deleted entry.
    INT = 1
    FLOAT = 2  # A NaN compares by identity, so it stays an object unless it comes from a file.
    OBJECT = 3
    RECORD = 4  # Points to a record in the table's arena. An entry stores it as OBJECT; see get_value().

cdef union Word:
    int64_t integer
    double real
    PyObject *object
    const char *record

cdef struct Zval:
    Word word
    uint32_t kind

cdef enum:  # The singletons that a key or a file stores as a code.
    NONE_CODE = 0
    FALSE_CODE = 1
    TRUE_CODE = 2
    NAN_CODE = 3  # math.nan
    CONSTANT_COUNT = 4

cdef PyObject *constants[CONSTANT_COUNT]

cdef inline Zval make_int_zval(int64_t number) noexcept nogil:
    cdef Zval value
    value.word.integer = number
    value.kind = INT
    return value


cdef inline Zval make_float_zval(double number) noexcept nogil:
    cdef Zval value
    value.word.real = number
    value.kind = FLOAT
    return value


cdef inline Zval make_object_zval(PyObject *obj) noexcept nogil:
    cdef Zval value
    value.word.object = obj
    value.kind = OBJECT
    return value


cdef inline Zval borrow_zval(object obj) noexcept:
    return make_object_zval(<PyObject *>obj)


cdef inline bint is_number_zval(Zval value) noexcept nogil:
    """Whether value is an unboxed int or float."""
    return value.kind == INT or value.kind == FLOAT


cdef inline void incref_zval(Zval value) noexcept:
    if value.kind == OBJECT:
        incref(value.word.object)


cdef inline void decref_zval(Zval value) noexcept:
    """May run Python code."""
    if value.kind == OBJECT:
        decref(value.word.object)


cdef inline Zval unbox_zval(Zval value) noexcept nogil:
    """Return value as an unboxed number if it can be one, or else unchanged. Does no incref or decref."""
    cdef int64_t number
    cdef PyObject *obj = value.word.object
    if value.kind == OBJECT:
        if is_exact_int(obj):
            if read_int64(obj, &number):
                return make_int_zval(number)
        elif is_exact_float(obj) and get_float_value(obj) == get_float_value(obj):
            return make_float_zval(get_float_value(obj))
    return value


cdef inline double convert_to_double(Zval number) noexcept:
    return number.word.real if number.kind == FLOAT else <double>number.word.integer


cdef inline bint add_numbers(Zval left, Zval right, bint subtracts, Zval *total) noexcept:
    """Add or subtract unboxed numbers. False if Python must do it: for other kinds, an overflow or a NaN."""
    cdef int64_t first = left.word.integer, second = right.word.integer, wrapped
    cdef double real
    if likely(left.kind == INT and right.kind == INT):
        wrapped = <int64_t>(<uint64_t>first + (-<uint64_t>second if subtracts else <uint64_t>second))
        total[0] = make_int_zval(wrapped)
        return ((wrapped ^ first) & (wrapped ^ (~second if subtracts else second))) >= 0
    if not (is_number_zval(left) and is_number_zval(right)):
        return False
    real = convert_to_double(right)
    total[0] = make_float_zval(convert_to_double(left) + (-real if subtracts else real))
    return total.word.real == total.word.real
