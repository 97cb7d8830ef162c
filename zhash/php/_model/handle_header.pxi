# Handle: the base class of Array and Properties. It gives mutable access to a copy-on-write Node.
#
# Reading a nested array returns a *live child*: a Handle with a link to its parent and its key there.
# The chain of links above a Handle is its *path*. A Handle on the value of a Reference is *bound* to it.
# A Handle may be both a child and bound. If it is neither, it is *standalone*.
#
# Before a write, a Handle becomes *exclusive*: from the top of its path down, each shared table is
# cloned, and each Node that another array also contains is replaced by an O(1) copy. Copying an array
# that has live children increments the global `epoch`, which ends all exclusivity but a standalone Handle's.
#
# Invariants, true whenever the lock is free or Python code can run:
#
# * A child owns a reference to its parent. The parent's pointer to it is borrowed, and its dealloc clears it.
# * An element has at most one child, and a Reference at most one Handle.
# * A bound Handle's Node is its Reference's value. Any other child's Node is its element's value.
# * The ancestors of an exclusive Handle are exclusive, and their tables are not shared. Only the Handle
#   and its element or Reference refer to its Node. Its own table may be shared.
# * The arrays in one table have distinct IDs (see get_element_array_id()). An ID is unchanged by
#   copy-on-write, renumbering and `ref()`, so an iterator over a snapshot uses it to find the live child.
#
# These functions require the lock unless they are named lock_and_*, and run no Python code.

from cpython.object cimport PyObject
from libc.stdint cimport uint64_t

from zhash._core.compiler cimport likely, unlikely
from zhash._core.key cimport Key, Zval, borrow_zval, box_zval
from zhash._core.layout cimport MISSING, get_value
from zhash._core.table cimport search_table_inline
from zhash._core.table_object cimport TableObject, get_table, is_shared, overwrite_value


cdef class Handle:
    cdef Node node
    cdef uint64_t exclusive_epoch  # The Handle is exclusive while epoch <= exclusive_epoch.
    cdef bint has_literal_keys  # True for Properties, whose keys are not coerced.

    cdef Handle parent
    cdef object string_key  # The key in the parent. If None, the key is `int_key - parent.key_shift`.
    cdef uint64_t int_key
    cdef Reference reference
    cdef bint is_aliased  # The user also obtained it through a Ref, or through another bound element.

    cdef PyObject *first_child  # Most parents have one child at a time, and need no other_children.
    cdef TableObject other_children  # Maps each child's string_key or int_key to its address.
    cdef uint64_t key_shift  # The net decrease of the int keys, so that shift() need not update children.
    cdef uint64_t renumber_count  # How many times the int keys have changed in any other way.
    cdef PyObject *next_on_path  # Temporary, for make_path_exclusive().
    cdef object __weakref__

cdef uint64_t epoch

cdef void register_array_type(type cls) noexcept
cdef Handle new_handle(Node node)
cdef Node snapshot_array(Handle handle)
cdef Node lock_and_snapshot_array(Handle handle)
cdef object snapshot_reference_value(Reference reference)
cdef int make_path_exclusive(Handle handle) except -1
cdef int separate_array(Handle handle) except -1
cdef object get_nested_element(Handle parent, size_t index)
cdef object get_reference_value(Reference reference)
cdef bint is_child_at_key(Handle parent, Key *key, Handle child) noexcept
cdef void set_reference_value(Reference reference, object value) noexcept
cdef int replace_nested_element(Handle parent, size_t index, object value) except -1
cdef Reference make_element_reference(Handle parent, size_t index)
cdef int remove_element(Handle parent, size_t index) except -1
cdef int pop_element(Handle parent) except -1
cdef int replace_elements(Handle parent, Node node) except -1
cdef int shift_element(Handle parent) except -1
cdef int unshift_elements(Handle parent, list values) except -1


cdef inline int make_handle_writable(Handle handle) except -1:
    """May replace handle.node with another Node that has the same indices.

    The caller must not own a reference to the Node, as Cython does during `f(handle, g(handle.node))`:
    the Node would appear shared, and its table would be cloned.
    """
    if unlikely(handle.exclusive_epoch < epoch):
        make_path_exclusive(handle)
    if unlikely(is_shared(handle.node)):
        separate_array(handle)
    return 0


cdef inline object wrap_value(object value):
    """Return a standalone Array if value is a Node, and otherwise value."""
    return new_handle(<Node>value) if type(value) is Node else value


cdef inline object get_element(Handle parent, size_t index):
    """Return the value at index for the user. An array is returned as the live child."""
    cdef Zval value = get_value(get_table(parent.node), index)
    return get_nested_element(parent, index) if is_nested(value) else box_zval(value)


cdef inline object snapshot_element(Node snapshot, size_t index):
    """Return the dereferenced value at index. No later write can change the result."""
    cdef Zval value = get_value(get_table(snapshot), index)
    return snapshot_reference_value(get_reference(value)) if is_binding(value) else box_zval(value)


cdef inline int assign_element(Handle parent, Key *key, object value) except -1:
    """Store value, which is a result of convert_to_element()."""
    cdef Py_ssize_t index
    make_handle_writable(parent)
    index = search_table_inline(get_table(parent.node), key)
    if index == MISSING:
        return add_entry(parent.node, key, borrow_zval(value))
    if likely(not is_nested(get_value(get_table(parent.node), index))):
        return overwrite_value(parent.node, index, borrow_zval(value))
    return replace_nested_element(parent, index, value)
