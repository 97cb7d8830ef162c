"""Adds, removes and renumbers the keys of a Node, and updates its ZendState and internal pointer."""


cdef Py_ssize_t last_array_id = 0


@cython.final
@cython.trashcan(True)
cdef class Node(TableObject):
    def __cinit__(self):
        merge_refcount(<PyObject *>self)
        self.zend_state = ZendState(INT64_MIN, ZEND_MIN_SIZE, 0, 0, ZEND_UNINITIALIZED, False, False)

    def __dealloc__(self):
        Py_XDECREF(self.pointer)


cdef Node new_node():
    """Runs no Python code."""
    return <Node>new_object_without_gc(Node) if PY_VERSION_HEX < 0x030C0000 else Node.__new__(Node)


cdef Node copy_node(Node node):
    """Return a Node that shares the table of node, in O(1). Runs no Python code."""
    cdef Node copy = new_node()
    share_table(copy, node)
    Py_XINCREF(node.pointer)
    copy.zend_state, copy.pointer, copy.insertion_log = node.zend_state, node.pointer, node.insertion_log
    return copy


cdef uint64_t allocate_array_id() noexcept:
    return atomic_add(&last_array_id, 1) + 1


cdef bint is_list(Node node) noexcept:
    cdef Table *table = get_table(node)
    cdef size_t offset = 0, index
    cdef int64_t position = 0
    cdef Key key
    while not is_dense_from_zero(table) and advance_to_entry(table, &offset, &index):
        get_entry_key(table, index, &key)
        if key.kind != INT_KEY or key.first != position:
            return False
        position += 1
    return True


# ---- The internal pointer

cdef Py_ssize_t find_pointer_index(Node node) noexcept:
    cdef Key key
    if not node.pointer:
        return <Py_ssize_t>get_first_index(get_table(node)) if get_table(node).count else MISSING
    if node.pointer == Py_False:
        return MISSING
    try_make_builtin_key(node.pointer, &key)
    return search_table(get_table(node), &key)


cdef void reset_pointer(Node node) noexcept:
    replace_field(&node.pointer, NULL)


cdef int move_pointer(Node node, size_t offset, Py_ssize_t step) except -1:
    """Move the pointer to the first entry at or beyond offset, in the direction of step (1 or -1)."""
    cdef Table *table = get_table(node)
    cdef Py_ssize_t index = find_next_index(table, &offset, step)
    cdef PyObject *key = new_reference(False) if index == MISSING else new_entry_key_reference(table, index)
    if not key:
        propagate_error()
    replace_field(&node.pointer, key)
    node.zend_state.pointer_bucket = node.zend_state.used
    return 0


# ---- The emulated Zend layout

cdef int64_t compute_key_fingerprint(const Key *key) noexcept:
    return key.first if key.kind == INT_KEY else compute_python_hash(key[0])


cdef int insert_side_entry(TableObject side_table, Key *key, Zval value) except -1:
    """Insert key, which must be new, into a result of new_side_table()."""
    search_table(get_table(side_table), key)  # insert_entry() requires a search that missed.
    return insert_entry(side_table, key, value)


cdef int log_insertion(TableObject insertion_log, const Key *key) except -1:
    cdef Key position
    make_int_key(get_table(insertion_log).count, &position)
    return insert_side_entry(insertion_log, &position, make_int_zval(compute_key_fingerprint(key)))


cdef int create_insertion_log(Node node) except -1:
    cdef TableObject insertion_log = new_side_table()
    cdef size_t offset = 0, index
    cdef Key key
    while advance_to_entry(get_table(node), &offset, &index):
        get_entry_key(get_table(node), index, &key)
        log_insertion(insertion_log, &key)
    node.insertion_log = insertion_log
    return 0


cdef void clear_insertion_log(Node node) noexcept:
    if node.insertion_log is not None:
        retain_until_unlock(node.insertion_log)
        node.insertion_log = None


cdef void compact_zend_buckets(Node node) noexcept:
    node.zend_state.used = get_table(node).count
    clear_insertion_log(node)


cdef void record_separation(Node node) noexcept:
    """Emulate zend_array_dup(), after node has stopped sharing its table."""
    if node.pointer == Py_False:
        reset_pointer(node)
    if not get_table(node).count:
        node.zend_state.layout, node.zend_state.size = ZEND_UNINITIALIZED, ZEND_MIN_SIZE
    if node.zend_state.layout != ZEND_PACKED:
        compact_zend_buckets(node)


