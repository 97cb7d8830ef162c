"""Live views of keys, values and items. They have the interface of dict's views, plus indexing."""

from collections import abc
from types import GenericAlias, MappingProxyType


@cython.no_gc_clear  # So that table_object is never None.
cdef class View:
    cdef TableObject table_object
    cdef ViewKind view_kind

    def __cinit__(self, TableObject table_object not None):
        self.table_object = table_object

    def __init__(self, table_object):
        raise TypeError(f"cannot create {type(self).__name__!r} instances")

    @classmethod
    def __class_getitem__(cls, parameters):
        return GenericAlias(cls, parameters)

    @property
    def mapping(self):
        """A read-only proxy of the table."""
        return MappingProxyType(self.table_object)

    def __len__(self):
        return lock_and_get_count(self.table_object)

    def __iter__(self):
        return create_iterator(self.table_object, self.view_kind, False)

    def __reversed__(self):
        return create_iterator(self.table_object, self.view_kind, True)

    def __getitem__(self, position):
        cdef LockState lock_state
        cdef Py_ssize_t start, stop = 0, step = 0, index
        if isinstance(position, slice):
            PySlice_Unpack(position, &start, &stop, &step)
        elif is_position_column(position):
            return get_elements_at_positions(self.table_object, self.view_kind, position)
        else:
            start = PyNumber_AsSsize_t(position, IndexError)
        lock_object(&lock_state, <PyObject *>self.table_object)
        try:
            if step:  # Only a slice has a nonzero step.
                return slice_view(self, start, stop, step)
            index = resolve_position(self.table_object, start)
            return box_element(get_table(self.table_object), index, self.view_kind)
        finally:
            unlock_object(&lock_state)

    def __repr__(self):
        if Py_ReprEnter(self):
            return "..."
        try:
            return f"{type(self).__name__}({build_element_list(self.table_object, self.view_kind)!r})"
        finally:
            Py_ReprLeave(self)

    def __reduce__(self):
        raise TypeError(f"cannot pickle {type(self).__name__!r} object")


cdef list slice_view(View view, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t step):
    cdef TableObject table_object = view.table_object
    cdef uint64_t version = table_object.table.version
    cdef Py_ssize_t i, index
    cdef Py_ssize_t length = PySlice_AdjustIndices(get_table(table_object).count, &start, &stop, step)
    cdef list elements = []
    for i in range(length):
        check_version(table_object, version)
        index = get_index_at_position(table_object, start + i * step)
        elements.append(box_element(get_table(table_object), index, view.view_kind))
    return elements


cdef object collect_all_elements(TableObject table_object, ViewKind view_kind, bint is_array):
    cdef TableObject snapshot = lock_and_take_snapshot(table_object)
    cdef ResultBuilder results = new_result_builder(get_table(snapshot).count, is_array)
    cdef size_t offset = 0, index
    while advance_to_entry(get_table(snapshot), &offset, &index):
        if view_kind == VALUES:
            append_result(results, get_value(get_table(snapshot), index))
        else:
            item = box_element(get_table(snapshot), index, view_kind)
            append_result(results, borrow_zval(item))
    return finish_result(results, "int64")


cdef list build_element_list(TableObject table_object, ViewKind view_kind):
    return collect_all_elements(table_object, view_kind, False)


cdef TableObject get_key_view_table(object obj):
    """Return the table object of a keys view, or None if obj is not one."""
    return (<View>obj).table_object if type(obj) is zhash_keys else None


cdef object create_snapshot_view(object iterable):
    """If iterable is a View, return that view of an immutable snapshot. Otherwise return iterable."""
    if isinstance(iterable, View):
        return create_view(lock_and_take_snapshot((<View>iterable).table_object), (<View>iterable).view_kind)
    return iterable


cdef object build_array_struct(View view):
    """Return the capsule from which NumPy creates an array of view. It keeps the new array alive.

    With __array__ instead, pandas would also treat the view as an array, and so handle its items
    differently from those of dict's views.
    """
    return collect_all_elements(view.table_object, view.view_kind, True).__array_struct__


cdef class SetView(View):
    def isdisjoint(self, other, /):
        """Return True if the view and the iterable have nothing in common."""
        iterated, searched = choose_iteration_order(self, other)
        return not select_elements(iterated, searched, True, None)

    def __richcmp__(self, other, int comparison):
        if not isinstance(other, SET_TYPES):
            return NotImplemented
        if comparison == Py_NE:
            return not (len(self) == len(other) and is_subset(self, other))
        if not PyObject_RichCompareBool(len(self), len(other), comparison):
            return False
        return is_subset(other, self) if comparison in (Py_GE, Py_GT) else is_subset(self, other)

    def __and__(self, other):
        return build_intersection(self, other)

    def __rand__(self, other):
        return build_intersection(self, other)

    def __or__(self, other):
        return build_union(self, other)

    def __ror__(self, other):
        return build_union(other, self)

    def __sub__(self, other):
        return build_difference(self, other)

    def __rsub__(self, other):
        return build_difference(other, self)

    def __xor__(self, other):
        return build_symmetric_difference(self, other)

    def __rxor__(self, other):
        return build_symmetric_difference(other, self)


@cython.final
cdef class zhash_keys(SetView):
    """A live, set-like view of the keys. Supports indexing and slicing."""

    def __contains__(self, key):
        return lock_and_test_membership(self.table_object, key)

    def index(self, key, /):
        """Return the key's position. Raises ValueError if it is absent."""
        cdef LockState lock_state
        cdef Key table_key
        cdef Py_ssize_t index
        lock_object(&lock_state, <PyObject *>self.table_object)
        try:
            index = find_object(self.table_object, key, &table_key)
            if index != MISSING:
                return get_position(self.table_object, index)
        finally:
            unlock_object(&lock_state)
        raise ValueError(f"key {key!r} is not in the table")

    @property
    def __array_struct__(self):
        return build_array_struct(self)


@cython.final
cdef class zhash_values(View):
    """A live view of the values. Supports indexing and slicing."""

    def __contains__(self, value):
        return value in create_iterator(self.table_object, VALUES, False)

    @property
    def __array_struct__(self):
        return build_array_struct(self)


@cython.final
cdef class zhash_items(SetView):
    """A live, set-like view of the (key, value) pairs. Supports indexing and slicing."""

    def __contains__(self, item):
        cdef LockState lock_state
        cdef Key table_key
        cdef Py_ssize_t index
        if not isinstance(item, tuple) or len(<tuple>item) != 2:
            return False
        key, value = (<tuple>item)[0], (<tuple>item)[1]
        lock_object(&lock_state, <PyObject *>self.table_object)
        try:
            index = find_object(self.table_object, key, &table_key)
            if index == MISSING:
                return False
            return are_values_equal(get_value(get_table(self.table_object), index), borrow_zval(value))
        finally:
            unlock_object(&lock_state)


cdef object create_view(TableObject table_object, ViewKind view_kind):
    cdef View view
    if view_kind == KEYS:
        view = zhash_keys.__new__(zhash_keys, table_object)
    elif view_kind == VALUES:
        view = zhash_values.__new__(zhash_values, table_object)
    else:
        view = zhash_items.__new__(zhash_items, table_object)
    view.view_kind = view_kind
    return view


abc.KeysView.register(zhash_keys)
abc.ValuesView.register(zhash_values)
abc.ItemsView.register(zhash_items)
