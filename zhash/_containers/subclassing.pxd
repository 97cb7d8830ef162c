"""Support for subclasses of the containers, both compiled and written in Python."""

from cpython.object cimport Py_TPFLAGS_HEAPTYPE, Py_TYPE, PyObject, PyTypeObject

from zhash._core.cpython cimport lookup_type_attribute, new_reference
from zhash._core.errors cimport set_key_error


cdef extern from "Python.h":
    bint PyType_HasFeature(PyTypeObject *cls, unsigned long feature)
    PyTypeObject PyWrapperDescr_Type
    unsigned long Py_TPFLAGS_METHOD_DESCRIPTOR

# A call through this type propagates an error as C does, by returning NULL. Each Cython function
# that checks for an error adds a traceback entry, which would triple the cost of a KeyError.
ctypedef PyObject *(*SubscriptFunction)(PyObject *mapping, PyObject *key) noexcept


cdef inline bint has_override(object instance, type base, tuple names) noexcept:
    """Whether the class of instance overrides any method of base that is listed in names."""
    cdef PyObject *base_method
    if type(instance) is not base:
        for name in names:
            base_method = lookup_type_attribute(<PyTypeObject *>base, name)
            if lookup_type_attribute(Py_TYPE(instance), name) != base_method:
                return True
    return False


cdef inline bint is_compiled_method(object special_method) noexcept:
    """Whether special_method is defined by a compiled class, and not by a Python subclass."""
    return Py_TYPE(special_method) == &PyWrapperDescr_Type


cdef inline bint is_compiled_class(type cls) noexcept:
    return not PyType_HasFeature(<PyTypeObject *>cls, Py_TPFLAGS_HEAPTYPE)


cdef inline object create_uninitialized_instance(type cls):
    """Return an instance of cls without calling a Python subclass's __new__ or __init__."""
    cdef type compiled_base = cls
    while not is_compiled_class(compiled_base):
        compiled_base = compiled_base.__base__
    return (<object>compiled_base).__new__(cls)


cdef inline void inherit_dealloc(type cls) noexcept:
    """Give cls, a compiled subclass that adds no fields, the tp_dealloc of its base.

    Cython generates no trashcan for the tp_dealloc of cls, and the base's trashcan is disabled when a
    subclass's tp_dealloc calls it. Deallocating deeply nested instances would then overflow the stack.
    """
    (<PyTypeObject *>cls).tp_dealloc = (<PyTypeObject *>cls).tp_base.tp_dealloc


cdef inline PyObject *call_missing_method(PyObject *mapping, PyObject *key) except NULL:
    # An owned reference, because __get__ may delete the method from the class.
    method = <object>lookup_type_attribute(mapping.ob_type, "__missing__")
    if PyType_HasFeature(Py_TYPE(method), Py_TPFLAGS_METHOD_DESCRIPTOR):
        return new_reference(method(<object>mapping, <object>key))  # Avoids creating a bound method.
    if Py_TYPE(method).tp_descr_get:
        method = Py_TYPE(method).tp_descr_get(method, <object>mapping, type(<object>mapping))
    return new_reference(method(<object>key))


cdef inline PyObject *handle_missing_key(object mapping, object key) noexcept:
    """Return a new reference to the result of __missing__(key), or NULL with KeyError set if there is none.
    """
    # As in dict, an instance attribute is ignored.
    if lookup_type_attribute(Py_TYPE(mapping), "__missing__"):
        return (<SubscriptFunction>call_missing_method)(<PyObject *>mapping, <PyObject *>key)
    set_key_error(key)
    return NULL
