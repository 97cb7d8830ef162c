"""Reads and writes the elements of a Handle's array, and keeps its live children consistent."""


cdef object try_acquire_handle(PyObject *handle):
    """Return the Handle, or None if handle is NULL or another thread is deallocating it."""
    if handle and try_incref(handle):
        return steal_reference(handle)
    if handle:
        unbind_handle(<Handle>handle)
        unlink_from_parent(<Handle>handle)
    return None


cdef object get_reference_value(Reference reference):
    """Return reference.value for the user. An array is returned as the bound Handle."""
    cdef Handle handle = try_acquire_handle(reference.handle)
    if type(reference.value) is not Node:
        return reference.value
    if handle is None:
        handle = new_handle(<Node>reference.value)
        bind_handle(handle, reference)
    handle.is_aliased = True
    return handle


cdef object get_nested_element(Handle parent, size_t index):
    cdef Handle child = try_acquire_handle(find_child(parent, index))
    cdef Zval value = get_value(get_table(parent.node), index)
    cdef bint is_reference = is_shared_reference(parent.node, index)
    if child is not None:
        return child
    if not is_node(dereference_zval(value)):
        return box_zval(dereference_zval(value))
    if is_reference and get_reference(value).handle:
        return get_reference_value(get_reference(value))
    child = new_handle(<Node>dereference_zval(value).word.object)
    link_to_parent(child, parent, index)
    if is_reference:
        bind_handle(child, get_reference(value))
    return child


cdef bint is_child_at_key(Handle parent, Key *key, Handle child) noexcept:
    cdef Table *table = get_table(parent.node)
    cdef Py_ssize_t index
    if is_linked_at_key(child, parent, key):
        return True
    index = MISSING if child.reference is None else search_table(table, key)
    if index == MISSING or not is_shared_reference(parent.node, index):
        return False
    return (<Binding>get_value(table, index).word.object).reference is child.reference


# ---- Writing. The functions that take a parent require it to be writable, except replace_elements().

cdef void set_reference_value(Reference reference, object value) noexcept:
    cdef PyObject *handle = reference.handle
    if handle:
        unbind_handle(<Handle>handle)
        unlink_from_parent(<Handle>handle)
    replace_field(get_value_field(reference), new_reference(value))


cdef int replace_nested_element(Handle parent, size_t index, object value) except -1:
    cdef Zval old_value = get_value(get_table(parent.node), index)
    if is_shared_reference(parent.node, index):
        if type(value) is not Binding:
            set_reference_value(get_reference(old_value), value)
            return 0
        if (<Binding>value).reference is get_reference(old_value):
            return 0
    detach_element(prepare_detach(parent, index))
    return overwrite_value(parent.node, index, borrow_zval(value))


cdef Reference make_element_reference(Handle parent, size_t index):
    """PHP's `&`: return the Reference at index if it is shared, and otherwise store a new one there."""
    cdef Zval value = get_value(get_table(parent.node), index)
    cdef PyObject *child = find_child(parent, index)
    cdef Binding binding
    cdef Node node
    if is_shared_reference(parent.node, index):
        return get_reference(value)
    if is_node(dereference_zval(value)):
        # Copy the Node, because unwrap_reference() may change its array_id.
        node = copy_node(<Node>dereference_zval(value).word.object)
        node.array_id = get_element_array_id(parent.node, index)
        binding = bind_to_new_reference(borrow_zval(node))
        if child:
            unbind_handle(<Handle>child)
            retain_until_unlock((<Handle>child).node)
            (<Handle>child).node = node
            invalidate_exclusivity(<Handle>child)
            bind_handle(<Handle>child, binding.reference)
    else:
        binding = bind_to_new_reference(dereference_zval(value))
    overwrite_value(parent.node, index, borrow_zval(binding))
    return binding.reference


cdef int remove_element(Handle parent, size_t index) except -1:
    cdef PendingDetach pending = prepare_detach(parent, index)
    remove_entry(parent.node, index)
    detach_element(pending)
    return 0


cdef int pop_element(Handle parent) except -1:
    detach_element(prepare_detach(parent, get_last_index(get_table(parent.node))))
    return pop_entry(parent.node)


cdef int replace_elements(Handle parent, Node node) except -1:
    """Replace the whole array with node, which must be a new Node, and detach the live children."""
    cdef size_t offset = 0, index
    if parent.exclusive_epoch < epoch:
        make_path_exclusive(parent)
    while has_children(parent) and advance_to_entry(get_table(parent.node), &offset, &index):
        detach_child(prepare_detach(parent, index))
    return replace_node(parent, node)


cdef TableObject build_child_table(Handle parent, size_t offset, Node node, size_t node_offset):
    """Map the keys of node to the children. Both Nodes have the same values from these offsets on."""
    cdef TableObject children = new_side_table()
    cdef size_t index, node_index
    cdef PyObject *child
    cdef Key key
    while has_children(parent) and advance_to_entry(get_table(parent.node), &offset, &index):
        advance_to_entry(get_table(node), &node_offset, &node_index)
        child = find_child(parent, index)
        if child:
            get_entry_key(get_table(node), node_index, &key)
            insert_side_entry(children, &key, make_int_zval(<Py_ssize_t>child))
    return children


cdef int replace_renumbered_node(Handle parent, Node node, TableObject children) except -1:
    cdef size_t offset = 0, index
    cdef Key key
    while advance_to_entry(get_table(children), &offset, &index):
        get_entry_key(get_table(children), index, &key)
        if key.kind == INT_KEY:
            (<Handle>get_value(get_table(children), index).word.object).int_key = key.first
    retain_until_unlock(parent.other_children)
    parent.first_child, parent.other_children, parent.key_shift = NULL, children, 0
    parent.renumber_count += 1
    return replace_node(parent, node)


cdef int shift_element(Handle parent) except -1:
    """Remove the first element and renumber. O(1) for a list, or for string keys alone."""
    cdef PendingDetach pending = prepare_detach(parent, get_first_index(get_table(parent.node)))
    if can_shift_in_place(parent.node):
        detach_element(pending)
        parent.key_shift += 1
        return shift_node_in_place(parent.node)
    node = build_shifted_node(parent.node)
    children = build_child_table(parent, 1, node, 0)
    detach_element(pending)
    return replace_renumbered_node(parent, node, children)


cdef int unshift_elements(Handle parent, list values) except -1:
    """Prepend values and renumber. O(1) per value for a list."""
    if get_table(parent.node).count and is_dense_from_zero(get_table(parent.node)):
        unshift_node_in_place(parent.node, values)
        parent.key_shift -= len(values)
        return 0
    node = build_unshifted_node(parent.node, values)
    return replace_renumbered_node(parent, node, build_child_table(parent, 0, node, len(values)))
