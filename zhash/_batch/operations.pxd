from libc.stdint cimport int32_t

from zhash._base.base_mapping cimport BaseMapping
from zhash._batch.column cimport Rows
from zhash._core.key cimport Zval
from zhash._core.table_object cimport TableObject

include "result_builder_header.pxi"

# Callers hold the lock of the first argument.
cdef object get_many(TableObject table_object, object keys, object default, object on_missing, object dtype)
cdef object contains_many(TableObject table_object, object keys)
cdef list list_column_keys(TableObject table_object, object source)
cdef int set_many(BaseMapping mapping, object keys, object values) except -1
cdef int fill_many(BaseMapping mapping, object keys, Zval value) except -1
cdef object insert_many(BaseMapping mapping, object keys)
cdef int add_many(BaseMapping mapping, object keys, object amounts) except -1
cdef int count_private_keys(BaseMapping mapping, object keys) except -1
cdef int aggregate(BaseMapping mapping, object keys, object values, object how) except -1
cdef int subtract_many(BaseMapping mapping, object keys) except -1
cdef Py_ssize_t delete_many(BaseMapping mapping, object keys) except -1
cdef object factorize(BaseMapping mapping, object keys)

# Declared only so that gcc does not inline it, since its loops need all the registers.
cdef struct LookupCache
cdef Py_ssize_t find_cached_rows(
    const LookupCache *, const Rows *, Py_ssize_t, Py_ssize_t, int32_t *, int32_t *
) noexcept nogil
