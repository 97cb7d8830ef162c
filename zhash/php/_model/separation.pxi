"""Copy-on-write for nested arrays: takes snapshots, and makes a Handle exclusive before a write."""


cdef inline void invalidate_descendants(Handle handle) noexcept:
    global epoch
    if has_children(handle):
        epoch += 1


cdef inline void invalidate_exclusivity(Handle handle) noexcept:
    """Call when another object starts to refer to handle.node."""
    handle.exclusive_epoch = 0
    invalidate_descendants(handle)


cdef Node snapshot_array(Handle handle):
    invalidate_descendants(handle)
    return copy_node(handle.node)


cdef Node lock_and_snapshot_array(Handle handle):
    cdef LockState lock_state
    acquire_global_lock(&lock_state)
    try:
        return snapshot_array(handle)
    finally:
        unlock_object(&lock_state)


cdef object snapshot_reference_value(Reference reference):
    cdef PyObject *handle = reference.handle
    if handle:
        return snapshot_array(<Handle>handle)
    return copy_node(<Node>reference.value) if type(reference.value) is Node else reference.value


cdef int replace_node(Handle handle, Node node) except -1:
    """Store node, a new Node, in handle and in its element or Reference. Requires a writable parent."""
    cdef Py_ssize_t index
    cdef Key key
    retain_until_unlock(handle.node)
    if handle.reference is not None:
        node.array_id = get_array_id(handle.node)
        handle.reference.value = node
    elif handle.parent is not None:
        make_child_key(handle, handle.parent.key_shift, &key)
        index = search_table(get_table(handle.parent.node), &key)
        node.array_id = get_element_array_id(handle.parent.node, index)
        overwrite_value(handle.parent.node, index, borrow_zval(node))
    handle.node = node
    return 0


cdef int make_node_exclusive(Handle handle) except -1:
    """Requires that handle.parent is exclusive or None."""
    cdef bint is_standalone = handle.parent is None and handle.reference is None
    if handle.parent is not None and is_shared(handle.parent.node):
        separate_array(handle.parent)
    # The handle and its element or Reference each own a reference. An overestimate only costs a clone.
    if get_refcount(<PyObject *>handle.node) > (1 if is_standalone else 2):
        replace_node(handle, copy_node(handle.node))
    handle.exclusive_epoch = UINT64_MAX if is_standalone else epoch
    return 0


cdef int make_path_exclusive(Handle handle) except -1:
    """Make handle and its ancestors exclusive, starting at the highest that is not."""
    handle.next_on_path = NULL
    while handle.parent is not None and handle.parent.exclusive_epoch < epoch:
        handle.parent.next_on_path = <PyObject *>handle
        handle = handle.parent
    make_node_exclusive(handle)
    while handle.next_on_path:
        handle = <Handle>handle.next_on_path
        make_node_exclusive(handle)
    return 0


cdef TableObject create_clone_bindings(Node node):
    """Map each Binding's index to a new Binding, or to 0 if it is unshared. None if node has no Binding."""
    cdef Table *table = get_table(node)
    cdef size_t offset = 0, index
    cdef TableObject bindings = None
    cdef Zval value
    cdef Key key
    while may_have_object_values(table) and advance_to_entry(table, &offset, &index):
        value = get_value(table, index)
        if not is_binding(value):
            continue
        if bindings is None:
            bindings = new_side_table()
            retain_until_unlock(bindings)
        make_int_key(index, &key)
        if is_shared_reference(node, index):
            binding = new_binding(get_reference(value), (<Binding>value.word.object).array_id)
            insert_side_entry(bindings, &key, borrow_zval(binding))
        else:
            insert_side_entry(bindings, &key, make_int_zval(0))
    return bindings


cdef int unwrap_reference(Handle parent, size_t index) except -1:
    """Replace the Binding of an unshared Reference by its value. The original table keeps the Binding."""
    cdef Zval value = get_value(get_table(parent.node), index)
    cdef PyObject *child = (<Binding>value.word.object).reference.handle
    if child and (<Handle>child).parent is parent:
        unbind_handle(<Handle>child)
    elif child:
        invalidate_exclusivity(<Handle>child)
    value = dereference_zval(value)
    if is_node(value):
        (<Node>value.word.object).array_id = get_element_array_id(parent.node, index)
    return overwrite_value(parent.node, index, value)


cdef int separate_array(Handle handle) except -1:
    """Clone the table. As in PHP, the clone keeps shared References and dereferences unshared ones."""
    cdef TableObject bindings = create_clone_bindings(handle.node)
    cdef size_t offset = 0, index
    cdef Key key
    unshare_table(handle.node)
    record_separation(handle.node)
    while bindings is not None and advance_to_entry(get_table(bindings), &offset, &index):
        get_entry_key(get_table(bindings), index, &key)
        if is_binding(get_value(get_table(bindings), index)):
            overwrite_value(handle.node, key.first, get_value(get_table(bindings), index))
        else:
            unwrap_reference(handle, key.first)
    return 0
