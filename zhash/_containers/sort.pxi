"""In-place sorting of a mapping by key or by value."""


cdef int apply_order(TableObject table_object, list positions) except -1:
    cdef Table *table = get_table(table_object)
    cdef size_t count = table.count, offset = 0, index, i = 0
    cdef bint is_sorted = True
    cdef uint32_t *indices = <uint32_t *>PyMem_Malloc(2 * count * sizeof(uint32_t))
    cdef uint32_t *order = indices + count
    if not indices:
        raise MemoryError
    try:
        while advance_to_entry(table, &offset, &index):
            indices[i] = index
            i += 1
        for i in range(count):
            order[i] = indices[<size_t>positions[i]]
            is_sorted &= order[i] == indices[i]
        return 0 if is_sorted else reorder_entries(table_object, order)
    finally:
        PyMem_Free(indices)


cdef int sort_mapping(BaseMapping mapping, object key, bint reverse, bint by_value) except -1:
    """Sort a list of positions, and reorder the table only after every callback has run."""
    cdef LockState lock_state
    cdef TableObject snapshot = lock_and_take_snapshot(mapping)
    cdef uint64_t version = snapshot.table.version
    cdef list sort_keys = build_element_list(snapshot, VALUES if by_value else KEYS)
    cdef Py_ssize_t i
    snapshot = None
    if key is not None:
        for i in range(len(sort_keys)):  # map() would treat a StopIteration from key as the end.
            sort_keys[i] = key(sort_keys[i])
    order = sorted(range(len(sort_keys)), key=sort_keys.__getitem__, reverse=reverse)
    lock_object(&lock_state, <PyObject *>mapping)
    try:
        if mapping.table.version != version:
            raise RuntimeError("the mapping changed size or order during sort")
        mapping.verified_code_count = 0
        return apply_order(mapping, order)
    finally:
        unlock_object(&lock_state)
