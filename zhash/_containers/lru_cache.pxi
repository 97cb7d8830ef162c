"""LRUCache: cachetools.LRUCache's interface, on a table ordered from least to most recently used."""

import copyreg
import sys
from collections.abc import ItemsView, KeysView, Mapping, MutableMapping, ValuesView
from types import GenericAlias

from zhash._containers.cache_views import CacheItems, CacheValues
from zhash._containers.pickle_state import PickledCall, apply_state
from zhash._containers.mapping import assign_class


cdef object ABSENT = object()
# cachetools builds its other methods on these, so a subclass that overrides one expects those calls.
cdef tuple PRIMITIVE_METHOD_NAMES = ("__getitem__", "__setitem__", "__delitem__", "__contains__", "popitem")


@cython.collection_type("mapping")
@cython.trashcan(True)
cdef class LRUCache(TableObject):
    """A mapping of at most maxsize entries, which evicts the least recently used entry when full.

    on_evict(key, value) is called for each evicted entry, after the new entry is stored.
    getsizeof must be None: every entry has size 1.

    >>> cache = LRUCache(2, on_evict=print)
    >>> cache.update(a=1, b=2)
    >>> cache["a"]
    1
    >>> cache["c"] = 3
    b 2
    """

    cdef readonly object maxsize
    cdef readonly object on_evict
    cdef Py_ssize_t max_count  # maxsize, truncated to an integer.
    cdef uint32_t sweep_countdown  # For unbox_earlier_entries().
    cdef Cursor *cursors  # The linked list of attached cursors. See lru_iterator.pxi.

    def __init__(self, maxsize, getsizeof=None, *, on_evict=None):
        if not maxsize >= 0:
            raise ValueError(f"maxsize must be non-negative, not {maxsize!r}")
        if on_evict is not None and not callable(on_evict):
            raise TypeError(f"on_evict must be callable or None, not {type(on_evict).__name__}")
        has_size_function = getsizeof is not None and getsizeof is not LRUCache.getsizeof
        if has_size_function or has_override(self, LRUCache, ("getsizeof",)):
            raise TypeError("getsizeof is not supported: every entry of an LRUCache has size 1")
        reset_cache(self, maxsize, on_evict)

    @property
    def __class__(self):
        # cachetools.cached reports maxsize only for an instance of its own ABC. That isinstance() call reads
        # __class__ first, so registering here works whichever package was imported first.
        cache_class = getattr(sys.modules.get("cachetools"), "LRUCache", None)
        if cache_class is not None:
            cache_class.register(LRUCache)
        return type(self)

    @__class__.setter
    def __class__(self, cls):
        assign_class(self, cls)

    @classmethod
    def __class_getitem__(cls, parameters):
        return GenericAlias(cls, parameters)

    @property
    def __pydantic_serializer__(self):
        from zhash._containers.pydantic import get_untyped_serializer
        return get_untyped_serializer()

    @property
    def currsize(self):
        """The number of entries."""
        return len(self)

    @staticmethod
    def getsizeof(value):
        """Return 1, the size of every entry."""
        return 1

    # ---- Single-key operations

    def __getitem__(self, key):
        return steal_reference(get_item(<PyObject *>self, <PyObject *>key))

    def __missing__(self, key):
        """Raise KeyError. cache[key] calls this for a missing key, so a subclass may override it."""
        raise_key_error(key)

    def __setitem__(self, key, value):
        store_cache_item(self, key, value, True)

    def __delitem__(self, key):
        pop_cache_value(self, key, ABSENT)

    def __contains__(self, key):
        return lock_and_test_membership(self, key)

    def get(self, key, default=None):
        """Return the key's value and mark it as used, or return default if the key is missing."""
        cdef PyObject *value = NULL
        if has_primitive_override(self):
            return self[key] if key in self else default
        return steal_reference(value) if lookup_and_mark_entry_used(self, key, &value) else default

    def setdefault(self, key, default=None):
        """Return the key's value, first storing default if the key is missing."""
        if not has_primitive_override(self):
            return store_cache_item(self, key, default, False)
        if key in self:
            return self[key]
        self[key] = default
        return default

    def pop(self, key, default=ABSENT):
        """Remove the key and return its value. If it is missing, return default or raise KeyError."""
        if has_primitive_override(self) and key in self:
            value = self[key]
            del self[key]
            return value
        return pop_cache_value(self, key, default)

    def prefetch(self, iterable, *, key=None):
        """As OrderedZHash.prefetch(). It marks no entry as used."""
        return create_prefetcher(self, iterable, key)

    def popitem(self):
        """Remove and return the least recently used (key, value) pair. Raises KeyError if empty."""
        cdef LockState lock_state
        cdef bint has_overrides = has_primitive_override(self)
        item = PyTuple_New(2)
        lock_object(&lock_state, <PyObject *>self)
        try:
            if not self.table.count:
                raise KeyError(f"{type(self).__name__} is empty") from None
            fill_item_tuple(item, &self.table, get_first_index(&self.table))
            if not has_overrides:
                remove_cache_entry(self, get_first_index(&self.table))
        finally:
            unlock_object(&lock_state)
        if has_overrides:
            del self[item[0]]
        return item

    # ---- Operations on all entries

    def __len__(self):
        return lock_and_get_count(self)

    def __iter__(self):
        return create_cache_iterator(self, &self.cursors, KEYS)

    def keys(self):
        """Return a live view of the keys."""
        return KeysView(self)

    def values(self):
        """Return a live view of the values. Reading it marks no entry as used."""
        return ValuesView(self) if has_read_override(self) else CacheValues(self)

    def items(self):
        """Return a live view of the pairs. Reading it marks no entry as used."""
        return ItemsView(self) if has_read_override(self) else CacheItems(self)

    def _iterate_values(self):
        return create_cache_iterator(self, &self.cursors, VALUES)

    def _iterate_items(self):
        return create_cache_iterator(self, &self.cursors, ITEMS)

    def _snapshot_values(self):
        return create_view(lock_and_take_snapshot(self), VALUES)

    def _snapshot_items(self):
        return create_view(lock_and_take_snapshot(self), ITEMS)

    def update(self, source=(), /, **keywords):
        """Store the items of a mapping or an iterable of pairs, then the keywords, one by one."""
        MutableMapping.update(self, source, **keywords)

    def clear(self):
        """Remove every entry."""
        cdef LockState lock_state
        lock_object(&lock_state, <PyObject *>self)
        try:
            detach_all_cursors(self, &self.cursors)
            clear_table(self)
        finally:
            unlock_object(&lock_state)

    def __eq__(self, other):
        if isinstance(other, LRUCache):
            return are_tables_equal(self, <TableObject>other)
        return is_equal_to_dict(self, dict(other.items())) if isinstance(other, Mapping) else NotImplemented

    def __repr__(self):
        entries = format_entries(self)
        return f"{type(self).__name__}({{{entries}}}, maxsize={self.maxsize!r}, currsize={len(self)})"

    def __sizeof__(self):
        return lock_and_get_sizeof(self)

    def __copy__(self):
        cdef LRUCache copy = type(self).__new__(type(self))
        cdef LockState lock_state
        reset_cache(copy, self.maxsize, self.on_evict)
        lock_objects(&lock_state, <PyObject *>copy, <PyObject *>self)
        try:
            share_table(copy, self)
        finally:
            unlock_objects(&lock_state)
        apply_state(copy, self.__getstate__())
        return copy

    def __reduce__(self):
        # The arguments and items are pickled inside the state, where they can refer to the cache, as a bound
        # on_evict does.
        state = self.__getstate__()
        if state is None and hasattr(self, "__setstate__"):
            state = {}
        snapshot = lock_and_take_snapshot(self)
        items = list(preserve_null_keys(snapshot, build_element_list(snapshot, ITEMS)))
        refill_call = PickledCall(LRUCache._refill, self, self.maxsize, self.on_evict, items, state)
        return copyreg.__newobj__, (type(self),), refill_call

    def _refill(self, maxsize, on_evict, items, state, /):
        """Fill a new cache, and return state for pickle to apply. Released pickles call this by name."""
        reset_cache(self, maxsize, on_evict)
        for key, value in items:
            store_cache_item(self, key, value, True)
        return state


