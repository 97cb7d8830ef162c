"""Converts Python keys to PHP keys: the slow path of make_php_key()."""

import sys

from zhash.php._errors import emit_conversion_warning
from zhash.php._scalars.lossless import is_lossless_decoding


cdef object unwrap_numpy_scalar(object value):
    """Return value.item() for a NumPy scalar, and otherwise value. Never imports NumPy."""
    scalar_type = getattr(sys.modules.get("numpy"), "generic", None)
    if scalar_type is None or not isinstance(value, scalar_type):
        return value
    item = value.item()
    return value if isinstance(item, scalar_type) else item  # longdouble.item() returns a longdouble.


cdef int64_t convert_to_int64(object number) except? -1:
    cdef int64_t result
    if not read_int64(<PyObject *>number, &result):
        raise OverflowError("an int must be in range(-2**63, 2**63), PHP's 64-bit range")
    return result


cdef int64_t coerce_float_key(double value) except? -1:
    cdef int64_t number = wrap_to_int64(value)
    if value != value or (is_in_int64_range(value) and number != value):
        formatted = format_float(value, ROUND_TRIP_PRECISION)
        emit_conversion_warning(f"Implicit conversion from float {formatted} to int loses precision")
    return number


cdef bint parse_str_as_int_key(str name, int64_t *number) noexcept:
    cdef PyObject *borrowed = <PyObject *>name
    if not is_ascii(borrowed):
        return False
    return parse_integer_key(ByteView(get_ascii_data(borrowed), get_str_length(borrowed)), number)


cdef object coerce_key(object obj, bint is_literal, Key *key):
    cdef int64_t number
    if is_string(obj):
        name = canonicalize_string(obj)
        if is_literal or not parse_str_as_int_key(name, &number):
            try_make_builtin_key(<PyObject *>name, key)
            return name
    elif isinstance(obj, int) and not (is_literal and isinstance(obj, bool)):
        number = convert_to_int64(obj)
    elif (item := unwrap_numpy_scalar(obj)) is not obj:
        return coerce_key(item, is_literal, key)
    elif is_literal:
        raise TypeError(f"a property name must be a string or an int, not {type(obj).__name__}")
    elif isinstance(obj, float):
        number = coerce_float_key(get_float_value(<PyObject *>obj))
    elif isinstance(obj, Resource):
        number = (<Resource>obj).id
        emit_conversion_warning(f"Resource ID#{number} used as offset, casting to integer ({number})")
    elif obj is None:
        emit_conversion_warning("Using null as an array offset is deprecated, use an empty string instead")
        return coerce_key("", is_literal, key)
    else:
        raise TypeError(f"Cannot access offset of type {type(obj).__name__} on array")
    make_int_key(number, key)
    return None


cdef str decode_key_for_writing(object name, str encoding):
    """Return a str that `encoding` encodes to the bytes of name. A canonical str would assume UTF-8."""
    if isinstance(name, str):
        return str.__str__(name)
    decoded = name.decode(encoding, "surrogateescape")
    if is_lossless_decoding(decoded, name, encoding):
        return decoded
    return name.decode("ascii", "surrogateescape")
