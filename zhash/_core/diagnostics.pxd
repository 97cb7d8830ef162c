from zhash._core.table_object cimport TableObject


cdef object compute_stats(TableObject table_object)
