"""The mapping interface that Array and Properties share, and Properties, which adds no method to it."""

import copy
from collections.abc import MutableMapping


cdef object ABSENT = object()


@cython.collection_type("mapping")
@cython.no_gc_clear
cdef class BaseArray(Handle):
    """The mapping interface that Array and Properties share."""

    def __cinit__(self):
        self.node = EMPTY_NODE

    def __getitem__(self, key):
        value = look_up_element(self, key, ABSENT)
        if value is ABSENT:
            raise_key_error(key)
        return value

    def __setitem__(self, key, value):
        cdef LockState lock_state
        cdef Key php_key
        stored = convert_to_element(value)
        _key_owner = make_php_key(key, self.has_literal_keys, &php_key)
        acquire_global_lock(&lock_state)
        try:
            # Storing a live child back in its own element must not detach it.
            if not is_converted_array(value, stored) or not is_child_at_key(self, &php_key, <Handle>value):
                assign_element(self, &php_key, stored)
        finally:
            unlock_object(&lock_state)

    def __delitem__(self, key):
        cdef LockState lock_state
        cdef Key php_key
        cdef Py_ssize_t index
        _key_owner = make_php_key(key, self.has_literal_keys, &php_key)
        acquire_global_lock(&lock_state)
        try:
            index = search_table(get_table(self.node), &php_key)
            if index == MISSING:
                raise_key_error(key)
            make_handle_writable(self)
            remove_element(self, index)
        finally:
            unlock_object(&lock_state)

    def __contains__(self, key):
        cdef LockState lock_state
        cdef Key php_key
        _key_owner = make_php_key(key, self.has_literal_keys, &php_key)
        acquire_global_lock(&lock_state)
        try:
            return search_table(get_table(self.node), &php_key) != MISSING
        finally:
            unlock_object(&lock_state)

    def __len__(self):
        cdef LockState lock_state
        acquire_global_lock(&lock_state)
        try:
            return get_table(self.node).count
        finally:
            unlock_object(&lock_state)

    def __iter__(self):
        return create_iterator(self, KEYS, False)

    def __reversed__(self):
        return create_iterator(self, KEYS, True)

    def keys(self):
        """Return a view of the keys. Each iteration reads a snapshot."""
        return KeysView(self)

    def values(self):
        """Return a view of the values. Each iteration reads a snapshot, but yields live children."""
        return ValuesView(self)

    def items(self):
        """Return a view of the pairs. Each iteration reads a snapshot, but yields live children."""
        return ItemsView(self)

    def get(self, key, default=None):
        """Return the key's value, or default if the key is missing."""
        return look_up_element(self, key, default)

    def setdefault(self, key, default=None):
        """Return the key's value, first storing default if the key is missing. An array is the live child."""
        cdef LockState lock_state
        cdef Key php_key
        stored = None
        _key_owner = make_php_key(key, self.has_literal_keys, &php_key)
        acquire_global_lock(&lock_state)
        try:
            if search_table(get_table(self.node), &php_key) == MISSING:
                stored = convert_to_element(default)
            return get_element(self, find_or_add_element(self, &php_key, stored))
        finally:
            unlock_object(&lock_state)

    def ref(self, key):
        """Return PHP's `&$array[key]`, first storing None if the key is missing."""
        cdef LockState lock_state
        cdef Key php_key
        cdef Binding binding
        _key_owner = make_php_key(key, self.has_literal_keys, &php_key)
        acquire_global_lock(&lock_state)
        try:
            make_handle_writable(self)
            binding = new_binding(make_element_reference(self, find_or_add_element(self, &php_key, None)), 0)
        finally:
            unlock_object(&lock_state)
        return get_or_create_ref(binding)

    def pop(self, key, default=ABSENT):
        """Remove the key and return its value. If it is missing, return default or raise KeyError."""
        cdef LockState lock_state
        cdef Key php_key
        cdef Py_ssize_t index
        _key_owner = make_php_key(key, self.has_literal_keys, &php_key)
        acquire_global_lock(&lock_state)
        try:
            index = search_table(get_table(self.node), &php_key)
            if index != MISSING:
                value = prepare_removal(self, index)
                remove_element(self, index)
                return value
        finally:
            unlock_object(&lock_state)
        if default is ABSENT:
            raise_key_error(key)
        return default

    def popitem(self):
        """Remove and return the last (key, value) pair. Raises KeyError if the array is empty."""
        cdef LockState lock_state
        item = PyTuple_New(2)  # Allocate first: it can fail or start a garbage collection.
        acquire_global_lock(&lock_state)
        try:
            if not get_table(self.node).count:
                raise KeyError("popitem(): array is empty")
            index = get_last_index(get_table(self.node))
            key = box_entry_key(get_table(self.node), index)
            value = prepare_removal(self, index)
            remove_element(self, index)
        finally:
            unlock_object(&lock_state)
        get_tuple_items(item)[0], get_tuple_items(item)[1] = new_reference(key), new_reference(value)
        return item

    def update(self, source=(), /, **keywords):
        """Store the items of a mapping or of pairs, then the keywords. An invalid item stores nothing."""
        if source is self:
            source = ()
        node = build_node_from_items(source, self.has_literal_keys)
        keyword_node = build_node_from_items(keywords, self.has_literal_keys)
        keys, values = lock_and_list_items(node)
        keyword_keys, keyword_values = lock_and_list_items(keyword_node)
        for key, value in zip(keys + keyword_keys, values + keyword_values):
            BaseArray.__setitem__(self, key, value)

    def clear(self):
        """Remove every entry, and reset the next free key and the internal pointer."""
        lock_and_replace_elements(self, new_node())

    def to_python(self):
        """Return nested lists and dicts: a list wherever the keys are 0, 1, 2... Objects are unchanged.

        Elements that share a reference share one list or dict. Raises ValueError for a cycle.
        """
        return convert_arrays_to_builtins(self)

    def toDict(self):
        """Return a dict of builtin values. pandas' to_json calls this, and would write {} without it."""
        return convert_to_builtin_dict(self)

    def __eq__(self, other):
        return compare_with_container(self, other)

    def __repr__(self):
        return format_repr(self)

    def __sizeof__(self):
        cdef LockState lock_state
        acquire_global_lock(&lock_state)
        try:
            object_size = Py_TYPE(self).tp_basicsize + Py_TYPE(self.node).tp_basicsize
            return object_size + get_allocated_bytes(self.node)
        finally:
            unlock_object(&lock_state)

    def __reduce__(self):
        cdef LockState lock_state
        cdef Binding root = None
        acquire_global_lock(&lock_state)
        try:
            if self.reference is not None and self.reference.is_root:
                root = new_binding(self.reference, 0)
        finally:
            unlock_object(&lock_state)
        if root is not None:  # Pickle through the Ref, so that an `R:1` inside still refers to this array.
            return getattr, (get_or_create_ref(root), "value")
        state = self.__getstate__() if is_subclass_instance(self) else None
        return _restore_slots, (type(self), lock_and_snapshot_array(self)), state

    def __copy__(self):
        if is_subclass_instance(self):
            return copy.copy(ReduceResult(self.__reduce_ex__(4)))
        return _restore_slots(type(self), lock_and_snapshot_array(self))


