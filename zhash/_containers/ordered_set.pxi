"""OrderedSet: set's interface, on a table whose entries have no values."""


cdef class OrderedSet(BaseMapping):
    """A set that keeps insertion order, and supports positions and batch calls.

    >>> letters = OrderedSet("abracadabra")
    >>> letters - {"b"}
    OrderedSet(['a', 'r', 'c', 'd'])
    >>> letters[-1], letters.index("r")
    ('d', 2)
    """

    def __cinit__(self):
        omit_values(get_table(self))

    def __init__(self, iterable=(), /):
        OrderedSet.clear(self)
        add_all(self, iterable, False)

    @classmethod
    def __class_getitem__(cls, parameters):
        return GenericAlias(cls, parameters)

    # ---- Single-key operations

    def __contains__(self, key):
        return lock_and_test_membership(self, freeze_set(key))

    def add(self, key, /):
        """Add key at the end, unless it is present."""
        add_key(self, key)

    def discard(self, key, /):
        """Remove key if it is present."""
        discard_key(self, freeze_set(key))

    def remove(self, key, /):
        """Remove key. Raises KeyError if it is missing."""
        if not discard_key(self, freeze_set(key)):
            raise_key_error(key)

    def pop(self):
        """Remove and return the last key. Raises KeyError if the set is empty."""
        cdef LockState lock_state
        cdef Table *table = get_table(self)
        lock_object(&lock_state, <PyObject *>self)
        try:
            if not table.count:
                raise KeyError("pop from an empty set")
            prefetch_evictions(table, get_last_index(table), -1)
            key = box_entry_key(table, get_last_index(table))
            remove_entry(self, get_last_index(table))
        finally:
            unlock_object(&lock_state)
        return key

    def prefetch(self, iterable, *, key=None):
        """As OrderedZHash.prefetch()."""
        return create_prefetcher(self, iterable, key)

    # ---- Positions

    def __getitem__(self, position):
        return create_view(self, KEYS)[position]

    def index(self, key, /):
        """Return the key's position. Raises ValueError if it is absent."""
        return create_view(self, KEYS).index(freeze_set(key))

    # ---- Set algebra

    def union(self, *others):
        """Return the keys of this set and then those of each iterable."""
        result = copy_set(self)
        for other in others:
            add_all(result, other, True)
        return result

    def intersection(self, *others):
        """Return the keys of this set that are in every iterable."""
        result = self if others else copy_set(self)
        for other in others:
            result = build_intersection(result, other)
        return result

    def difference(self, *others):
        """Return the keys of this set that are in none of the iterables."""
        result = self if others else copy_set(self)
        for other in others:
            result = build_difference(result, other)
        return result

    def symmetric_difference(self, other, /):
        """Return the keys that are in exactly one of this set and the iterable."""
        return toggle_all(copy_set(self), other)

    def update(self, *others):
        """Add the keys of each iterable."""
        for other in others:
            add_all(self, other, False)

    def intersection_update(self, *others):
        """Keep only the keys that are in every iterable."""
        retain_all(self, others)

    def difference_update(self, *others):
        """Remove the keys of each iterable."""
        for other in others:
            discard_all(self, other)

    def symmetric_difference_update(self, other, /):
        """Remove the iterable's keys that are present, and add the rest."""
        toggle_all(self, other)

    def isdisjoint(self, other, /):
        """Return whether this set and the iterable have no key in common."""
        if is_searchable(other) and get_set_size(other) > lock_and_get_count(self):
            return not has_selected_key(self, other, True)
        return not has_selected_key(other, self, True)

    def issubset(self, other, /):
        """Return whether the iterable has every key of this set."""
        return is_subset(self, other if is_searchable(other) else build_intersection(self, other))

    def issuperset(self, other, /):
        """Return whether this set has every key of the iterable."""
        return is_subset(other, self) if is_searchable(other) else not has_selected_key(other, self, False)

    def __richcmp__(self, other, int comparison):
        if not is_set(other):
            return NotImplemented
        size, other_size = lock_and_get_count(self), get_set_size(other)
        if comparison == Py_NE:
            return not (size == other_size and is_subset(self, other))
        if not PyObject_RichCompareBool(size, other_size, comparison):
            return False
        return is_subset(other, self) if comparison in (Py_GE, Py_GT) else is_subset(self, other)

    def __or__(self, other):
        return add_all(copy_set(self), other, True) if is_set(other) else NotImplemented

    def __ror__(self, other):
        return add_all(build_set(other), self, True) if is_set(other) else NotImplemented

    def __ior__(self, other):
        return add_all(self, other, False) if is_set(other) else NotImplemented

    def __and__(self, other):
        if not is_set(other):
            return NotImplemented
        return build_intersection(self, convert_to_searchable(self, other))

    def __rand__(self, other):
        return build_selection(other, self, True) if is_set(other) else NotImplemented

    def __iand__(self, other):
        return retain_all(self, (convert_to_searchable(self, other),)) if is_set(other) else NotImplemented

    def __sub__(self, other):
        return build_difference(self, convert_to_searchable(self, other)) if is_set(other) else NotImplemented

    def __rsub__(self, other):
        return build_selection(other, self, False) if is_set(other) else NotImplemented

    def __isub__(self, other):
        return discard_all(self, convert_to_searchable(self, other)) if is_set(other) else NotImplemented

    def __xor__(self, other):
        return toggle_all(copy_set(self), other) if is_set(other) else NotImplemented

    def __rxor__(self, other):
        return toggle_all(build_set(other), self) if is_set(other) else NotImplemented

    def __ixor__(self, other):
        return toggle_all(self, other) if is_set(other) else NotImplemented

    # ---- Batch operations

    def add_many(self, keys):
        """Add the keys, and return whether each one was new.

        >>> OrderedSet("a").add_many(["b", "a", "b"])
        [True, False, False]
        """
        cdef LockState lock_state
        lock_object(&lock_state, <PyObject *>self)
        try:
            return insert_many(self, keys)
        finally:
            unlock_object(&lock_state)

    def contains_many(self, keys):
        """Return whether each key is present."""
        return lock_and_contains_many(self, keys)

    def delete_many(self, keys):
        """Remove the keys that are present, and return the number removed."""
        return lock_and_delete_many(self, keys)

    # ---- Operations on all keys

    def __len__(self):
        return lock_and_get_count(self)

    def __iter__(self):
        return create_iterator(self, KEYS, False)

    def __reversed__(self):
        return create_iterator(self, KEYS, True)

    def clear(self):
        """Remove every key, and free the table."""
        lock_and_clear(self)

    def reserve(self, n, /):
        """Reserve capacity for a total of n keys, rounded up to a power of two."""
        lock_and_reserve(self, n)

    def copy(self):
        """Return an OrderedSet of the same keys, in O(1). The first write to either takes O(n)."""
        return copy_set(self)

    def to_arrow(self, names=None):
        """Return a pyarrow.Table of the keys, as OrderedZHash.to_arrow() does."""
        return convert_to_arrow(self, names)

    def save(self, path):
        """Write the keys and their order to a file, atomically, as OrderedZHash.save() does."""
        save_mapping(self, path)

    @classmethod
    def load(cls, path, *, bint mmap=False):
        """Return the set that save() wrote, as OrderedZHash.load() does."""
        result = cls()
        load_mapping(<OrderedSet?>result, path, mmap)
        return result

    def stats(self):
        """Return a Stats tuple that describes the table's layout, in O(n)."""
        return compute_stats(self)

    def __repr__(self):
        if Py_ReprEnter(self):
            return f"{type(self).__name__}(...)"
        try:
            return f"{type(self).__name__}({build_element_list(self, KEYS) or ''})"
        finally:
            Py_ReprLeave(self)

    def __sizeof__(self):
        return lock_and_get_sizeof(self)

    def __copy__(self):
        result = create_uninitialized_instance(type(self))
        apply_state(lock_and_share_entries(result, self), self.__getstate__())
        return result

    def __reduce_ex__(self, int protocol):
        if type(self) is not OrderedSet:
            return self.__reduce__()
        cdef TableObject snapshot = lock_and_take_snapshot(self)
        if has_object_keys(snapshot):  # A key may refer to the set, which must then be created first.
            keys = list_pickled_keys(snapshot)
        elif protocol >= 3 and snapshot.table.count > BOXED_CAPACITY:
            keys = build_column(snapshot, KEYS, protocol)
        else:
            return self.__reduce__()
        return OrderedSet, (), PickledCall(_fill_columns, self, snapshot.table.count, keys, None, None)

    def __reduce__(self):
        return type(self), (list_pickled_keys(lock_and_take_snapshot(self)),), self.__getstate__()


