"""The allocator for tables.

Small buffers come from PyMem_Malloc. On Linux, large ones are mapped directly: they get huge pages,
grow without a copy, and return to the system when freed.
"""


cdef extern from "Python.h":
    int PyTraceMalloc_Track(unsigned int domain, size_t address, size_t size)
    int PyTraceMalloc_Untrack(unsigned int domain, size_t address)

cdef enum:
    HUGE_PAGE_SIZE = 2 << 20
    MIN_MAPPED_SIZE = 3 << 19  # Rounding this up to a huge page wastes a quarter of it at most.
    TRACEMALLOC_DOMAIN = 5381


cdef inline bint should_use_mmap(size_t size) noexcept:
    return HAS_MMAP and size >= MIN_MAPPED_SIZE


cdef inline size_t round_up_to_huge_page(size_t size) noexcept:
    return (size + HUGE_PAGE_SIZE - 1) & ~(<size_t>HUGE_PAGE_SIZE - 1)


cdef char *register_mapping(void *buffer, size_t size) noexcept:
    if buffer == <void *>-1:
        return NULL
    request_huge_pages(buffer, round_up_to_huge_page(size))
    PyTraceMalloc_Track(TRACEMALLOC_DOMAIN, <size_t>buffer, size)
    return <char *>buffer


cdef char *allocate_buffer(size_t size) noexcept:
    if should_use_mmap(size):
        return register_mapping(map_pages(round_up_to_huge_page(size)), size)
    return <char *>PyMem_Malloc(size)


cdef char *grow_buffer(char *buffer, size_t old_size, size_t size) noexcept:
    """As realloc: on failure the old buffer is unchanged."""
    cdef char *new_buffer
    if not should_use_mmap(size):
        return <char *>PyMem_Realloc(buffer, size)
    if should_use_mmap(old_size):
        new_buffer = <char *>remap_pages(buffer, round_up_to_huge_page(old_size), round_up_to_huge_page(size))
        new_buffer = register_mapping(new_buffer, size)
        if new_buffer and new_buffer != buffer:
            PyTraceMalloc_Untrack(TRACEMALLOC_DOMAIN, <size_t>buffer)
        return new_buffer
    new_buffer = allocate_buffer(size)
    if new_buffer and buffer:
        memcpy(new_buffer, buffer, old_size)
        PyMem_Free(buffer)
    return new_buffer


cdef void free_buffer(char *buffer, size_t size) noexcept:
    if should_use_mmap(size):
        PyTraceMalloc_Untrack(TRACEMALLOC_DOMAIN, <size_t>buffer)
        unmap_pages(buffer, round_up_to_huge_page(size))
    else:
        PyMem_Free(buffer)


cdef void *grow_stack(void *items, Py_ssize_t *capacity, size_t item_size) except NULL:
    cdef Py_ssize_t new_capacity = max(2 * capacity[0], 8)
    items = PyMem_Realloc(items, new_capacity * item_size)
    if not items:
        raise MemoryError
    capacity[0] = new_capacity
    return items
