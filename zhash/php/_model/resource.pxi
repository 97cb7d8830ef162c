"""Resource: a numbered wrapper for any Python value, with a destructor that runs exactly once."""


cdef Py_ssize_t last_resource_id = 0


@cython.trashcan(True)
cdef class Resource:
    """A numbered wrapper for any value. destructor(value) runs once: on close() or on deallocation.

    >>> with Resource("log.txt", "stream", print) as resource:
    ...     resource.fetch("stream")
    'log.txt'
    log.txt
    """

    def __init__(self, value, str kind not None, destructor=None):
        cdef LockState lock_state
        global last_resource_id
        if destructor is not None and not callable(destructor):
            raise TypeError(f"destructor must be callable or None, not {type(destructor).__name__}")
        acquire_global_lock(&lock_state)
        try:
            if self.id:
                raise TypeError(f"Resource #{self.id} can be initialised only once")
            last_resource_id += 1
            self.id, self.kind, self.value, self.destructor = last_resource_id, kind, value, destructor
        finally:
            unlock_object(&lock_state)

    def fetch(self, str kind not None):
        """Return the value. Raises TypeError if the resource is closed or of another kind."""
        cdef LockState lock_state
        acquire_global_lock(&lock_state)
        try:
            if not self.closed and kind == self.kind:
                return self.value
        finally:
            unlock_object(&lock_state)
        cause = "closed" if self.closed else f"of kind {self.kind!r}"
        raise TypeError(f"supplied resource is not a valid {kind} resource: it is {cause}")

    def close(self):
        """Run the destructor, unless it has run already, and release the value."""
        cdef LockState lock_state
        acquire_global_lock(&lock_state)
        try:
            if self.closed:
                return
            self.closed = True  # Set first, so that no other thread reads the fields below.
            value, destructor = self.value, self.destructor
            self.value = self.destructor = None
        finally:
            unlock_object(&lock_state)
        if destructor is not None:
            destructor(value)

    def __del__(self):
        # Leave self.value to tp_dealloc, which frees a long chain of resources without recursion.
        destructor, self.closed = self.destructor, True
        self.destructor = None
        if destructor is not None:
            destructor(self.value)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def __copy__(self):
        return self

    def __deepcopy__(self, memo):
        return self

    def __reduce__(self):
        raise TypeError("a Resource cannot be pickled")

    def __repr__(self):
        return f"<{'closed ' if self.closed else ''}Resource #{self.id} ({self.kind})>"
