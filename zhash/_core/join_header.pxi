# A Join iterates over the entries of a source table, and looks each key up in a target, without objects.
#
#     cdef Join join = start_join(&batch)
#     while advance_join(&join, source, target):
#         ...  # Use join.index and join.match.
#
# The source must be a snapshot. The loop may write to the target, whose lock the caller holds.

from libc.stdint cimport int32_t, uint32_t, uint64_t

from zhash._core.key cimport Key
from zhash._core.layout cimport MISSING, Table, advance_to_entry, get_offset
from zhash._core.table cimport BATCH_SIZE, are_entry_keys_identical, should_prefetch


cdef struct JoinBatch:
    # Entries that were looked up together, at these versions of the target.
    uint64_t version
    uint32_t index_version
    uint32_t indices[BATCH_SIZE]
    int32_t matches[BATCH_SIZE]
    Key keys[BATCH_SIZE]

cdef struct Join:
    # No call takes its address, so it stays in registers.
    size_t index  # Of the current entry in the source.
    Py_ssize_t match  # The index of its key in the target, or MISSING.
    Key *key  # If match is MISSING, the key, ready for insert_entry().
    size_t offset  # Of the next entry to read.
    size_t target_offset  # After the last match.
    size_t position  # In batch.
    size_t count
    JoinBatch *batch

cdef size_t fill_join_batch(JoinBatch *batch, const Table *source, size_t offset, Table *target) noexcept
cdef Py_ssize_t find_entry_key(TableObject target, const Table *source, size_t index, Key *key) except -2


cdef inline Join start_join(JoinBatch *batch) noexcept:
    return Join(0, MISSING, &batch.keys[0], 0, 0, 0, 0, batch)


cdef inline Py_ssize_t take_batch_match(Join *join, TableObject target) except -2:
    cdef JoinBatch *batch = join.batch
    cdef Py_ssize_t match = batch.matches[join.position]
    join.index, join.key = batch.indices[join.position], &batch.keys[join.position]
    join.position += 1
    if batch.index_version == target.table.index_version:
        if match >= 0 or (match == MISSING and batch.version == target.table.version):
            return match
    return find_key(target, join.key)


cdef inline bint advance_join(Join *join, const Table *source, TableObject target) except -1:
    """Return False at the end. May run Python code."""
    cdef Table *table = &target.table
    cdef size_t index
    if join.position == join.count:
        if not advance_to_entry(source, &join.offset, &join.index):
            return False
        # Related tables are often in the same order, which avoids the lookup.
        if advance_to_entry(table, &join.target_offset, &index):
            if are_entry_keys_identical(source, join.index, table, index):
                join.match = index
                return True
        if should_prefetch(table):
            join.position, join.count = 0, fill_join_batch(join.batch, source, join.offset - 1, table)
            join.offset = get_offset(source, join.batch.indices[join.count - 1]) + 1
    if join.position < join.count:
        join.match = take_batch_match(join, target)
    else:
        join.match = find_entry_key(target, source, join.index, join.key)
    if join.match != MISSING:
        join.target_offset = get_offset(table, join.match) + 1
    return True
