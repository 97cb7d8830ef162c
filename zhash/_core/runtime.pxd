# allocator.pxi
# These return NULL on failure and set no exception. old_size and size are those requested.
cdef char *allocate_buffer(size_t size) noexcept
cdef char *grow_buffer(char *buffer, size_t old_size, size_t size) noexcept
cdef void free_buffer(char *buffer, size_t size) noexcept

# Double a stack that PyMem_Free frees. Updates capacity, or raises MemoryError.
cdef void *grow_stack(void *items, Py_ssize_t *capacity, size_t item_size) except NULL

include "locks_header.pxi"
