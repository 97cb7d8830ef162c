# Converts Python keys and values to PHP's, or raises. Conversion may run Python code.
#
# Every key becomes an int64 or an exact str, so a lookup in a Node never runs Python code.

from cpython.object cimport PyObject
from libc.stdint cimport int64_t

from zhash._core.compiler cimport likely
from zhash._core.cpython cimport (
    get_ascii_data, is_ascii, is_exact_float, is_exact_int, is_exact_str, read_int64,
)
from zhash._core.key cimport INT_KEY, Key, try_make_builtin_key


cdef int64_t convert_to_int64(object number) except? -1
cdef bint parse_str_as_int_key(str name, int64_t *number) noexcept
cdef object coerce_key(object obj, bint is_literal, Key *key)
cdef object convert_to_php(object value, object default, bytes codec=*)
cdef object convert_and_dereference_value(object value)
cdef Node build_node_from_values(object values)
cdef Node build_node_from_items(object source, bint has_literal_keys, object default=*, bytes codec=*)


cdef inline bint has_non_numeric_prefix(PyObject *string) noexcept:
    return is_ascii(string) and get_ascii_data(string)[0] > c'9'


cdef inline object make_php_key(object obj, bint is_literal, Key *key):
    """Fill key from obj, and return the object that must stay alive while key is in use.

    If is_literal, as for a property name, obj must be an int or a string and is not coerced.
    """
    cdef PyObject *borrowed = <PyObject *>obj
    if is_exact_str(borrowed):
        if likely(has_non_numeric_prefix(borrowed)):
            try_make_builtin_key(borrowed, key)
            return obj
    elif likely(is_exact_int(borrowed)):
        if try_make_builtin_key(borrowed, key) and likely(key.kind == INT_KEY):
            return obj
    return coerce_key(obj, is_literal, key)


cdef inline bint is_exact_scalar(object value) noexcept:
    cdef PyObject *borrowed = <PyObject *>value
    cdef int64_t number
    if is_exact_int(borrowed):
        return read_int64(borrowed, &number)
    return is_exact_str(borrowed) or is_exact_float(borrowed) or value is None or type(value) is bool


cdef inline object convert_to_element(object value):
    """Return the value to store in an element. A Node or Binding in the result is a new one."""
    return value if is_exact_scalar(value) else convert_to_php(value, None)


cdef inline object convert_to_value(object value):
    """Like convert_to_element(), but a Ref is dereferenced."""
    return value if is_exact_scalar(value) else convert_and_dereference_value(value)
