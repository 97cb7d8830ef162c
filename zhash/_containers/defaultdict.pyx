"""defaultdict: collections.defaultdict's interface on OrderedZHash."""

from cpython.object cimport PyObject, PyObject_TypeCheck, PyTypeObject

import collections

from zhash._containers.mapping import _restore, register_stdlib_class

from zhash._containers.mapping cimport (
    OrderedZHash, copy_mapping, create_empty_copy, format_entries, get_or_insert_default, is_union_operand,
    update_mapping,
)
from zhash._containers.subclassing cimport has_override
from zhash._core.cpython cimport (
    PY_VERSION_HEX, Py_ReprEnter, Py_ReprLeave, call_with_arguments, get_argument_count, set_call_slot,
    set_type_name,
)
from zhash._core.errors cimport raise_key_error
from zhash._core.runtime cimport LockState, lock_object, unlock_object

cimport cython


cdef type StdlibDefaultdict = collections.defaultdict


@cython.trashcan(True)
cdef class defaultdict(OrderedZHash):
    """An OrderedZHash that stores default_factory() for a missing key, as collections.defaultdict does.

    The remaining arguments are the same as dict's.

    >>> groups = defaultdict(list)
    >>> groups["a"].append(1)
    >>> groups
    defaultdict(<class 'list'>, {'a': [1]})
    """

    cdef object factory

    def __init__(self, default_factory=None, /, *source, **keywords):
        if default_factory is not None and not callable(default_factory):
            raise TypeError("first argument must be callable or None")
        set_factory(self, default_factory)
        OrderedZHash.__init__(self, *source, **keywords)

    @property
    def default_factory(self):
        """The callable that creates a missing key's value. If it is None, a missing key raises KeyError."""
        return get_factory(self)

    @default_factory.setter
    def default_factory(self, factory):
        set_factory(self, factory)

    @default_factory.deleter
    def default_factory(self):
        set_factory(self, None)

    def __missing__(self, key, /):
        factory = get_factory(self)
        if factory is None:
            raise_key_error(key)
        value = factory()
        # collections.defaultdict calls __setitem__ before 3.13. From 3.13, it keeps a value that another
        # thread has stored.
        if PY_VERSION_HEX < 0x030D0000 and has_override(self, defaultdict, ("__setitem__",)):
            self[key] = value
            return value
        return get_or_insert_default(self, key, value)

    def copy(self):
        """Return a shallow copy, with the same factory, in O(1)."""
        return set_factory(<defaultdict>copy_mapping(self), get_factory(self))

    def __copy__(self):
        return defaultdict.copy(self)

    def __or__(self, other):
        if not is_union_operand(other):
            return NotImplemented
        return update_mapping(defaultdict.copy(self), other, None)

    def __ror__(self, other):
        if not is_union_operand(other):
            return NotImplemented
        is_stdlib = PyObject_TypeCheck(other, <PyTypeObject *>StdlibDefaultdict)
        factory_source = other if is_stdlib or isinstance(other, defaultdict) else self
        union = set_factory(<defaultdict>create_empty_copy(self), factory_source.default_factory)
        return update_mapping(update_mapping(union, other, None), self, None)

    def __repr__(self):
        return f"{type(self).__name__}({format_factory(get_factory(self))}, {{{format_entries(self)}}})"

    def _repr_pretty_(self, printer, cycle):  # IPython looks it up in the class that defines __repr__.
        OrderedZHash._repr_pretty_(self, printer, cycle)

    def _get_display_arguments(self):
        return [get_factory(self)] + (OrderedZHash._get_display_arguments(self) or [{}])

    def __reduce__(self):
        reduce_value = OrderedZHash.__reduce__(self)
        return (_restore_defaultdict, reduce_value[1] + (get_factory(self),)) + reduce_value[2:]


cdef object construct_defaultdict(
    PyObject *cls, PyObject **arguments, size_t nargsf, PyObject *keyword_names
):
    """The tp_vectorcall slot. No iterator can reach the new mapping, so it is read ahead."""
    cdef defaultdict mapping = defaultdict.__new__(defaultdict)
    if get_argument_count(nargsf) != 2 or keyword_names:
        call_with_arguments(mapping.__init__, arguments, nargsf, keyword_names)
        return mapping
    mapping.__init__(<object>arguments[0])
    return update_mapping(mapping, <object>arguments[1], None, True)


def _restore_defaultdict(cls, next_key, factory, /):
    """Create the empty mapping that unpickling fills. Released pickles call this by name."""
    return set_factory(<defaultdict?>_restore(cls, next_key), factory)


cdef object get_factory(defaultdict mapping):
    cdef LockState lock_state
    lock_object(&lock_state, <PyObject *>mapping)
    factory = mapping.factory
    unlock_object(&lock_state)
    return factory


cdef defaultdict set_factory(defaultdict mapping, object factory):
    cdef LockState lock_state
    lock_object(&lock_state, <PyObject *>mapping)
    _old_factory, mapping.factory = mapping.factory, factory  # Decref it only after unlocking.
    unlock_object(&lock_state)
    return mapping


cdef str format_factory(object factory):
    """Return repr(factory), which may recurse if factory is a bound method of the mapping."""
    if Py_ReprEnter(factory):
        return "..."
    try:
        return repr(factory)
    finally:
        Py_ReprLeave(factory)


set_call_slot(defaultdict, <void *>construct_defaultdict)
set_type_name(defaultdict, "zhash.defaultdict")
_restore_defaultdict.__module__ = "zhash"
register_stdlib_class(StdlibDefaultdict, defaultdict)
