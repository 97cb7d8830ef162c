"""Stores the pending entries of an InsertBuffer."""


cdef int flush_inserts(BaseMapping mapping, InsertBuffer *buffer) except -1:
    cdef int32_t hints[BATCH_SIZE]
    cdef size_t count = buffer.count, i
    cdef uint32_t index_version = mapping.table.index_version
    cdef Py_ssize_t index
    if not count:
        return 0
    buffer.count = 0
    try:
        prefetch_entries(&mapping.table, buffer.keys, count, hints)
        for i in range(count):
            index = find_key_with_hint(mapping, &buffer.keys[i], hints[i], index_version)
            put_entry(mapping, index, &buffer.keys[i], buffer.values[i])
    finally:
        for i in range(count):
            Py_XDECREF(buffer.keys[i].object)
            decref_zval(buffer.values[i])
        run_deferred_decrefs()
    return PyErr_CheckSignals()
