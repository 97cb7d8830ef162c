"""Deallocation and cycle collection.

Each reference must be reported to the collector exactly once. So a SharedStorage reports the entries of a
shared table, and a TableObject those of any other.
"""


cdef enum:
    LEVELS_PER_TABLE = 20  # Well below the 50 that the trashcan leaves for finalizers.

cdef tuple NO_ARGUMENTS = ()


@cython.final
@cython.freelist(16)
@cython.no_gc_clear  # TableObjects point into its memory. Clearing one of them breaks any cycle.
cdef class SharedStorage:
    def __dealloc__(self):
        if self.file is None:
            free_nested_table(&self.table)


@cython.freelist(16)
@cython.trashcan(True)
cdef class TableObject:
    def __dealloc__(self):
        if self.table.entry_buffer or self.rank_index:
            clear_table(self)


cdef inline void free_nested_table(Table *table) noexcept:
    # Python 3.13's trashcan lets 10,000 levels nest, which overflows a small stack.
    cdef int levels = LEVELS_PER_TABLE if PY_VERSION_HEX >= 0x030D0000 else 0
    add_recursion_depth(levels)
    free_table(table)
    add_recursion_depth(-levels)


cdef int visit_entries(Table table, visitproc visit, void *context) noexcept:
    cdef size_t offset = 0, index
    cdef int status = 0
    if not table.content_flags & HAS_GC_REFERENCES:
        return 0
    while not status and advance_to_entry(&table, &offset, &index):
        if get_value(&table, index).kind == OBJECT:
            status = visit(get_value(&table, index).word.object, context)
        if table.content_flags & HAS_OBJECT_KEYS and not status and get_key_object(&table, index):
            status = visit(get_key_object(&table, index), context)
    return status


cdef int traverse_storage(SharedStorage storage, visitproc visit, void *context) noexcept:
    return visit_entries(storage.table, visit, context)


cdef int traverse_table_object(TableObject table_object, visitproc visit, void *context) noexcept:
    if table_object.storage is None or not get_storage_field(table_object)[0]:
        return visit_entries(table_object.table, visit, context)
    return visit(get_storage_field(table_object)[0], context)


cdef int clear_table_for_gc(TableObject table_object) noexcept:
    clear_table(table_object)
    return 0


cdef object new_object_without_gc(type cls):
    cdef bint paused = pause_gc()
    try:
        return (<PyTypeObject *>cls).tp_new(cls, <PyObject *>NO_ARGUMENTS, NULL)
    finally:
        resume_gc(paused)


(<PyTypeObject *>SharedStorage).tp_traverse = <traverseproc>traverse_storage
(<PyTypeObject *>TableObject).tp_traverse = <traverseproc>traverse_table_object
(<PyTypeObject *>TableObject).tp_clear = <inquiry>clear_table_for_gc
