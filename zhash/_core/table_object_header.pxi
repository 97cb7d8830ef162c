# A TableObject: the base of every container. It has a Table, which copies share until one of them writes.
#
# A TableObject owns its table's memory until it is copied. Then the memory passes to a SharedStorage, and
# each TableObject keeps a copy of the Table struct. Shared memory is read-only: no one lock covers it.
#
# The caller holds the object's lock, unless no other code can reach the object. Only a lookup can run Python
# code, and it runs none after its result is final. A write defers its decrefs to unlock_object(). A function
# either succeeds, or raises with the contents unchanged.

from cpython.object cimport PyObject
from libc.stdint cimport uint32_t

from zhash._core.compiler cimport debug_assert, likely, unlikely
from zhash._core.key cimport NEEDS_SLOW_PATH, RECORD, Key, Zval
from zhash._core.layout cimport MISSING, Table, get_first_index, get_last_index
from zhash._core.runtime cimport LockState, atomic_load, lock_object, unlock_object
from zhash._core.table cimport (
    append_entry, can_append_key, can_move_entry, erase_entry, find_key_fast, is_sparse, move_entry_to_end,
    replace_value, search_table_inline, shrink_table_if_sparse,
)

cimport cython


@cython.final
cdef class SharedStorage:
    cdef Table table
    cdef Py_ssize_t share_count  # Not the reference count, which is inexact without the GIL.
    cdef object file  # The buffer of a loaded file that contains the table, or None.

cdef class TableObject:
    cdef Table table
    cdef SharedStorage storage  # None while not shared. Assigned only through get_storage_field().
    cdef RankIndex *rank_index  # NULL until a table with holes is used by position.
    cdef object __weakref__

ctypedef object (*KeyConverter)(Table *source, Table *copy, Key *key)

cdef object new_object_without_gc(type cls)  # cls.__new__(cls), running no Python code.

cdef int share_table(TableObject table_object, TableObject source) except -1
cdef TableObject take_snapshot(TableObject table_object)
cdef TableObject lock_and_take_snapshot(TableObject table_object)
cdef int box_shared_records(TableObject snapshot) except -1
cdef TableObject copy_table_unboxed(TableObject snapshot, bint copies_values=*, KeyConverter convert_key=*)
cdef int attach_file(TableObject table_object, const Table *table, object file) except -1
cdef void clear_table(TableObject table_object) noexcept
cdef size_t get_allocated_bytes(TableObject table_object) noexcept
cdef size_t lock_and_get_sizeof(TableObject table_object) noexcept

# Each calls its _inline form, of which a copy takes kilobytes: use that only where a benchmark gains.
cdef Py_ssize_t find_key(TableObject table_object, Key *key) except -2
cdef int insert_entry(TableObject table_object, Key *key, Zval value) except -1

cdef int reserve_entries(TableObject table_object, Py_ssize_t count) except -1
cdef int presize_table(TableObject table_object, Key first, Py_ssize_t count) except -1
cdef int reorder_entries(TableObject table_object, const uint32_t *order) except -1
cdef int prepend_value(TableObject table_object, Zval value) except -1
cdef void renumber_keys_from_zero(TableObject table_object) noexcept
cdef Py_ssize_t get_index_at_position(TableObject table_object, size_t position) except -1
cdef Py_ssize_t get_position(TableObject table_object, size_t index) except -1

# The slow paths of the inline functions below.
cdef int detach_from_storage(TableObject table_object) except -1
cdef Py_ssize_t find_object_slow(TableObject table_object, object obj, Key *key) except -2
cdef Py_ssize_t find_any_object(TableObject table_object, object obj, Key *key) except -2  # Not to inline.
cdef Py_ssize_t find_key_slow(TableObject table_object, Key *key) except -2
cdef int prepare_insert(TableObject table_object, Key *key) except -1
cdef Py_ssize_t prepare_move(TableObject table_object, size_t index, bint last) except -1
cdef int replace_record_with_object(Zval *value) except -1
cdef void update_ranks_after_write(
    TableObject table_object, uint32_t old_version, Py_ssize_t deleted, Py_ssize_t inserted
) noexcept


cdef inline Table *get_table(TableObject table_object) noexcept nogil:
    return &table_object.table


cdef inline PyObject **get_storage_field(TableObject table_object) noexcept:
    """The address of the storage field. Through it, Cython does no incref or decref of its own."""
    return <PyObject **>(&table_object.table + 1)


cdef inline Py_ssize_t get_share_count(TableObject table_object) noexcept:
    """How many TableObjects use this table's memory."""
    cdef PyObject *storage = get_storage_field(table_object)[0]
    return 1 if table_object.storage is None else atomic_load(&(<SharedStorage>storage).share_count)


cdef inline bint is_shared(TableObject table_object) noexcept:
    """Whether a write would have to clone the table."""
    cdef PyObject *storage = get_storage_field(table_object)[0]
    if likely(table_object.storage is None):
        return False
    return get_share_count(table_object) > 1 or (<SharedStorage>storage).file is not None


