"""Pickling of the null key (math.nan or numpy.nan), which pickle would load as a new, distinct NaN."""

import math
from importlib import import_module
from importlib.util import find_spec

from zhash._containers.pickle_state import PickledCall


cdef object NAN = math.nan


cdef inline bint is_null_key(object key) except -1:
    return type(key) is float and <double>key != <double>key and (key is NAN or is_numpy_nan(key))


cdef bint contains_null_key(object key) except -1:
    """Whether key is the null key, or a tuple that contains it at any depth."""
    if type(key) is not tuple:
        return is_null_key(key)
    enter_recursion(" while pickling a key")
    try:
        for field in <tuple>key:
            if contains_null_key(field):
                return True
        return False
    finally:
        leave_recursion()


cdef bint has_null_key(TableObject snapshot) except -1:
    """Whether contains_null_key() is true of any key of a snapshot."""
    cdef size_t offset = 0, index
    cdef Key key
    while advance_to_entry(&snapshot.table, &offset, &index):
        get_entry_key(&snapshot.table, index, &key)
        if key.object:
            if contains_null_key(<object>key.object):
                return True
        elif is_record_kind(key.kind) and has_null_field(key):
            return True
    return False


def wrap_null_key(key):
    """Return an object that unpickles as key, preserving the identity of each null key in it."""
    if not contains_null_key(key):
        return key
    return tuple(map(wrap_tuple_field, key)) if type(key) is tuple else PickledCall(_restore_null_key, False)


def wrap_tuple_field(field):
    # A tuple's hash depends on which of the two NaN objects it contains.
    return PickledCall(_restore_null_key, field is not NAN) if is_null_key(field) else wrap_null_key(field)


def wrap_item_key(item):
    key, value = item
    return wrap_null_key(key), value


cdef object preserve_null_keys(TableObject snapshot, object items):
    """Return items with their null keys wrapped. items is an iterable of pairs that have snapshot's keys."""
    return map(wrap_item_key, items) if has_null_key(snapshot) else items


cdef list list_pickled_keys(TableObject snapshot):
    """Return the keys, with their null keys wrapped."""
    keys = build_element_list(snapshot, KEYS)
    return list(map(wrap_null_key, keys)) if has_null_key(snapshot) else keys


def _restore_null_key(from_numpy, /):
    """Return numpy.nan or math.nan. Released pickles call this by name."""
    return import_module("numpy").nan if from_numpy and find_spec("numpy") else NAN


_restore_null_key.__module__ = "zhash"