cdef bint grow_zend_table(ZendState *state, const Key *key, size_t count) noexcept:
    """Change the layout or size as PHP does before it inserts key. Return whether that removes the holes."""
    cdef uint64_t bucket = key.first if key.kind == INT_KEY else INT64_MAX
    cdef bint rehashes = False
    if state.layout == ZEND_UNINITIALIZED:
        state.layout = ZEND_PACKED if bucket < state.size else ZEND_HASHED
    elif state.layout == ZEND_PACKED and not state.used <= bucket < state.size:
        if state.size <= bucket < 2 * <uint64_t>state.size and count > state.size // 2:
            state.size *= 2
        else:
            if key.kind == INT_KEY and bucket >= state.used == state.size:
                state.size *= 2
            state.layout, state.used, rehashes = ZEND_HASHED, count, True
    if state.layout == ZEND_HASHED and state.used >= state.size:
        if state.used <= count + count // 32:
            state.size *= 2
        state.used, rehashes = count, True
    return rehashes


cdef int add_entry_slow(Node node, Key *key, Zval value) except -1:
    """The general case of add_entry(), with the same requirements."""
    cdef ZendState state = node.zend_state
    cdef size_t count = get_table(node).count
    cdef bint rehashes = grow_zend_table(&state, key, count)
    cdef uint32_t bucket = key.first if state.layout == ZEND_PACKED else state.used
    cdef bint extends_log = node.insertion_log is not None and not rehashes
    # A pointer past the end keeps its bucket after a rehash. The first entry to reach it becomes current.
    cdef PyObject *pointer = NULL
    if node.pointer == Py_False and state.pointer_bucket <= bucket:
        pointer = new_key_reference(key)
        if not pointer:
            propagate_error()
        queue_decref(pointer)
    if extends_log:
        reserve_entries(node.insertion_log, get_table(node.insertion_log).count + 1)
    insert_entry(node, key, value)
    # Nothing can fail from here on.
    if extends_log:
        log_insertion(node.insertion_log, key)
    elif rehashes:
        clear_insertion_log(node)
    if pointer:
        Py_XINCREF(pointer)
        replace_field(&node.pointer, pointer)
    state.used = bucket + 1
    record_new_key(&state, key)
    node.zend_state = state
    return 0


cdef int trim_zend_buckets(Node node) except -1:
    """After the last entry is removed, lower zend_state.used past it and the holes before it."""
    cdef Table *table = get_table(node)
    cdef Table *log
    cdef int64_t fingerprint
    cdef Key last_key
    if not table.count:
        compact_zend_buckets(node)
    elif node.zend_state.layout == ZEND_PACKED:
        get_entry_key(table, get_last_index(table), &last_key)
        node.zend_state.used = last_key.first + 1
    elif node.insertion_log is None:
        node.zend_state.used -= 1
    else:
        get_entry_key(table, get_last_index(table), &last_key)
        log = get_table(node.insertion_log)
        fingerprint = compute_key_fingerprint(&last_key)
        while log.count and get_value(log, get_last_index(log)).word.integer != fingerprint:
            delete_entry(node.insertion_log, get_last_index(log))
            node.zend_state.used -= 1
    node.zend_state.pointer_bucket = min(node.zend_state.pointer_bucket, node.zend_state.used)
    return 0


# ---- Adding and removing. These require a table that is not shared.

cdef int append_value(Node node, Zval value, Key *key) except -1:
    make_int_key(0 if node.zend_state.next_free == INT64_MIN else node.zend_state.next_free, key)
    if search_table(get_table(node), key) != MISSING:
        raise OverflowError("Cannot add element to the array as the next element is already occupied")
    return add_entry(node, key, value)


cdef int remove_entry(Node node, size_t index) except -1:
    """Cannot fail for the first or last entry if the pointer has been reset."""
    cdef Table *table = get_table(node)
    cdef bint is_last = index == get_last_index(table)
    if node.zend_state.layout == ZEND_HASHED and node.insertion_log is None:
        if not is_last and index != get_first_index(table):
            create_insertion_log(node)
    if node.pointer and find_pointer_index(node) == <Py_ssize_t>index:
        move_pointer(node, get_offset(table, index) + 1, 1)
    delete_entry(node, index)
    return trim_zend_buckets(node) if is_last else 0


