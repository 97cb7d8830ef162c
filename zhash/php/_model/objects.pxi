"""PHP objects as data without methods: a class name with properties, an enum case or an opaque payload."""

from zhash.php._model.value_model import to_python


cdef bint is_valid_class_name(ByteView name) noexcept:
    cdef Py_ssize_t i
    cdef unsigned char character
    for i in range(name.length):
        character = name.data[i]
        if not (c'a' <= (character | 32) <= c'z' or is_digit(character) or character >= 128):
            if character != c'_' and (character != c'\\' or not i):
                return False
    return name.length > 0


cdef str convert_string_argument(object value, str parameter_name):
    if not is_string(value):
        raise TypeError(f"{parameter_name} must be str or bytes, not {type(value).__name__}")
    return canonicalize_string(value)


cdef str validate_class_name(object class_name):
    cdef ByteView view
    cdef str name = convert_string_argument(class_name, "class_name")
    _view_owner = get_string_bytes(name, &view)
    if not is_valid_class_name(view):
        raise ValueError(
            f"class_name={name!r} is not a PHP class name: use letters, digits, '_' and a non-leading '\\'"
        )
    return name


@cython.final
@cython.no_gc_clear
cdef class Object(Instance):
    """A class name and properties. Storing an Object shares it and does not copy it.

    `properties` has PHP's mangled keys. Subscripts take unmangled names, whatever the visibility.

    >>> user = Object("User", {"\\0*\\0id": 7})
    >>> user["id"] += 1
    >>> user.properties
    Properties({'\\x00*\\x00id': 8})
    """

    def __cinit__(self):
        self.class_name = "stdClass"
        self.properties = Properties.__new__(Properties)

    def __init__(self, class_name="stdClass", properties=()):
        name = validate_class_name(class_name)
        self.properties.__init__(properties)
        self.class_name = name

    def __getitem__(self, name):
        return self.properties[find_property_key(self, name)]

    def __setitem__(self, name, value):
        self.properties[find_property_key(self, name)] = value

    def __delitem__(self, name):
        del self.properties[find_property_key(self, name)]

    def __contains__(self, name):
        return bool(find_property_keys(self, name))

    def get(self, name, default=None):
        """Return the property with this unmangled name, or default. Raises ValueError if ambiguous."""
        return self.properties.get(find_property_key(self, name), default)

    def toDict(self):
        """Return to_python(self). pandas' to_json calls this."""
        return to_python(self)

    cdef Node snapshot_properties(self):
        return snapshot_array(self.properties)

    def __repr__(self):
        return format_repr(self)

    def __reduce__(self):
        return Object, (self.class_name,), (lock_and_snapshot_array(self.properties),)

    def __setstate__(self, state):
        properties, = state
        self.properties.__init__(wrap_value(convert_to_element(properties)))


cdef Object new_object(str class_name, Node properties):
    cdef Object result = Object.__new__(Object)
    result.class_name = class_name
    result.properties.node = properties
    return result


cdef list find_property_keys(Object instance, object name):
    """Return the keys of all properties with this unmangled name. O(1) if all are public."""
    cdef LockState lock_state
    keys = [name] if name in instance.properties else []
    acquire_global_lock(&lock_state)
    try:
        if not instance.properties.node.zend_state.may_have_mangled_keys or not is_string(name):
            return keys
    finally:
        unlock_object(&lock_state)
    suffix = "\0" + canonicalize_string(name)
    for key in instance.properties:
        if type(key) is str and key[:1] == "\0" and key.endswith(suffix, 1):
            keys.append(key)
    return keys


cdef object find_property_key(Object instance, object name):
    keys = find_property_keys(instance, name)
    if len(keys) > 1:
        raise ValueError(f"{len(keys)} properties are named {name!r}; use .properties with one of {keys}")
    return keys[0] if keys else name


@cython.final
cdef class EnumCase(Instance):
    """A case of an enum, PHP's `E:`. Cases with the same two names are equal."""

    def __cinit__(self, class_name, case):
        self.class_name = validate_class_name(class_name)
        self.case = convert_string_argument(case, "case")
        if not self.case:
            raise ValueError(f"case must not be empty (class_name={self.class_name!r})")

    cdef object get_builtin_value(self):
        return self.case

    def __eq__(self, other):
        if not isinstance(other, EnumCase):
            return NotImplemented
        return self.class_name == other.class_name and self.case == other.case

    def __hash__(self):
        return hash((self.class_name, self.case))

    def __repr__(self):
        return f"EnumCase({self.class_name!r}, {self.case!r})"

    def __reduce__(self):
        return EnumCase, (self.class_name, self.case)


@cython.final
cdef class Custom(Instance):
    """An object serialised through PHP's Serializable interface, `C:`. The payload is not decoded."""

    def __cinit__(self, class_name, payload):
        self.class_name = validate_class_name(class_name)
        if type(payload) is not bytes:
            payload = convert_string_argument(payload, "payload").encode("utf-8", "surrogateescape")
        self.payload = payload

    cdef object get_builtin_value(self):
        return {"payload": self.payload.decode(self.encoding or "utf-8", "surrogateescape")}

    def __eq__(self, other):
        if not isinstance(other, Custom):
            return NotImplemented
        return self.class_name == other.class_name and self.payload == other.payload

    def __hash__(self):
        return hash((self.class_name, self.payload))

    def __repr__(self):
        return f"Custom({self.class_name!r}, {self.payload!r})"

    def __reduce__(self):
        state = self.value_number, self.reference_targets, self.value_counts, self.encoding
        return Custom, (self.class_name, self.payload), state if any(state) else None

    def __setstate__(self, state):
        cdef LockState lock_state
        acquire_global_lock(&lock_state)
        try:
            retain_until_unlock((self.reference_targets, self.value_counts, self.encoding))
            self.value_number, self.reference_targets = state[:2]
            self.value_counts = state[2] if len(state) > 2 else None  # Not in the first release's pickles.
            self.encoding = state[3] if len(state) > 3 else None
        finally:
            unlock_object(&lock_state)


set_type_name(Object, "zhash.php.Object")
set_type_name(EnumCase, "zhash.php.EnumCase")
set_type_name(Custom, "zhash.php.Custom")
clear_sequence_slots(Object)
