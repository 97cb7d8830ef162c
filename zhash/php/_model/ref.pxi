"""Ref: the public class for PHP's `&`."""

import weakref


@cython.final
@cython.no_gc_clear
cdef class Ref(Variable):
    """PHP's `&`: one value that elements and variables share. Storing a Ref binds that element to it.

    >>> a = Array.from_list([1])
    >>> first = a.ref(0)
    >>> first.value = 2
    >>> a[0]
    2
    """

    def __init__(self, value=None):
        self.value = value
        register_ref(self)

    @property
    def value(self):
        """The shared value. An array is returned live, not as a copy."""
        cdef LockState lock_state
        acquire_global_lock(&lock_state)
        try:
            return get_reference_value(self.binding.reference)
        finally:
            unlock_object(&lock_state)

    @value.setter
    def value(self, value):
        cdef LockState lock_state
        stored = convert_to_value(value)
        acquire_global_lock(&lock_state)
        try:
            if self.binding.reference.handle != <PyObject *>value:
                set_reference_value(self.binding.reference, stored)
        finally:
            unlock_object(&lock_state)

    def __repr__(self):
        return f"Ref({format_repr(self)})"

    def __reduce__(self):
        cdef LockState lock_state
        acquire_global_lock(&lock_state)
        try:
            return Ref, (), (snapshot_reference_value(self.binding.reference), self.binding.reference.is_root)
        finally:
            unlock_object(&lock_state)

    def __setstate__(self, state):
        self.value, self.binding.reference.is_root = state


cdef Ref register_ref(Ref ref):
    """Return the Ref registered for the Reference of ref. If there is none, register ref first."""
    cdef LockState lock_state
    cdef Reference reference = ref.binding.reference
    weak_ref = weakref.ref(ref)
    acquire_global_lock(&lock_state)
    try:
        existing_ref = None if reference.weak_ref is None else reference.weak_ref()
        if existing_ref is not None:
            return existing_ref
        replace_field(get_weakref_field(reference), new_reference(weak_ref))
        return ref
    finally:
        unlock_object(&lock_state)


cdef object get_or_create_ref(Binding binding):
    """Return the user's Ref for binding.reference. Requires a new binding."""
    cdef Ref ref = Ref.__new__(Ref)
    ref.binding = binding
    return register_ref(ref)


set_type_name(Ref, "zhash.php.Ref")
