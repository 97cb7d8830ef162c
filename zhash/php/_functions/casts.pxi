"""PHP's types and casts."""

import re

from zhash.php._errors import emit_conversion_warning


cdef enum PhpType:  # In the order of TYPE_NAMES.
    NULL_TYPE
    BOOLEAN
    INTEGER
    DOUBLE
    STRING
    ARRAY
    INSTANCE
    RESOURCE

cdef tuple TYPE_NAMES = ("NULL", "boolean", "integer", "double", "string", "array", "object", "resource")
cdef bytes DIGITS = b"0123456789abcdefghijklmnopqrstuvwxyz"
cdef object BINARY_PREFIX = re.compile(rb"\s*([-+]?)0b(?=.)", re.DOTALL)
cdef object SIGN_AND_PREFIX = re.compile(rb"\s*([-+]?)(0x(?=[0-9a-f]))?")


cdef inline bint is_null_or_boolean(PhpType kind) noexcept:
    return kind == NULL_TYPE or kind == BOOLEAN


cdef PhpType get_php_type(object value) noexcept:
    """Here and in the other cdef functions of this module, value is a result of convert_to_value()."""
    if is_exact_int(<PyObject *>value):
        return INTEGER
    if is_string(value):
        return STRING
    if is_exact_float(<PyObject *>value):
        return DOUBLE
    if value is None:
        return NULL_TYPE
    if value is True or value is False:
        return BOOLEAN
    return ARRAY if type(value) is Node else INSTANCE if isinstance(value, Instance) else RESOURCE


cdef int warn_object_conversion(object value, str target_type) except -1:
    emit_conversion_warning(f"Object of class {value.class_name} could not be converted to {target_type}")
    return 0


cdef inline int warn_if_nan(object value, str target_type) except -1:
    if is_exact_float(<PyObject *>value) and isnan(get_float_value(<PyObject *>value)):
        emit_conversion_warning(f"unexpected NAN value was coerced to {target_type}")
    return 0


cdef inline bint parse_numeric_prefix(object string, Number *number) except -1:
    cdef ByteView view
    _view_owner = get_string_bytes(string, &view)
    return scan_numeric_string(view, number)


cdef bint cast_to_bool(object value) except -1:
    cdef PhpType kind = get_php_type(value)
    cdef ByteView view
    if kind == STRING:
        _view_owner = get_string_bytes(value, &view)
        return view.length > 1 or (view.length == 1 and view.data[0] != c'0')
    if kind == ARRAY:
        return get_table(<Node>value).count > 0
    return kind == INSTANCE or kind == RESOURCE or bool(value)


cdef int64_t cast_non_numeric_to_int(object value, str target_type) except? -1:
    """value is neither a number nor a string. target_type is for the warning."""
    if isinstance(value, Resource):
        return (<Resource>value).id
    if isinstance(value, Instance):
        warn_object_conversion(value, target_type)
    return cast_to_bool(value)


cdef inline int64_t saturate_to_int64(double value) noexcept:
    if is_in_int64_range(value):
        return <int64_t>value
    return 0 if not isfinite(value) else INT64_MAX if value > 0 else INT64_MIN


cdef object parse_int_in_base(object string, object base):
    """Parse string as C's strtol does, after PHP's own handling of the "0b" prefix."""
    cdef ByteView view
    _view_owner = get_string_bytes(string, &view)
    remainder = view.data[:view.length].lower()
    if base in (0, 2) and (prefix := BINARY_PREFIX.match(remainder)):
        remainder, base = prefix[1] + remainder[prefix.end():], 2
    prefix = SIGN_AND_PREFIX.match(remainder)
    remainder = remainder[prefix.end() if base in (0, 16) else prefix.end(1):]
    base = base or (16 if prefix[2] else 8 if remainder.startswith(b"0") else 10)
    if not 2 <= base <= 36:
        return 0
    digits = remainder[:len(remainder) - len(remainder.lstrip(DIGITS[:base]))].lstrip(b"0")
    return max(INT64_MIN, min(int(prefix[1] + b"0" + digits[:65], base), INT64_MAX))