cdef bint has_read_override(LRUCache cache) noexcept:
    """Whether the views must call __getitem__, as in cachetools, although that marks entries as used."""
    return has_override(cache, LRUCache, ("__getitem__", "__iter__"))


cdef inline bint has_primitive_override(LRUCache cache) noexcept:
    return type(cache) is not LRUCache and has_override(cache, LRUCache, PRIMITIVE_METHOD_NAMES)


cdef int reset_cache(LRUCache cache, object maxsize, object on_evict) except -1:
    cdef Py_ssize_t max_count = int(min(maxsize, PY_SSIZE_T_MAX))
    cdef LockState lock_state
    lock_object(&lock_state, <PyObject *>cache)
    try:
        detach_all_cursors(cache, &cache.cursors)
        _old_maxsize = cache.maxsize
        _old_on_evict = cache.on_evict
        cache.maxsize, cache.on_evict, cache.max_count = maxsize, on_evict, max_count
        clear_table(cache)
    finally:
        unlock_object(&lock_state)
    return 0


cdef inline int remove_cache_entry(LRUCache cache, size_t index) except -1:
    if unlikely(cache.cursors != NULL):
        return remove_entry_with_cursors(cache, &cache.cursors, index)
    return delete_entry(cache, index)


cdef inline Py_ssize_t mark_entry_used(LRUCache cache, size_t index) except -1:
    """Move the entry to the end, and return its new index. No cursor reads that index, so it is writable."""
    if unlikely(cache.cursors != NULL):
        return move_entry_with_cursors(cache, &cache.cursors, index)
    return relocate_entry(cache, index, True)


