# References. An element's stored value is a scalar, a Node, an Instance, a Resource or a Binding.
#
# PHP's `&` creates a Reference. Each element or variable that shares it has its own Binding to it.
# A Reference whose count (see get_reference_count()) is 1 is *unshared*, and behaves as an ordinary value.

from cpython.object cimport PyObject
from libc.stdint cimport uint64_t

from zhash._core.compiler cimport unlikely
from zhash._core.cpython cimport is_gc_type
from zhash._core.key cimport OBJECT, Zval
from zhash._core.layout cimport get_value
from zhash._core.runtime cimport atomic_load
from zhash._core.table_object cimport get_table, get_table_identity

cimport cython


@cython.final
cdef class Reference:
    cdef Py_ssize_t binding_count  # Atomic: a Binding can be freed while another thread holds the lock.
    cdef object value  # Never a Binding.
    cdef object weak_ref  # None, or a weak reference to the user's Ref.
    cdef PyObject *handle  # Borrowed: the Handle on the value, or NULL. That Handle owns this Reference.
    cdef bint is_handle_counted  # The Handle has no parent, so it counts as a variable.
    cdef bint is_root  # The target of an unserialised `R:1`. The variable of PHP's caller counts too.


@cython.final
cdef class Binding:
    cdef Reference reference
    cdef bint is_counted
    cdef uint64_t array_id  # The element's array ID, or 0 if it is that of reference.value.

cdef class Variable:  # The base class of Ref, which is defined in public_types.
    cdef Binding binding
    cdef object __weakref__

cdef class Instance:  # The base class of Object, EnumCase and Custom, which are defined in public_types.
    cdef readonly str class_name
    cdef object __weakref__
    cdef Node snapshot_properties(self)
    cdef object get_builtin_value(self)

cdef Binding new_binding(Reference reference, uint64_t array_id)
cdef Binding bind_to_new_reference(Zval value)
cdef tuple lock_and_list_items(Node node)


cdef inline PyObject **get_value_field(Reference reference) noexcept:
    """Cython cannot take the address of an object field, but it lays out the fields in order."""
    return <PyObject **>(&reference.binding_count + 1)


cdef inline PyObject **get_weakref_field(Reference reference) noexcept:
    return get_value_field(reference) + 1


cdef inline bint is_binding(Zval value) noexcept:
    return value.kind == OBJECT and type(<object>value.word.object) is Binding


cdef inline bint is_nested(Zval value) noexcept:
    # Nodes and Bindings are GC types and scalars are not, so is_gc_type() rejects every scalar.
    return value.kind == OBJECT and unlikely(is_gc_type(value.word.object.ob_type)) and (
        is_node(value) or is_binding(value)
    )


cdef inline Reference get_reference(Zval binding):
    return (<Binding>binding.word.object).reference


cdef inline Zval dereference_zval(Zval value) noexcept:
    cdef Zval result = value
    if is_binding(value):
        result.word.object = <PyObject *>(<Binding>value.word.object).reference.value
    return result


cdef inline Py_ssize_t get_reference_count(Reference reference) noexcept:
    return atomic_load(&reference.binding_count) + reference.is_handle_counted + reference.is_root


cdef inline bint is_shared_reference(Node node, size_t index) noexcept:
    """As in PHP, a Reference whose value is the table of node is shared even if its count is 1."""
    cdef Zval value = get_value(get_table(node), index)
    if not is_binding(value):
        return False
    if get_reference_count((<Binding>value.word.object).reference) > 1:
        return True
    value = dereference_zval(value)
    return is_node(value) and get_table_identity(<Node>value.word.object) == get_table_identity(node)


cdef inline uint64_t get_element_array_id(Node node, size_t index) noexcept:
    """Return the ID of the array at index, or 0 for another value. It is unique within the table."""
    cdef Zval value = get_value(get_table(node), index)
    if is_binding(value) and (<Binding>value.word.object).array_id:
        return (<Binding>value.word.object).array_id
    value = dereference_zval(value)
    return get_array_id(<Node>value.word.object) if is_node(value) else 0
