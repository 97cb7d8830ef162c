"""OrderedZHash: dict's interface, implemented on the core table."""

import builtins
from collections.abc import MutableMapping
from types import GenericAlias, MethodType

from zhash._containers.pickle_state import PickledCall, apply_state

# Like SubscriptFunction, it propagates an error without adding a traceback entry.
ctypedef PyObject *(*SlowSubscriptFunction)(PyObject *mapping, PyObject *key, Py_ssize_t index) noexcept

cdef object ABSENT = object()
cdef type frozendict = getattr(builtins, "frozendict", None)  # New in Python 3.15.


@cython.collection_type("mapping")
cdef class OrderedZHash(BaseMapping):
    """A mapping with dict's interface and insertion order, on PHP's hash table.

    It accepts dict's arguments: a mapping or an iterable of pairs, and keyword arguments.

    >>> z = OrderedZHash({"a": 1}, b=2)
    >>> z.move_to_end("a")
    >>> z
    OrderedZHash({'b': 2, 'a': 1})
    """

    def __init__(self, source=ABSENT, /, **keywords):
        update_mapping(self, source, keywords)

    @property
    def __class__(self):
        return get_apparent_class(type(self))

    @__class__.setter
    def __class__(self, cls):
        assign_class(self, cls)

    @classmethod
    def __class_getitem__(cls, parameters):
        return GenericAlias(cls, parameters)

    @classmethod
    def __get_pydantic_core_schema__(cls, annotation, handler):
        from zhash._containers.pydantic import build_core_schema
        return build_core_schema(cls, annotation, handler)

    @property
    def __pydantic_serializer__(self):
        from zhash._containers.pydantic import get_untyped_serializer
        return get_untyped_serializer()

    @classmethod
    def fromkeys(cls, iterable, value=None):
        """Return a new mapping from each key in iterable to value. iterable may be a column."""
        result = cls()
        if is_compiled_class(cls):
            if isinstance(iterable, OrderedZHash) and has_iter_of(iterable, OrderedZHash):
                # Iterating a snapshot makes the read atomic, as it is for a dict.
                iterable = create_iterator(lock_and_take_snapshot(iterable), KEYS, False)
            insert_keys(result, iterable, borrow_zval(value))
            return result
        if is_key_column(iterable):
            iterable = list_column_keys(OrderedZHash(), iterable)
        for key in iterable:
            result[key] = value
        return result

    # ---- Single-key operations

    def __getitem__(self, key):
        return steal_reference(get_item(<PyObject *>self, <PyObject *>key))

    def __setitem__(self, key, value):
        cdef LockState lock_state
        lock_object(&lock_state, <PyObject *>self)
        try:
            store_item_inline(self, key, borrow_zval(value))
        finally:
            unlock_object(&lock_state)

    def __delitem__(self, key):
        cdef LockState lock_state
        lock_object(&lock_state, <PyObject *>self)
        try:
            remove_entry(self, find_existing_key(self, key))
        finally:
            unlock_object(&lock_state)

    def __contains__(self, key):
        return lock_and_test_membership(self, key)

    def get(self, key, default=None, /):
        """Return the key's value, or default if the key is missing."""
        cdef PyObject *value = NULL
        return default if lookup_value(self, key, &value, True) == MISSING else steal_reference(value)

    def setdefault(self, key, default=None):
        """Return the key's value, first storing default if the key is missing."""
        return get_or_insert_default(self, key, default)

    def pop(self, key, default=ABSENT):
        """Remove the key and return its value. If it is missing, return default or raise KeyError."""
        # As in dict, an empty table does not hash the key.
        value = lock_and_pop_value(self, key, default, remove_mapping_entry, False)
        if value is ABSENT:
            raise_key_error(key)
        return value

    def prefetch(self, iterable, *, key=None):
        """Return an iterator over iterable that prepares the lookups of the next items while a loop runs.

        key(item), if given, is the key that the loop looks up. An iterable other than a list
        or a tuple is consumed up to 64 items ahead.

        >>> counts = OrderedZHash()
        >>> for word in counts.prefetch("to be or not to be".split()):
        ...     counts[word] = counts.get(word, 0) + 1
        >>> counts["be"]
        2
        """
        return create_prefetcher(self, iterable, key)

    # ---- Order

    def popitem(self, bint last=True):
        """Remove and return the last (key, value) pair, or the first if last is false. Amortised O(1).

        Raises KeyError if the mapping is empty.
        """
        cdef LockState lock_state
        cdef Table *table
        cdef size_t index
        item = PyTuple_New(2)
        lock_object(&lock_state, <PyObject *>self)
        try:
            table = get_table(self)
            if not table.count:
                raise KeyError("popitem(): dictionary is empty")
            index = get_last_index(table) if last else get_first_index(table)
            prefetch_evictions(table, index, -1 if last else 1)
            fill_item_tuple(item, table, index)
            remove_entry(self, index)
        finally:
            unlock_object(&lock_state)
        return item

    def move_to_end(self, key, bint last=True):
        """Move key to the end, or to the start if last is false. Amortised O(1).

        Raises KeyError if the key is missing.
        """
        cdef LockState lock_state
        lock_object(&lock_state, <PyObject *>self)
        try:
            move_entry(self, find_existing_key(self, key), last)
        finally:
            unlock_object(&lock_state)

    def append(self, value, /):
        """Store a value under the next free integer key, and return that key.

        The next free key is one more than the largest int key ever stored, and at least 0.
        Only clear() resets it. No entry is ever overwritten.

        >>> z = OrderedZHash({5: "a"})
        >>> z.append("b")
        6
        """
        cdef LockState lock_state
        cdef Key table_key
        lock_object(&lock_state, <PyObject *>self)
        try:
            key = get_next_free_key(self)
            while find_object(self, key, &table_key) != MISSING:
                key += 1
            add_entry(self, &table_key, borrow_zval(value))
        finally:
            unlock_object(&lock_state)
        return key

    def sort(self, *, key=None, bint reverse=False, by="key"):
        """Sort the entries in place by "key" or by "value". The sort is stable.

        The key function receives each key or each value, as selected by the by argument.
        If a callback raises, the order is unchanged. If a callback changes the size
        or order, sort raises RuntimeError and keeps that change.

        >>> z = OrderedZHash(a=2, b=3, c=1)
        >>> z.sort(by="value", reverse=True)
        >>> list(z)
        ['b', 'a', 'c']
        """
        if by not in ("key", "value"):
            raise ValueError(f"by must be 'key' or 'value', not {by!r}")
        sort_mapping(self, key, reverse, by == "value")

    # ---- Batch operations

    def get_many(self, keys, default=ABSENT, *, dtype=None):
        """Return each key's value. A missing key yields default, or is handled as in z[key] without one.

        With dtype, the result is a NumPy array, or a pyarrow array for a pyarrow type. A value
        that dtype cannot represent exactly raises ValueError.

        >>> OrderedZHash(a=1).get_many(["a", "b"], 0)
        [1, 0]
        """
        cdef LockState lock_state
        fallback = MethodType(OrderedZHash.__getitem__, self) if default is ABSENT else None
        lock_object(&lock_state, <PyObject *>self)
        try:
            return get_many(self, keys, default, fallback, dtype)
        finally:
            unlock_object(&lock_state)

    def contains_many(self, keys):
        """Return whether each key is present."""
        return lock_and_contains_many(self, keys)

    def set_many(self, keys, values):
        """Store each value under its key. Raises ValueError if the lengths differ."""
        cdef LockState lock_state
        lock_object(&lock_state, <PyObject *>self)
        try:
            set_many(self, keys, values)
        finally:
            unlock_object(&lock_state)

    def add_many(self, keys, amounts=1):
        """Add amounts, a scalar or one number per key, to each key's value. A missing key starts at 0.

        If keys is a mapping, its values are the amounts.

        >>> z = OrderedZHash()
        >>> z.add_many(["a", "b", "a"])
        >>> z
        OrderedZHash({'a': 2, 'b': 1})
        """
        cdef LockState lock_state
        lock_object(&lock_state, <PyObject *>self)
        try:
            add_many(self, keys, amounts)
        finally:
            unlock_object(&lock_state)

    def aggregate(self, keys, values, how):
        """Combine each value into its key's. how is "sum", "min", "max", "first" or "last".

        A missing key starts with its first value. A row whose value is null or NaN is skipped.

        >>> z = OrderedZHash()
        >>> z.aggregate(["a", "b", "a", "c"], [1, 5, 3, None], "max")
        >>> z
        OrderedZHash({'a': 3, 'b': 5})
        """
        cdef LockState lock_state
        lock_object(&lock_state, <PyObject *>self)
        try:
            aggregate(self, keys, values, how)
        finally:
            unlock_object(&lock_state)

    def delete_many(self, keys):
        """Remove the keys that are present, and return the number removed.

        >>> OrderedZHash(a=1, b=2).delete_many(["a", "c", "a"])
        1
        """
        return lock_and_delete_many(self, keys)

    def factorize(self, keys):
        """Return each key's code, which is its value and its position. New keys get the next code.

        Raises ValueError if the values are not the positions 0, 1, 2...

        >>> OrderedZHash().factorize(["b", "a", "b"])
        [0, 1, 0]
        """
        cdef LockState lock_state
        lock_object(&lock_state, <PyObject *>self)
        try:
            return factorize(self, keys)
        finally:
            unlock_object(&lock_state)

    # ---- Operations on all entries

    def __len__(self):
        return lock_and_get_count(self)

    def __iter__(self):
        return create_iterator(self, KEYS, False)

    def __reversed__(self):
        return create_iterator(self, KEYS, True)

    def keys(self):
        """Return a live, set-like view of the keys, which supports indexing and slicing."""
        return create_view(self, KEYS)

    def values(self):
        """Return a live view of the values, which supports indexing and slicing."""
        return create_view(self, VALUES)

    def items(self):
        """Return a live, set-like view of the pairs, which supports indexing and slicing."""
        return create_view(self, ITEMS)

    def update(self, source=ABSENT, /, **keywords):
        """Store the items of a mapping or an iterable of pairs, then the keywords."""
        update_mapping(self, source, keywords)

    def clear(self):
        """Remove every entry, free the table and reset the next free key."""
        lock_and_clear(self)

    def reserve(self, n, /):
        """Reserve capacity for a total of n entries, rounded up to a power of two.

        Raises OverflowError if n exceeds 2**30.
        """
        lock_and_reserve(self, n)

    def copy(self):
        """Return a shallow copy, of the same class and with the same attributes, in O(1).

        The first write to either mapping clones the table, in O(n).
        """
        return copy_mapping(self)

    def to_dict(self):
        """Return the entries as a builtin dict."""
        return convert_to_dict(self)

    def to_arrow(self, names=None):
        """Return a pyarrow.Table with the columns key and value. A tuple gives one column for each field.

        names replaces the names of all the columns. Mixed types in a column raise TypeError.
        """
        return convert_to_arrow(self, names)

    def toDict(self):
        """An alias of to_dict(), which pandas' to_json calls."""
        return convert_to_dict(self)

    def save(self, path):
        """Write the entries, their order and the next free key to a file, atomically.

        Keys and values are ints of 64 bits, floats, bools, None, str, bytes, UUIDs or flat
        tuples of these. Raises TypeError, naming the key, for anything else.
        """
        save_mapping(self, path)

    @classmethod
    def load(cls, path, *, bint mmap=False):
        """Return the table that save() wrote. Raises ValueError if the file is invalid.

        With mmap=True, every process that loads the file shares its memory. With
        or without mmap, the first write creates a private copy.
        """
        mapping = cls()
        load_mapping(<OrderedZHash?>mapping, path, mmap)
        return mapping

    def stats(self):
        """Return a Stats tuple that describes the table's layout, in O(n)."""
        return compute_stats(self)

    def __eq__(self, other):
        if isinstance(other, OrderedZHash):
            return are_tables_equal(self, <TableObject>other)
        if is_frozendict(other):
            return len(self) == len(other) and is_equal_to_dict(self, dict(other))
        return is_equal_to_dict(self, other) if isinstance(other, dict) else NotImplemented

    def __or__(self, other):
        if not is_union_operand(other):
            return NotImplemented
        return update_mapping(copy_mapping(self), other, None)

    def __ror__(self, other):
        if not is_union_operand(other):
            return NotImplemented
        return update_mapping(update_mapping(create_empty_copy(self), other, None), self, None)

    def __ior__(self, other):
        return update_mapping(self, other, None)

    def __repr__(self):
        entries = format_entries(self)
        if entries == "...":
            return entries
        return f"{type(self).__name__}({{{entries}}})" if entries else f"{type(self).__name__}()"

    def _repr_pretty_(self, printer, cycle):
        from zhash._containers.display import print_in_ipython
        print_in_ipython(type(self).__name__, self._get_display_arguments(), printer, cycle)

    def __rich_repr__(self):
        # With None, rich calls the __repr__ that a Python subclass defines.
        return self._get_display_arguments() if is_compiled_method(type(self).__repr__) else None

    def _get_display_arguments(self):
        from zhash._containers.display import DisplayDict
        return [DisplayDict(create_view(self, ITEMS), len(self))] if len(self) else []

    def __sizeof__(self):
        return lock_and_get_sizeof(self)

    def __copy__(self):
        return copy_mapping(self)

    def __reduce_ex__(self, int protocol):
        return replace_items_with_snapshot(self, replace_class_proxies(self.__reduce__()), protocol)

    def __reduce__(self):
        cdef LockState lock_state
        lock_object(&lock_state, <PyObject *>self)
        try:
            next_key = get_next_free_key(self)
        finally:
            unlock_object(&lock_state)
        if type(self) is OrderedZHash and not next_key:
            return OrderedZHash, (), None, None, iter(self.items())
        state = self.__getstate__()
        if state is None or is_compiled_method(type(self).__setitem__):
            return _restore, (type(self), next_key), state, None, iter(self.items())
        # pickle calls __setitem__ before it sets the state, which an overriding __setitem__ may need.
        # So the entries are pickled inside the state, where they can still refer to the mapping.
        entries = OrderedZHash.__new__(OrderedZHash)
        update_from_table(entries, self)
        return _restore, (type(self), next_key), PickledCall(_refill, self, entries, state)


