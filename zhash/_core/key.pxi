"""The parts of making a Key that are not inline."""

import math
import sys


cdef bint is_numpy_nan(object number) except -1:
    """Whether number is numpy.nan. Caches its address for try_make_builtin_key(), without importing NumPy."""
    global numpy_nan
    if not numpy_nan and number is getattr(sys.modules.get("numpy"), "nan", None):
        numpy_nan = new_reference(number)  # Never released: tables recognise the key by its address.
    return <PyObject *>number == numpy_nan


cdef object unify_null_fields(object obj):
    """If obj is a tuple that has numpy.nan as a field, return a copy with math.nan. Otherwise return obj."""
    cdef list fields = None
    cdef PyObject *field
    cdef Py_ssize_t i
    for i in range(get_object_size(<PyObject *>obj) if is_builtin_tuple(<PyObject *>obj) else 0):
        field = get_tuple_items(obj)[i]
        if is_exact_float(field) and isnan(get_float_value(field)) and is_numpy_nan(<object>field):
            fields = fields or list(tuple.__iter__(obj))
            fields[i] = math.nan
    return obj if fields is None else tuple(fields)


cdef int finish_object_key(object obj, Key *key, bint is_for_set) except -1:
    """make_key() for a NaN or a tuple, either of which may reveal the address of numpy.nan."""
    if type(obj) is float:
        is_numpy_nan(obj)
    unified = unify_null_fields(obj)
    if (unified is obj and type(obj) is not float) or not try_make_builtin_key(<PyObject *>obj, key):
        key[0] = Key(<PyObject *>obj, 0, compute_object_hash(unified, is_for_set), 0, OBJECT_KEY)
    return 0


cdef int raise_unhashable_error(object obj, bint is_for_set) except -1:
    """Raise the pending error of hash(obj), with dict's or set's message."""
    try:
        return propagate_error()
    except TypeError as error:
        if PY_VERSION_HEX < 0x030E0000 or type(error) is not TypeError:
            raise
        reason = str(error)
    cls = type(obj)
    module = "" if cls.__module__ in ("builtins", "__main__") else f"{cls.__module__}."
    role = "set element" if is_for_set else "dict key"
    raise TypeError(f"cannot use '{module}{cls.__qualname__}' as a {role} ({reason})")


cdef inline bint has_type_name(PyObject *obj, const char *name) noexcept:
    return strcmp(obj.ob_type.tp_name, name) == 0


cdef bint has_callback_free_hash(PyObject *obj, bint is_field) noexcept:
    """Whether hash(obj) is compiled code that hashes no arbitrary object."""
    cdef Py_ssize_t i
    if obj.ob_type.tp_hash == PyTuple_Type.tp_hash and not is_field:
        for i in range(get_object_size(obj)):
            if not has_callback_free_hash(get_raw_tuple_items(obj)[i], True):
                return False
        return True
    if has_identity_hash(obj) or obj.ob_type.tp_hash == PyUnicode_Type.tp_hash:
        return True
    if not obj.ob_type.tp_flags & Py_TPFLAGS_IMMUTABLETYPE or is_gc_type(obj.ob_type):
        return False
    # These types hold arbitrary objects without being tracked by the collector.
    if has_type_name(obj, "datetime.datetime") or has_type_name(obj, "datetime.time"):
        zone = (<object>obj).tzinfo
        return (<PyObject *>zone).ob_type.tp_flags & Py_TPFLAGS_IMMUTABLETYPE
    return not has_type_name(obj, "code") and not has_type_name(obj, "numpy.void")


cdef Py_hash_t try_hash_without_callbacks(object obj) noexcept:
    """Return hash(obj), or -1 if that fails or could call a __hash__ written in Python."""
    cdef Py_hash_t python_hash = -1
    if has_callback_free_hash(<PyObject *>obj, False):
        python_hash = call_hash_slot(<PyObject *>obj)
        PyErr_Clear()
    return python_hash


cdef int init_string_masks() except -1:
    cdef Py_ssize_t size
    cdef bytes mask
    for size in range(INLINE_SIZE + 1):
        mask = bytes(INLINE_SIZE - size) + b"\xff" * size
        string_masks[size][0], string_masks[size][1] = load_word(mask), load_word(<const char *>mask + 8)
    return 0


init_string_masks()