cdef int pop_entry(Node node) except -1:
    """array_pop: remove the last entry. If its key is next_free - 1, the next append reuses that key."""
    cdef Key key
    get_entry_key(get_table(node), get_last_index(get_table(node)), &key)
    if key.kind == INT_KEY and key.first < node.zend_state.next_free == key.first + 1:
        node.zend_state.next_free -= 1
    reset_pointer(node)
    return remove_entry(node, get_last_index(get_table(node)))


# ---- array_shift and array_unshift, which renumber the int keys from 0

cdef bint can_shift_in_place(Node node) noexcept:
    return not node.zend_state.may_have_int_keys or is_dense_from_zero(get_table(node))


cdef int shift_node_in_place(Node node) except -1:
    reset_pointer(node)
    remove_entry(node, get_first_index(get_table(node)))
    node.zend_state.next_free = 0
    if node.zend_state.may_have_int_keys:
        renumber_keys_from_zero(node)
        compact_zend_buckets(node)
        node.zend_state.next_free = get_table(node).count
    return 0


cdef int unshift_node_in_place(Node node, list values) except -1:
    """Requires a non-empty table whose keys are 0, 1, 2..."""
    cdef Py_ssize_t i
    reserve_entries(node, get_table(node).count + len(values))
    for i in reversed(range(len(values))):
        prepend_value(node, make_object_zval(PyList_GET_ITEM(values, i)))
    reset_pointer(node)
    compact_zend_buckets(node)
    node.zend_state.next_free, node.zend_state.size = get_table(node).count, ZEND_MIN_SIZE
    init_zend_layout(node, get_table(node).count, ZEND_PACKED)
    return 0


cdef bint append_renumbered_entries(Node target, Node source, size_t offset) except -1:
    """Append the entries of source to target, starting at offset. Return whether any key changed."""
    cdef Table *table = get_table(source)
    cdef bint has_changed_keys = False
    cdef size_t index
    cdef Key key, new_key
    target.zend_state.may_have_mangled_keys = source.zend_state.may_have_mangled_keys
    while advance_to_entry(table, &offset, &index):
        get_entry_key(table, index, &key)
        if key.kind == INT_KEY:
            append_value(target, get_value(table, index), &new_key)
            has_changed_keys |= new_key.first != key.first
        else:
            set_entry(target, &key, get_value(table, index))
    return has_changed_keys


cdef Node build_shifted_node(Node node):
    """Return the replacement for node after array_shift, for which PHP reuses its table."""
    cdef Node result = new_node()
    cdef bint has_changed_keys = append_renumbered_entries(result, node, 1)
    # A table of capacity 0 is never shared, so record_separation() would not run for its copies.
    reserve_entries(result, 1)
    result.zend_state.next_free = max(result.zend_state.next_free, 0)
    result.zend_state.layout, result.zend_state.size = node.zend_state.layout, node.zend_state.size
    if node.zend_state.layout == ZEND_HASHED and not has_changed_keys and get_table(result).count:
        result.zend_state.used, result.insertion_log = node.zend_state.used, node.insertion_log
    return result


cdef Node build_unshifted_node(Node node, list values):
    """Return the replacement for node after array_unshift, for which PHP builds a new table."""
    cdef Node result = new_node()
    cdef Py_ssize_t i
    cdef Key key
    init_zend_layout(result, get_table(node).count + len(values), ZEND_UNINITIALIZED)
    for i in range(len(values)):
        append_value(result, make_object_zval(PyList_GET_ITEM(values, i)), &key)
    append_renumbered_entries(result, node, 0)
    return result


# ---- Pickle state

cdef tuple get_node_state(Node node):
    """Return the arguments for restore_node_state()."""
    pointer = <object>node.pointer if node.pointer else None
    cdef ZendState state = node.zend_state
    return state.next_free, pointer, (state.layout, state.size, state.used)


cdef int restore_node_state(Node node, int64_t next_free, object pointer, tuple php_layout) except -1:
    """Requires a node just built from its entries. php_layout is None in the first release's pickles."""
    if php_layout is not None:
        node.zend_state.layout, node.zend_state.size, node.zend_state.used = php_layout
        if node.zend_state.layout == ZEND_HASHED:
            compact_zend_buckets(node)  # As in any copy.
    if pointer is not None:
        node.pointer = new_reference(pointer)
    node.zend_state.next_free = next_free
    node.zend_state.pointer_bucket = node.zend_state.used
    return 0
