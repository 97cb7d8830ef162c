from cpython.object cimport PyObject
from libc.stdint cimport uint32_t

from zhash._core.layout cimport Table
from zhash._core.table_object cimport TableObject


cdef struct Cursor:
    # The entries that an iterator has yet to yield. They are consecutive in the table's order.
    const Table *table  # The cache's while the cursor is attached, then the snapshot's.
    size_t unread_count
    size_t end_position  # The number of entries up to and including the last unread one.
    size_t offset  # Where the search for the first unread entry starts.
    size_t last_index  # The index of the last unread entry.
    uint32_t index_version  # offset and last_index are valid while this equals the table's.
    bint is_attached  # Whether it is in the cache's list.
    # Set before a write, for use after it.
    size_t first_index  # The index of the first unread entry.
    bint is_after_write  # Whether the entry that is being removed or moved precedes first_index.
    PyObject *snapshot  # Borrowed from the iterator. Empty while the cursor is attached.
    Cursor *next

# cursors is the head of the cache's list. These functions require the cache's lock.
cdef int detach_all_cursors(TableObject cache, Cursor **cursors) except -1
cdef int detach_affected_cursors(TableObject cache, Cursor **cursors, size_t index) except -1
cdef int remove_entry_with_cursors(TableObject cache, Cursor **cursors, size_t index) except -1
cdef Py_ssize_t move_entry_with_cursors(TableObject cache, Cursor **cursors, size_t index) except -1
