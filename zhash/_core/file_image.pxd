from libc.stdint cimport uint8_t

from zhash._core.layout cimport Table
from zhash._core.table_object cimport TableObject

# validation.pxi
cdef str validate_table(Table table, size_t arena_size, uint8_t *content_flags=*)

# image.pxi
cdef tuple build_image(TableObject snapshot)
cdef int attach_image(TableObject table_object, tuple shape, object data) except -1