cdef inline size_t get_table_identity(TableObject table_object) noexcept:
    """Equal for TableObjects that share a table, until one is written. 0 while the capacity is 0."""
    return <size_t>table_object.table.entry_buffer


cdef inline Py_ssize_t lock_and_get_count(TableObject table_object) noexcept:
    cdef LockState lock_state
    lock_object(&lock_state, <PyObject *>table_object)
    cdef Py_ssize_t count = table_object.table.count
    unlock_object(&lock_state)
    return count


cdef inline int unshare_table(TableObject table_object) except -1:
    """Make the table writable. Indices stay valid."""
    if unlikely(table_object.storage is not None):
        detach_from_storage(table_object)
    return 0


cdef inline Table *get_writable_table(TableObject table_object) noexcept:
    debug_assert(table_object.storage is None, "a shared table is being written")
    return &table_object.table


cdef inline Py_ssize_t find_key_inline(TableObject table_object, Key *key) except -2:
    """Return the index of key, or MISSING. May run Python code."""
    cdef Py_ssize_t index = search_table_inline(&table_object.table, key)
    cdef Key spill  # A copy for the cold call, so that the compiler keeps the key in registers.
    if unlikely(index == NEEDS_SLOW_PATH):
        spill = key[0]
        index = find_key_slow(table_object, &spill)
        key[0] = spill
    return index


cdef inline bint is_hint_valid(const Table *table, Py_ssize_t hint, uint32_t index_version) noexcept:
    """Whether hint, a batch lookup's result at index_version, is still the key's index."""
    return hint >= 0 and table.index_version == index_version


cdef inline Py_ssize_t find_key_with_hint(
    TableObject table_object, Key *key, Py_ssize_t hint, uint32_t index_version
) except -2:
    """A key that was missing is looked up again, because it may have been inserted since."""
    return hint if is_hint_valid(&table_object.table, hint, index_version) else find_key(table_object, key)


cdef inline Py_ssize_t find_object(TableObject table_object, object obj, Key *key) except -2:
    """Return the index of obj, or MISSING with key ready for insert_entry(). May run Python code."""
    return find_object_again(table_object, obj, key, False)


cdef inline Py_ssize_t find_object_again(
    TableObject table_object, object obj, Key *key, bint may_repeat
) except -2:
    cdef Py_ssize_t index = find_key_fast(&table_object.table, <PyObject *>obj, key, may_repeat)
    cdef Key spill
    if unlikely(index == NEEDS_SLOW_PATH):
        index = find_object_slow(table_object, obj, &spill)
        if index == MISSING:
            key[0] = spill
    return index


cdef inline int box_value_if_record(Zval *value) except -1:
    cdef Zval spill
    if unlikely(value.kind == RECORD):
        spill = value[0]
        replace_record_with_object(&spill)
        value[0] = spill
    return 0


cdef inline int insert_entry_inline(TableObject table_object, Key *key, Zval value) except -1:
    """Append a key that the last lookup found missing."""
    cdef uint32_t index_version
    cdef size_t index
    cdef Key spill
    box_value_if_record(&value)
    if unlikely(table_object.storage is not None or not can_append_key(&table_object.table, key)):
        spill = key[0]
        prepare_insert(table_object, &spill)
        key[0] = spill
    index_version = table_object.table.index_version
    index = append_entry(get_writable_table(table_object), key, value)
    if unlikely(table_object.rank_index != NULL):
        update_ranks_after_write(table_object, index_version, MISSING, index)
    return 0


cdef inline int overwrite_value(TableObject table_object, size_t index, Zval value) except -1:
    box_value_if_record(&value)
    unshare_table(table_object)
    replace_value(get_writable_table(table_object), index, value)
    return 0


cdef inline int delete_entry(TableObject table_object, size_t index) except -1:
    cdef uint32_t index_version = table_object.table.index_version
    unshare_table(table_object)
    erase_entry(get_writable_table(table_object), index)
    if unlikely(table_object.rank_index != NULL):
        update_ranks_after_write(table_object, index_version, index, MISSING)
    if unlikely(is_sparse(&table_object.table)):
        shrink_table_if_sparse(&table_object.table)
    return 0


cdef inline Py_ssize_t relocate_entry(TableObject table_object, size_t index, bint last) except -1:
    """Make an entry the last or the first. Return its new index."""
    cdef uint32_t index_version
    cdef size_t moved
    if index == (get_last_index(&table_object.table) if last else get_first_index(&table_object.table)):
        return index
    if unlikely(table_object.storage is not None or not can_move_entry(&table_object.table)):
        index = prepare_move(table_object, index, last)
    index_version = table_object.table.index_version
    moved = move_entry_to_end(get_writable_table(table_object), index, last)
    if unlikely(table_object.rank_index != NULL):
        update_ranks_after_write(table_object, index_version, index, moved)
    return moved