def _restore(cls, next_key, /):
    """Create the empty mapping that unpickling fills. Released pickles call this by name."""
    cdef OrderedZHash result = create_uninitialized_instance(cls)
    set_next_free_key(result, next_key)
    return result


def _refill(OrderedZHash mapping not None, OrderedZHash entries not None, state, /):
    """Store entries in mapping, and return state for pickle to apply. Released pickles call this by name."""
    update_from_table(mapping, entries)
    return state


cdef bint is_frozendict(object obj) noexcept:
    return frozendict is not None and PyObject_TypeCheck(obj, <PyTypeObject *>frozendict)


cdef bint is_union_operand(object obj) noexcept:
    return isinstance(obj, (OrderedZHash, dict)) or is_frozendict(obj)


cdef inline Py_ssize_t lookup_value(
    TableObject table_object, object key, PyObject **value, bint should_try_fast_path
) except -2:
    """Return key's index, or MISSING.

    If key is present, value[0] is set to a new reference to its value, or to NULL with MemoryError set.
    """
    cdef LockState lock_state
    cdef Key table_key
    cdef Py_ssize_t index
    lock_object(&lock_state, <PyObject *>table_object)
    try:
        if should_try_fast_path:
            index = find_object(table_object, key, &table_key)
        else:
            index = find_object_slow(table_object, key, &table_key)
        if index != MISSING:
            value[0] = new_value_reference(get_value(get_table(table_object), index))
        return index
    finally:
        unlock_object(&lock_state)


