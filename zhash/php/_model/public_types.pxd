from zhash.php._model.value_model cimport Binding, Handle

cimport cython


cdef class BaseArray(Handle):
    pass

cdef class Array(BaseArray):
    pass


@cython.final
cdef class Properties(BaseArray):
    pass

cdef object get_or_create_ref(Binding binding)

include "objects_header.pxi"