cdef Node EMPTY_NODE = new_node()  # Never mutated: make_handle_writable() replaces it with a copy.


cdef inline bint is_subclass_instance(BaseArray array) noexcept:
    return type(array) is not Array and type(array) is not Properties


cdef inline bint is_converted_array(object value, object stored) noexcept:
    return stored is not value and isinstance(value, Handle)


cdef object look_up_element(BaseArray array, object key, object default):
    cdef LockState lock_state
    cdef Key php_key
    cdef Py_ssize_t index
    _key_owner = make_php_key(key, array.has_literal_keys, &php_key)
    acquire_global_lock(&lock_state)
    try:
        index = search_table_inline(get_table(array.node), &php_key)
        return default if index == MISSING else get_element(array, index)
    finally:
        unlock_object(&lock_state)


cdef Py_ssize_t find_or_add_element(BaseArray array, Key *key, object stored) except -1:
    cdef Py_ssize_t index = search_table(get_table(array.node), key)
    if index != MISSING:
        return index
    make_handle_writable(array)
    search_table(get_table(array.node), key)  # add_entry_slow() requires a search in the writable table.
    add_entry_slow(array.node, key, borrow_zval(stored))
    return get_last_index(get_table(array.node))


cdef object prepare_removal(BaseArray array, size_t index):
    """Make array writable, and return the value at index: the live child, or a copy of it if aliased."""
    make_handle_writable(array)
    value = get_element(array, index)
    if isinstance(value, Handle) and (<Handle>value).is_aliased:
        retain_until_unlock(value)
        value = new_handle(snapshot_array(<Handle>value))
        make_handle_writable(array)  # In a cycle, the copy shares this array's Node.
    return value


cdef int lock_and_replace_elements(BaseArray array, Node node) except -1:
    cdef LockState lock_state
    acquire_global_lock(&lock_state)
    try:
        return replace_elements(array, node)
    finally:
        unlock_object(&lock_state)


@cython.final
@cython.no_gc_clear
cdef class Properties(BaseArray):
    """An object's properties. Its keys are never coerced: 1 and "1" are two keys."""

    def __cinit__(self):
        self.has_literal_keys = True

    def __init__(self, source=(), /):
        lock_and_replace_elements(self, build_node_from_items(source, True))


set_type_name(Properties, "zhash.php.Properties")
clear_sequence_slots(BaseArray)
clear_sequence_slots(Properties)
MutableMapping.register(BaseArray)
