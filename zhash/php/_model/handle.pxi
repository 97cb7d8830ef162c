"""The Handle class, and the links from a Handle to its parent, its children and its Reference."""


cdef extern from "Python.h":
    void PyObject_GC_UnTrack(PyObject *obj)

epoch = 1
cdef type array_type
cdef destructor base_dealloc


@cython.freelist(16)
@cython.no_gc_clear  # Every cycle includes a table, whose tp_clear breaks it.
cdef class Handle:
    def __cinit__(self):
        merge_refcount(<PyObject *>self)


cdef Handle new_handle(Node node):
    """Return a standalone Array on node. It is not yet exclusive."""
    cdef Handle handle = <Handle>new_object_without_gc(array_type)
    handle.node = node
    return handle


# Another thread may be deallocating a child that find_child() returns, so it must not be increfed.
# Pass it only as a cast of a local pointer: Cython increfs an argument that it casts from a field.

cdef inline void make_child_key(Handle child, uint64_t key_shift, Key *key) noexcept:
    if child.string_key is None:
        make_int_key(<int64_t>(child.int_key - key_shift), key)
    else:
        try_make_builtin_key(<PyObject *>child.string_key, key)


cdef inline bint is_linked_at_key(Handle child, Handle parent, const Key *key) noexcept:
    cdef Key child_key
    if child.parent is not parent:
        return False
    make_child_key(child, parent.key_shift, &child_key)
    return are_keys_equal(&child_key, key)


cdef inline bint has_children(Handle parent) noexcept:
    if parent.first_child:
        return True
    return parent.other_children is not None and get_table(parent.other_children).count > 0


cdef PyObject *find_child(Handle parent, size_t index) noexcept:
    cdef Key key
    cdef Py_ssize_t slot
    cdef PyObject *first = parent.first_child
    if not has_children(parent):
        return NULL
    get_entry_key(get_table(parent.node), index, &key)
    if first and is_linked_at_key(<Handle>first, parent, &key):
        return first
    if parent.other_children is None:
        return NULL
    if key.kind == INT_KEY:
        make_int_key(<int64_t>(<uint64_t>key.first + parent.key_shift), &key)
    slot = search_table(get_table(parent.other_children), &key)
    return NULL if slot == MISSING else get_value(get_table(parent.other_children), slot).word.object


cdef int link_to_parent(Handle child, Handle parent, size_t index) except -1:
    """Make child, a new Handle, the live child of the element at index."""
    cdef Key key
    get_entry_key(get_table(parent.node), index, &key)
    if key.kind == INT_KEY:
        child.int_key = <uint64_t>key.first + parent.key_shift
    else:
        child.string_key = box_entry_key(get_table(parent.node), index)
    if parent.first_child:
        if parent.other_children is None:
            parent.other_children = new_side_table()
        make_child_key(child, 0, &key)
        insert_side_entry(parent.other_children, &key, make_int_zval(<Py_ssize_t><PyObject *>child))
    else:
        parent.first_child = <PyObject *>child
    child.parent = parent
    return 0


cdef Handle unlink_and_take_parent(Handle child):
    """Remove the link from child to its parent. Return the parent, or None."""
    cdef Handle parent = child.parent
    cdef Key key
    cdef Py_ssize_t child_index
    if parent is None:
        return None
    if parent.first_child == <PyObject *>child:
        parent.first_child = NULL
    else:
        make_child_key(child, 0, &key)
        child_index = search_table(get_table(parent.other_children), &key)
        if child_index != MISSING:  # The garbage collector may have cleared the table.
            delete_entry(parent.other_children, child_index)
    child.parent = None
    if child.reference is not None:
        child.reference.is_handle_counted = True
    return parent


cdef void unlink_from_parent(Handle child) noexcept:
    if child.parent is not None:
        retain_until_unlock(unlink_and_take_parent(child))


cdef inline void bind_handle(Handle handle, Reference reference) noexcept:
    handle.reference = reference
    reference.handle = <PyObject *>handle
    reference.is_handle_counted = handle.parent is None


cdef void unbind_handle(Handle handle) noexcept:
    if handle.reference is not None:
        invalidate_exclusivity(handle)  # The Reference still refers to the Node.
        retain_until_unlock(handle.reference)
        handle.reference.handle = NULL
        handle.reference.is_handle_counted = False
        handle.reference = None
        handle.is_aliased = False


cdef struct PendingDetach:
    # The cleanup for a removed element. It is computed before the removal, and applied once nothing can fail.
    PyObject *child
    PyObject *binding
    bint is_shared_reference


cdef inline PendingDetach prepare_detach(Handle parent, size_t index) noexcept:
    cdef Zval value = get_value(get_table(parent.node), index)
    cdef PendingDetach pending = PendingDetach(find_child(parent, index), NULL, False)
    if is_binding(value):
        pending.binding = value.word.object
        pending.is_shared_reference = is_shared_reference(parent.node, index)
    return pending


cdef void detach_child(PendingDetach pending) noexcept:
    """Unlink the child. It stays bound only if it is aliased and its Reference is shared."""
    cdef PyObject *child = pending.child
    if child:
        if not (pending.is_shared_reference and (<Handle>child).is_aliased):
            unbind_handle(<Handle>child)
        unlink_from_parent(<Handle>child)


cdef inline void detach_element(PendingDetach pending) noexcept:
    detach_child(pending)
    if pending.binding:
        deactivate_binding(<Binding>pending.binding)


cdef void dealloc_array(PyObject *child) noexcept:
    """Array's tp_dealloc. In __dealloc__ the refcount is 1, so another thread could resurrect child."""
    cdef LockState lock_state
    cdef Handle ancestor, current
    PyObject_GC_UnTrack(child)
    acquire_global_lock(&lock_state)
    unbind_handle(<Handle>child)
    ancestor = unlink_and_take_parent(<Handle>child)
    unlock_object(&lock_state)
    base_dealloc(child)
    while ancestor is not None and ancestor.parent is not None:  # No recursion: a path can be long.
        current = ancestor
        ancestor = None
        acquire_global_lock(&lock_state)
        if get_refcount(<PyObject *>current) == 1:
            ancestor = unlink_and_take_parent(current)
        unlock_object(&lock_state)


cdef void register_array_type(type cls) noexcept:
    """Set the type of live children. public_types calls this with Array, which this module cannot import."""
    global array_type, base_dealloc
    array_type, base_dealloc = cls, (<PyTypeObject *>cls).tp_dealloc
    (<PyTypeObject *>cls).tp_dealloc = <destructor>dealloc_array
