from zhash._base.base_mapping cimport BaseMapping


cdef int save_mapping(BaseMapping mapping, object path) except -1
cdef int load_mapping(BaseMapping mapping, object path, bint use_mmap) except -1
