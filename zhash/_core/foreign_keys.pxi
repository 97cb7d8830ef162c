"""Recognises foreign keys: OBJECT_KEYs that may equal a string or a constant.

A table's own hash of a string differs from Python's, so a foreign key needs PYTHON_HASHES.
"""


cdef tuple NON_STRING_BUILTINS = (object, tuple, int, float, complex, frozenset, range)
# No value of these packages both equals a string or None and has its hash, except a str or bytes subclass.
cdef tuple NON_STRING_PACKAGES = (b"numpy", b"datetime", b"decimal", b"fractions", b"uuid", b"zhash")
# Of pandas, that is true only for its scalars: a dtype equals its name, and has that string's hash.
cdef tuple PANDAS_SCALARS = (b"Timestamp", b"Timedelta", b"Period", b"Interval", b"NAType", b"NaTType")


cdef bint is_from_package(PyTypeObject *cls, const char *package, size_t length) noexcept:
    cdef const char *name = cls.tp_name
    cdef PyObject *module
    if cls.tp_flags & Py_TPFLAGS_HEAPTYPE:
        module = lookup_type_attribute(cls, "__module__")
        if not module or not is_str(module) or not is_ascii(module):
            return False
        name = get_ascii_data(module)
    elif strncmp(name, package, length) == 0 and not name[length]:
        return False  # A static type's name has its module only before a dot.
    return strncmp(name, package, length) == 0 and (name[length] == c'.' or not name[length])


cdef bint is_pandas_scalar(PyTypeObject *cls) noexcept:
    cdef const char *last_dot = strrchr(cls.tp_name, c'.')
    cdef const char *name = last_dot + 1 if last_dot else cls.tp_name
    cdef Py_ssize_t i
    for i in range(len(PANDAS_SCALARS)):
        if strcmp(name, get_string_view(get_raw_tuple_items(<PyObject *>PANDAS_SCALARS)[i]).data) == 0:
            return is_from_package(cls, "pandas", 6)
    return False


cdef bint is_foreign_key(const Key *key) noexcept:
    """A subclass of str or bytes is not foreign if it has its base's hash: it is hashed by its data."""
    cdef PyObject *obj = key.object
    cdef PyObject *package
    cdef Py_ssize_t i
    if is_str(obj) or is_bytes(obj):
        return key.second != (&PyUnicode_Type if is_str(obj) else &PyBytes_Type).tp_hash(<object>obj)
    for i in range(len(NON_STRING_BUILTINS)):
        if has_richcompare_of(obj, <PyTypeObject *>get_raw_tuple_items(<PyObject *>NON_STRING_BUILTINS)[i]):
            return False
    for i in range(len(NON_STRING_PACKAGES)):
        package = get_raw_tuple_items(<PyObject *>NON_STRING_PACKAGES)[i]
        if is_from_package(obj.ob_type, get_string_view(package).data, get_object_size(package)):
            return False
    return not is_pandas_scalar(obj.ob_type)