cdef PyObject *get_item(PyObject *mapping, PyObject *key) noexcept:
    """The mp_subscript slot: z[key]. A fast-path hit makes no call, so few registers need saving."""
    cdef Table *table = get_table(<TableObject>mapping)
    cdef Key table_key
    cdef Py_ssize_t index = NEEDS_SLOW_PATH
    if not FREE_THREADED:
        index = find_key_fast(table, key, &table_key, False)
    if likely(index >= 0):
        return new_value_reference(get_value(table, index))
    return (<SlowSubscriptFunction>get_item_slow)(mapping, key, index)


cdef PyObject *get_item_slow(PyObject *mapping, PyObject *key, Py_ssize_t index) except? NULL:
    """index is MISSING or NEEDS_SLOW_PATH. Without the GIL, find_key_fast() has not run."""
    cdef PyObject *value = NULL
    if index != MISSING and lookup_value(<TableObject>mapping, <object>key, &value, FREE_THREADED) != MISSING:
        return value
    return handle_missing_key(<object>mapping, <object>key)


cdef object get_or_insert_default(OrderedZHash mapping, object key, object default):
    cdef LockState lock_state
    cdef Key table_key
    cdef Py_ssize_t index
    lock_object(&lock_state, <PyObject *>mapping)
    try:
        index = find_object(mapping, key, &table_key)
        if index != MISSING:
            return box_zval(get_value(get_table(mapping), index))
        add_entry(mapping, &table_key, borrow_zval(default))
    finally:
        unlock_object(&lock_state)
    return default


