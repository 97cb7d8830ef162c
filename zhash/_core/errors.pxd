"""Raises KeyError as dict does."""

from cpython.exc cimport PyErr_SetObject
from cpython.object cimport PyObject

from zhash._core.cpython cimport decref, propagate_error

cdef extern from "Python.h":
    PyObject *try_pack_tuple "PyTuple_Pack"(Py_ssize_t size, ...)
    PyObject *PyExc_KeyError


cdef inline void set_key_error(object key) noexcept:
    """Set KeyError without the traceback entry that `raise` adds, which doubles its cost."""
    cdef PyObject *arguments = try_pack_tuple(1, <PyObject *>key)  # A tuple key would be unpacked.
    if arguments:
        PyErr_SetObject(<object>PyExc_KeyError, <object>arguments)
        decref(arguments)


cdef inline int raise_key_error(object key) except -1:
    set_key_error(key)
    return propagate_error()
