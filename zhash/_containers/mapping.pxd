from zhash._base.base_mapping cimport BaseMapping
from zhash._containers.views cimport ViewKind
from zhash._core.key cimport Zval
from zhash._core.table_object cimport TableObject

# equality.pxi and repr.pxi. Each function takes the locks that it needs.
cdef bint are_tables_equal(TableObject table_object, TableObject other) except -1
cdef bint is_equal_to_dict(TableObject table_object, object other) except -1
cdef str format_entries(TableObject table_object)

# table_operations.pxi
cdef object lock_and_contains_many(BaseMapping mapping, object keys)
cdef object lock_and_delete_many(BaseMapping mapping, object keys)
cdef int lock_and_reserve(BaseMapping mapping, object n) except -1
cdef void lock_and_clear(BaseMapping mapping) noexcept
cdef BaseMapping lock_and_share_entries(BaseMapping target, BaseMapping source)

# update.pxi
cdef int insert_keys(BaseMapping mapping, object keys, Zval value) except -1

# column_pickle.pxi
cdef object build_column(TableObject snapshot, ViewKind view_kind, int protocol)

# null_key.pxi
cdef list list_pickled_keys(TableObject snapshot)
cdef object preserve_null_keys(TableObject snapshot, object items)

include "ordered_zhash_header.pxi"