cdef int remove_mapping_entry(TableObject mapping, size_t index) except -1:
    return remove_entry(<BaseMapping>mapping, index)


cdef inline Py_ssize_t find_existing_key(TableObject table_object, object key) except -1:
    cdef Key table_key
    cdef Py_ssize_t index = find_object(table_object, key, &table_key)
    return index if index != MISSING else raise_key_error(key)


cdef OrderedZHash update_mapping(OrderedZHash mapping, object source, dict keywords, bint is_private=False):
    # As in dict, a subclass that overrides __iter__ is read through its methods.
    if isinstance(source, OrderedZHash) and has_iter_of(source, OrderedZHash):
        update_from_table(mapping, <BaseMapping>source)
    elif source is not ABSENT:
        update_from_source(mapping, source, is_private)
    if keywords:
        update_from_source(mapping, keywords, is_private)
    return mapping


cdef object construct_mapping(PyObject *cls, PyObject **arguments, size_t nargsf, PyObject *keyword_names):
    """The tp_vectorcall slot: OrderedZHash(...). Subclasses do not inherit it.

    It avoids the argument tuple and dict that __init__ needs, and is 1.3 times as fast.
    """
    cdef Py_ssize_t count = get_argument_count(nargsf), i
    cdef OrderedZHash mapping = OrderedZHash.__new__(OrderedZHash)
    if count > 1:
        raise TypeError(f"OrderedZHash expected at most 1 argument, got {count}")
    if count:
        update_mapping(mapping, <object>arguments[0], None, True)
    if keyword_names:
        for i in range(len(<tuple>keyword_names)):
            mapping[(<tuple>keyword_names)[i]] = <object>arguments[count + i]
    return mapping


cdef OrderedZHash create_empty_copy(OrderedZHash mapping):
    """Return an empty instance of mapping's class, with the state that __getstate__ returns."""
    if type(mapping) is OrderedZHash:
        return OrderedZHash.__new__(OrderedZHash)
    empty_copy = _restore(type(mapping), 0)
    apply_state(empty_copy, mapping.__getstate__())
    return empty_copy


cdef OrderedZHash copy_mapping(OrderedZHash mapping):
    return lock_and_share_entries(create_empty_copy(mapping), mapping)


inherit_dealloc(OrderedZHash)
set_type_name(OrderedZHash, "zhash.OrderedZHash")
set_subscript_slot(OrderedZHash, <void *>get_item)
set_call_slot(OrderedZHash, <void *>construct_mapping)
clear_sequence_slots(OrderedZHash)
_restore.__module__ = _refill.__module__ = "zhash"
MutableMapping.register(OrderedZHash)
register_stdlib_class(dict, OrderedZHash)
