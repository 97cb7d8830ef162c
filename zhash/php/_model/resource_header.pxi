cdef class Resource:
    cdef readonly Py_ssize_t id
    cdef readonly str kind
    cdef readonly bint closed
    cdef object value
    cdef object destructor
    cdef object __weakref__
