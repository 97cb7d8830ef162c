from cpython.object cimport PyObject

from zhash._core.table_object cimport TableObject

include "iterator_header.pxi"

# prefetch.pxi. The last three are declared only so that the C compiler does not inline them.
cdef object create_prefetcher(TableObject table_object, object iterable, object key_function)
cdef PyObject *refill_sequence(PyObject *iterator) noexcept
cdef PyObject *refill_stream(PyObject *iterator) noexcept
cdef PyObject *finish_sequence(PyObject *iterator) noexcept

# views.pxi
cdef object create_view(TableObject table_object, ViewKind view_kind)
cdef list build_element_list(TableObject table_object, ViewKind view_kind)
cdef TableObject get_key_view_table(object obj)
cdef object create_snapshot_view(object iterable)
