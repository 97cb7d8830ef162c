from cpython.object cimport PyObject

from zhash._base.base_mapping cimport BaseMapping


cdef class OrderedZHash(BaseMapping):
    pass

cdef bint is_union_operand(object obj) noexcept
cdef object get_or_insert_default(OrderedZHash mapping, object key, object default)
cdef OrderedZHash update_mapping(OrderedZHash mapping, object source, dict keywords, bint is_private=*)
cdef OrderedZHash create_empty_copy(OrderedZHash mapping)
cdef OrderedZHash copy_mapping(OrderedZHash mapping)
# Declared so that the C compiler does not inline it into get_item().
cdef PyObject *get_item_slow(PyObject *mapping, PyObject *key, Py_ssize_t index) except? NULL