cdef inline bint lookup_and_mark_entry_used(LRUCache cache, object key, PyObject **value) except -1:
    """Return whether key is present, and if so mark it as used.

    value[0] is then set to a new reference to its value, or to NULL with MemoryError set.
    """
    cdef LockState lock_state
    cdef Key table_key
    cdef Py_ssize_t index
    lock_object(&lock_state, <PyObject *>cache)
    try:
        index = find_object(cache, key, &table_key)
        if index == MISSING:
            return False
        index = mark_entry_used(cache, index)
        value[0] = new_value_reference(get_value(&cache.table, index))
        return True
    finally:
        unlock_object(&lock_state)


cdef PyObject *get_item(PyObject *cache, PyObject *key) except? NULL:
    """The mp_subscript slot: cache[key]."""
    cdef PyObject *value = NULL
    if likely(lookup_and_mark_entry_used(<LRUCache>cache, <object>key, &value)):
        return value
    if has_override(<object>cache, LRUCache, ("__missing__",)):
        return handle_missing_key(<object>cache, <object>key)
    set_key_error(<object>key)  # Equivalent to the inherited __missing__, without the call.
    return NULL


cdef int remove_popped_entry(TableObject cache, size_t index) except -1:
    return remove_cache_entry(<LRUCache>cache, index)


cdef object pop_cache_value(LRUCache cache, object key, object default):
    """Remove key and return its value. If key is missing, return default or, if that is ABSENT, raise."""
    value = lock_and_pop_value(cache, key, default, remove_popped_entry, True)
    if value is ABSENT:
        raise_key_error(key)
    return value


cdef inline void unbox_older_entries(LRUCache cache) noexcept:
    if may_have_unboxable_entries(&cache.table):
        unbox_earlier_entries(get_writable_table(cache), get_last_index(&cache.table), &cache.sweep_countdown)


cdef object store_cache_item(
    LRUCache cache, object key, object value, bint should_overwrite, bint can_call_popitem=True
):
    """Store key as the most recently used, evicting an entry if the cache is full. Return key's value."""
    cdef LockState lock_state
    cdef Key table_key
    cdef Py_ssize_t index
    on_evict = None
    lock_object(&lock_state, <PyObject *>cache)
    try:
        index = find_object(cache, key, &table_key)
        if index != MISSING:
            index = mark_entry_used(cache, index)
            if not should_overwrite:
                return box_zval(get_value(&cache.table, index))
            overwrite_value(cache, index, borrow_zval(value))
            unbox_older_entries(cache)
            return value
        if cache.table.count < cache.max_count:
            insert_entry(cache, &table_key, borrow_zval(value))
            unbox_older_entries(cache)
            return value
        if not cache.max_count:
            raise ValueError("value too large")  # cachetools' message for a maxsize below 1.
        if not (can_call_popitem and has_primitive_override(cache)):
            if cache.on_evict is not None:
                index, on_evict = get_first_index(&cache.table), cache.on_evict
                evicted_key = box_entry_key(&cache.table, index)
                evicted_value = box_zval(get_value(&cache.table, index))
            # Detach first, so that the removal below cannot fail to allocate.
            if unlikely(cache.cursors != NULL):
                detach_affected_cursors(cache, &cache.cursors, get_first_index(&cache.table))
            # Insert before evicting, so that no entry is lost if the insertion fails.
            insert_entry_inline(cache, &table_key, borrow_zval(value))
            index = get_first_index(&cache.table)
            prefetch_evictions(&cache.table, index, 1)
            remove_cache_entry(cache, index)
            unbox_older_entries(cache)
            if on_evict is None:
                return value
    finally:
        unlock_object(&lock_state)
    if on_evict is None:
        return store_item_after_popitem(cache, key, value)
    on_evict(evicted_key, evicted_value)
    return value


cdef object store_item_after_popitem(LRUCache cache, object key, object value):
    item = cache.popitem()
    try:
        # If the cache is still full, this evicts the least recently used entry.
        return store_cache_item(cache, key, value, True, False)
    finally:
        if cache.on_evict is not None:
            cache.on_evict(*item)


set_type_name(LRUCache, "zhash.LRUCache")
set_subscript_slot(LRUCache, <void *>get_item)
clear_sequence_slots(LRUCache)
MutableMapping.register(LRUCache)