cdef inline object freeze_set(object key):
    """As in set, a lookup by an unhashable set finds the equal frozenset."""
    if unlikely(is_unhashable(<PyObject *>key)) and isinstance(key, (set, OrderedSet)):
        return frozenset(create_iterator(key, KEYS, False) if isinstance(key, OrderedSet) else key)
    return key


cdef inline int add_key(OrderedSet target, object key) except -1:
    cdef LockState lock_state
    cdef Key table_key
    lock_object(&lock_state, <PyObject *>target)
    try:
        if find_object(target, key, &table_key) == MISSING:
            add_entry(target, &table_key, make_int_zval(0))
    finally:
        unlock_object(&lock_state)
    return 0


cdef bint discard_key(OrderedSet target, object key) except -1:
    cdef LockState lock_state
    cdef Key table_key
    cdef Py_ssize_t index
    lock_object(&lock_state, <PyObject *>target)
    try:
        index = find_object(target, key, &table_key)
        if index != MISSING:
            remove_entry(target, index)
    finally:
        unlock_object(&lock_state)
    return index != MISSING


cdef object construct_set(PyObject *cls, PyObject **arguments, size_t nargsf, PyObject *keyword_names):
    """The tp_vectorcall slot. No iterator can reach the new set, so it is read ahead."""
    if get_argument_count(nargsf) == 1 and not keyword_names:
        return build_set(<object>arguments[0])
    if keyword_names:
        raise TypeError("OrderedSet() takes no keyword arguments")
    if get_argument_count(nargsf):
        raise TypeError(f"OrderedSet expected at most 1 argument, got {get_argument_count(nargsf)}")
    return OrderedSet.__new__(OrderedSet)


def _init_subclass(cls, /, **keywords):
    """Reject a mapping as a second base: its methods would use values, which a set's entries do not have."""
    for base in cls.__mro__:
        if issubclass(base, BaseMapping) and base is not BaseMapping and not issubclass(base, OrderedSet):
            raise TypeError(f"a class cannot inherit from both OrderedSet and {base.__name__}")
    super(OrderedSet, cls).__init_subclass__(**keywords)


# Cython does not allow this method in the body of a cdef class.
(<dict>(<PyTypeObject *>OrderedSet).tp_dict)["__init_subclass__"] = classmethod(_init_subclass)
PyType_Modified(OrderedSet)
inherit_dealloc(OrderedSet)
set_type_name(OrderedSet, "zhash.OrderedSet")
set_call_slot(OrderedSet, <void *>construct_set)
MutableSet.register(OrderedSet)