cdef object cast_to_string(object value):
    """Return a str, or value itself if it is bytes."""
    cdef PhpType kind = get_php_type(value)
    cdef char digits[MAX_NUMBER_LENGTH]
    if kind == STRING:
        return value
    if kind == INTEGER:
        return decode_utf8(digits, write_int(digits, convert_to_int64(value)) - digits)
    if kind == DOUBLE:
        return format_float(get_float_value(<PyObject *>value), DISPLAY_PRECISION)
    if kind == ARRAY:
        emit_conversion_warning("Array to string conversion")
        return "Array"
    if kind == INSTANCE:
        raise TypeError(f"Object of class {value.class_name} could not be converted to string")
    return f"Resource id #{value.id}" if kind == RESOURCE else "1" if value else ""


def gettype(value, /):
    """Return PHP's name for the value's type.

    >>> gettype(1.5), gettype([]), gettype(None)
    ('double', 'array', 'NULL')
    """
    cdef PhpType kind = get_php_type(value := convert_to_value(value))
    return "resource (closed)" if kind == RESOURCE and value.closed else TYPE_NAMES[<int>kind]


def is_numeric(value, /):
    """Return whether the value is a number, or a numeric string with optional surrounding whitespace."""
    cdef PhpType kind = get_php_type(value := convert_to_value(value))
    cdef Number number
    return parse_numeric_prefix(value, &number) if kind == STRING else kind == INTEGER or kind == DOUBLE


def to_bool(value, /):
    """Return PHP's `(bool)`: None, 0, 0.0, "", "0" and an empty array are false."""
    warn_if_nan(value := convert_to_value(value), "bool")
    return cast_to_bool(value)


def to_int(value, /, Py_ssize_t base=10):
    """Return PHP's `intval`. The base applies to strings; 0 takes it from the prefix.

    >>> to_int("12 apples"), to_int("1e3"), to_int("0x1A", base=16)
    (12, 1000, 26)
    """
    cdef PhpType kind = get_php_type(value := convert_to_value(value))
    cdef Number number
    if kind == INTEGER:
        return value
    if kind == DOUBLE:
        return box_zval(make_int_zval(wrap_to_int64(get_float_value(<PyObject *>value))))
    if kind != STRING:
        return cast_non_numeric_to_int(value, "int")
    if base != 10:
        return parse_int_in_base(value, base)
    parse_numeric_prefix(value, &number)
    return box_zval(make_int_zval(saturate_to_int64(number.real) if number.kind == FLOAT else number.integer))


def to_float(value, /):
    """Return PHP's `(float)`."""
    cdef PhpType kind = get_php_type(value := convert_to_value(value))
    cdef Number number
    if kind == STRING:
        parse_numeric_prefix(value, &number)
        return number.real
    if kind == DOUBLE:
        return value
    return <double>(convert_to_int64(value) if kind == INTEGER else cast_non_numeric_to_int(value, "float"))


def to_string(value, /):
    """Return PHP's `(string)`, as a str. Floats get 14 digits. Raises TypeError for an object."""
    warn_if_nan(value := convert_to_value(value), "string")
    return canonicalize_string(cast_to_string(value))


def to_array(value, /):
    """Return PHP's `(array)`: a new Array. An object gives its properties, with mangled keys."""
    warn_if_nan(value := convert_to_value(value), "array")
    if type(value) is Node:
        return wrap_value(value)
    if isinstance(value, Object):
        return Array(value.properties)
    if isinstance(value, EnumCase):
        return Array({"name": value.case})
    if isinstance(value, Instance):
        raise TypeError(f"cannot cast to array: only the class {value.class_name} can decode its payload")
    return wrap_value(build_node_from_values([] if value is None else [value]))


def to_object(value, /):
    """Return PHP's `(object)`: an object unchanged, and any other value as a new stdClass."""
    warn_if_nan(value := convert_to_value(value), "object")
    if isinstance(value, Instance):
        return value
    if type(value) is Node:
        keys, values = lock_and_list_items(<Node>value)
        return new_object("stdClass", build_node_from_items(zip(map(str, keys), values), True))
    return Object("stdClass", () if value is None else {"scalar": value})
