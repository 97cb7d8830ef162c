"""Converts between positions and indices."""


cdef inline void free_rank_index(TableObject table_object) noexcept:
    if table_object.rank_index:
        PyMem_Free(table_object.rank_index)
        table_object.rank_index = NULL


cdef void update_ranks_after_write(
    TableObject table_object, uint32_t old_version, Py_ssize_t deleted, Py_ssize_t inserted
) noexcept:
    """Record a write that deleted one index and inserted another. Either may be MISSING."""
    if table_object.rank_index.index_version != old_version:
        free_rank_index(table_object)
        return
    if deleted != MISSING:
        update_rank_index(table_object.rank_index, deleted, False)
    if inserted != MISSING:
        update_rank_index(table_object.rank_index, inserted, True)
    table_object.rank_index.index_version = table_object.table.index_version


cdef RankIndex *get_rank_index(TableObject table_object) except NULL:
    cdef RankIndex *rank_index = table_object.rank_index
    if not rank_index or rank_index.index_version != table_object.table.index_version:
        free_rank_index(table_object)
        table_object.rank_index = build_rank_index(&table_object.table)
    return table_object.rank_index


cdef Py_ssize_t get_index_at_position(TableObject table_object, size_t position) except -1:
    """Requires position < count."""
    if not has_holes(&table_object.table):
        return get_index_at_offset(&table_object.table, position)
    return select_by_rank(get_rank_index(table_object), &table_object.table, position)


cdef Py_ssize_t get_position(TableObject table_object, size_t index) except -1:
    if not has_holes(&table_object.table):
        return get_offset(&table_object.table, index)
    return compute_rank(get_rank_index(table_object), &table_object.table, index)
