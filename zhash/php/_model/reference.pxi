"""Creates References and Bindings, and maintains the binding counts."""


@cython.final
@cython.no_gc_clear  # Here and below: every cycle includes a table, whose tp_clear breaks it.
cdef class Reference:
    def __cinit__(self):
        merge_refcount(<PyObject *>self)


@cython.final
@cython.no_gc_clear
cdef class Binding:
    def __cinit__(self):
        merge_refcount(<PyObject *>self)

    def __dealloc__(self):
        deactivate_binding(self)


@cython.no_gc_clear
cdef class Variable:
    def __cinit__(self):
        merge_refcount(<PyObject *>self)
        self.binding = bind_to_new_reference(borrow_zval(None))


@cython.no_gc_clear
cdef class Instance:
    def __cinit__(self):
        merge_refcount(<PyObject *>self)

    cdef Node snapshot_properties(self):
        """Return None for a type that has no properties. Requires the lock."""
        return None

    cdef object get_builtin_value(self):
        """Return the result of to_python() for a type that has no properties."""
        return None


cdef Binding new_binding(Reference reference, uint64_t array_id):
    cdef Binding binding = <Binding>new_object_without_gc(Binding)
    binding.reference, binding.array_id, binding.is_counted = reference, array_id, True
    atomic_add(&reference.binding_count, 1)
    return binding


cdef Binding bind_to_new_reference(Zval value):
    cdef Reference reference = <Reference>new_object_without_gc(Reference)
    cdef Binding binding = new_binding(reference, 0)
    reference.value = box_zval(value)
    return binding


cdef void deactivate_binding(Binding binding) noexcept:
    """Remove binding from binding_count now, because it is freed only after the lock is released."""
    if binding.is_counted:
        binding.is_counted = False
        atomic_add(&binding.reference.binding_count, -1)


cdef tuple list_keys_and_values(Node node):
    """node is a snapshot. The values include Nodes, and the Bindings of shared References."""
    cdef list keys = [], values = []
    cdef size_t offset = 0, index
    cdef Zval value
    while advance_to_entry(get_table(node), &offset, &index):
        keys.append(box_entry_key(get_table(node), index))
        value = get_value(get_table(node), index)
        values.append(box_zval(value if is_shared_reference(node, index) else dereference_zval(value)))
    return keys, values


cdef tuple lock_and_list_items(Node node):
    cdef LockState lock_state
    acquire_global_lock(&lock_state)
    try:
        return list_keys_and_values(node)
    finally:
        unlock_object(&lock_state)
