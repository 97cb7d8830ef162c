"""Exposes the reference and sharing state of an element to dump.py."""


@cython.final
cdef class ElementSnapshot:
    """A snapshot of one value. For an array, `value` is an opaque Node: read it with list_entries()."""

    cdef readonly object value
    cdef readonly Py_ssize_t reference_count  # 0 unless the element is a shared reference.
    cdef readonly Py_ssize_t share_count  # The users of an array's table, or an object's Python refcount.
    cdef readonly bint is_array
    cdef readonly bint is_packed

    def __init__(self, value):
        cdef LockState lock_state
        self.value = convert_to_value(value)
        acquire_global_lock(&lock_state)
        try:
            record_array_sharing(self, 1)
        finally:
            unlock_object(&lock_state)
        if not self.is_array:
            self.share_count = get_refcount(<PyObject *>self.value) - 1

    @property
    def identity(self):
        """Equal for arrays that share a table, and for snapshots of the same object."""
        return get_table_identity(<Node>self.value) if self.is_array else id(self.value)

    def list_entries(self):
        """Return the (key, ElementSnapshot) pairs of an array or an Object."""
        cdef LockState lock_state
        cdef size_t offset = 0, index
        cdef list entries = []
        cdef Node node
        acquire_global_lock(&lock_state)
        try:
            node = self.value if self.is_array else snapshot_array((<Object?>self.value).properties)
            while advance_to_entry(get_table(node), &offset, &index):
                entries.append((box_entry_key(get_table(node), index), create_element_snapshot(node, index)))
        finally:
            unlock_object(&lock_state)
        return entries


cdef int record_array_sharing(ElementSnapshot element, Py_ssize_t own_share_count) except -1:
    element.is_array = type(element.value) is Node
    if element.is_array and get_table_identity(<Node>element.value):
        element.share_count = max(get_share_count(<Node>element.value) - own_share_count, 1)
        element.is_packed = is_packed(get_table(<Node>element.value))
    return 0


cdef ElementSnapshot create_element_snapshot(Node node, size_t index):
    cdef ElementSnapshot element = ElementSnapshot.__new__(ElementSnapshot)
    cdef Zval value = get_value(get_table(node), index)
    if dereference_zval(value).kind == OBJECT and not is_node(dereference_zval(value)):
        element.share_count = get_refcount(dereference_zval(value).word.object)
    if is_shared_reference(node, index):
        element.reference_count = get_reference_count(get_reference(value))
    element.value = snapshot_element(node, index)
    record_array_sharing(element, 1 if is_binding(value) else 0)
    return element
