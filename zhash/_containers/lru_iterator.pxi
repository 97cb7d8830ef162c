"""The iterator over an LRUCache, which yields the entries as they were when it was created.

A snapshot would give that result, but the next write would clone the table, in O(n). So the iterator
reads the cache's own table for as long as no write affects an entry that it has yet to yield:

    | already yielded | unread | stored or used since |

A write to an unread entry first detaches the iterator, which continues on a snapshot. The cache's
lock protects every field of an iterator.
"""


cdef enum:
    MAX_ATTACHED_CURSORS = 8  # Each write visits all of them.


@cython.final
@cython.internal
@cython.freelist(4)
@cython.no_gc_clear  # __dealloc__ needs the cache. Every cycle includes it, the snapshot or a value.
cdef class CacheIterator:
    cdef TableObject cache
    cdef TableObject snapshot
    cdef Cursor **cursors  # Points into the cache.
    cdef Cursor cursor
    cdef ViewKind view_kind
    cdef tuple pair  # The reusable item tuple. See new_item_reference().

    def __cinit__(self):
        self.snapshot = TableObject.__new__(TableObject)
        self.cursor.snapshot = <PyObject *>self.snapshot

    def __dealloc__(self):
        cdef LockState lock_state
        if self.cursors:
            lock_object(&lock_state, <PyObject *>self.cache)
            if self.cursor.is_attached:
                unlink_cursor(self.cursors, &self.cursor)
            unlock_object(&lock_state)

    def __iter__(self):
        return self

    def __next__(self):
        cdef PyObject *element
        cdef LockState lock_state
        lock_object(&lock_state, <PyObject *>self.cache)
        element = advance_iterator(self)
        unlock_object(&lock_state)
        if not element and not PyErr_Occurred():
            raise StopIteration
        return steal_reference(element)

    def __length_hint__(self):
        cdef LockState lock_state
        lock_object(&lock_state, <PyObject *>self.cache)
        unread_count = self.cursor.unread_count
        unlock_object(&lock_state)
        return unread_count

    def __reduce__(self):
        cdef CacheIterator duplicate = CacheIterator.__new__(CacheIterator)
        cdef LockState lock_state
        duplicate.cache, duplicate.cursors, duplicate.view_kind = self.cache, self.cursors, self.view_kind
        lock_object(&lock_state, <PyObject *>self.cache)
        try:
            if self.cursor.unread_count:
                update_indices(&self.cursor)
                source = self.cache if self.cursor.is_attached else self.snapshot
                read_from_snapshot(&duplicate.cursor, source)
                duplicate.cursor.offset = self.cursor.offset
                duplicate.cursor.unread_count = self.cursor.unread_count
        finally:
            unlock_object(&lock_state)
        return iter, (list(duplicate),)


cdef object create_cache_iterator(TableObject cache, Cursor **cursors, ViewKind view_kind):
    cdef CacheIterator iterator = CacheIterator.__new__(CacheIterator)
    cdef Cursor *cursor = &iterator.cursor
    cdef Table *table = get_table(cache)
    cdef LockState lock_state
    iterator.cache, iterator.cursors, iterator.view_kind = cache, cursors, view_kind
    lock_object(&lock_state, <PyObject *>cache)
    try:
        if table.count:
            limit_attached_cursors(cache, cursors)
            cursor.table, cursor.index_version = table, table.index_version
            cursor.last_index = get_last_index(table)
            cursor.unread_count = cursor.end_position = table.count
            cursor.is_attached, cursor.next = True, cursors[0]
            cursors[0] = cursor
    finally:
        unlock_object(&lock_state)
    return iterator


# ---- Reading

cdef PyObject *advance_iterator(CacheIterator iterator) noexcept:
    """As tp_iternext: NULL at the end, or with an exception set. The caller holds the cache's lock."""
    cdef Cursor *cursor = &iterator.cursor
    cdef Py_ssize_t index = MISSING
    if likely(cursor.unread_count):
        update_indices(cursor)
        # MISSING if the garbage collector has cleared the table.
        index = find_next_index(cursor.table, &cursor.offset, 1)
    if unlikely(index == MISSING):
        return finish_iteration(iterator)
    cursor.unread_count -= 1
    if iterator.view_kind != ITEMS:
        return new_key_or_value_reference(cursor.table, index, iterator.view_kind)
    cdef PyObject *item = new_item_reference(cursor.table, index, <PyObject *>iterator.pair)
    if not FREE_THREADED and unlikely(iterator.pair is None) and item:
        iterator.pair = <tuple>item
    return item


cdef PyObject *finish_iteration(CacheIterator iterator) noexcept:
    iterator.cursor.unread_count = 0
    if iterator.cursor.is_attached:
        unlink_cursor(iterator.cursors, &iterator.cursor)
    clear_table(iterator.snapshot)
    return NULL


cdef inline void update_indices(Cursor *cursor) noexcept:
    if unlikely(cursor.index_version != cursor.table.index_version):
        recompute_indices(cursor)


cdef void recompute_indices(Cursor *cursor) noexcept:
    """Takes O(n), like the resize or rehash that invalidated the indices."""
    cdef size_t offset = 0, _position
    for _position in range(cursor.end_position - cursor.unread_count):
        find_next_index(cursor.table, &offset, 1)
    cursor.offset = offset
    for _position in range(cursor.unread_count):
        cursor.last_index = find_next_index(cursor.table, &offset, 1)
    cursor.index_version = cursor.table.index_version


# ---- Detaching

cdef void unlink_cursor(Cursor **cursors, Cursor *cursor) noexcept:
    while cursors[0] != cursor:
        cursors = &cursors[0].next
    cursors[0] = cursor.next
    cursor.is_attached = False


cdef int read_from_snapshot(Cursor *cursor, TableObject source) except -1:
    share_table(<TableObject>cursor.snapshot, source)
    cursor.table = get_table(<TableObject>cursor.snapshot)
    cursor.index_version = cursor.table.index_version
    return 0


cdef int detach_cursor(TableObject cache, Cursor **link) except -1:
    """Give the cursor that link points to a snapshot, and remove it from the list. O(1)."""
    if link[0].unread_count:
        update_indices(link[0])
        read_from_snapshot(link[0], cache)
    unlink_cursor(link, link[0])
    return 0


cdef int detach_all_cursors(TableObject cache, Cursor **cursors) except -1:
    while cursors[0]:
        detach_cursor(cache, cursors)
    return 0


cdef int limit_attached_cursors(TableObject cache, Cursor **cursors) except -1:
    """Detach the oldest cursor if the list has no capacity for another."""
    cdef int _count
    for _count in range(MAX_ATTACHED_CURSORS - 1):
        if not cursors[0]:
            return 0
        cursors = &cursors[0].next
    return detach_all_cursors(cache, cursors)


cdef int detach_affected_cursors(TableObject cache, Cursor **cursors, size_t index) except -1:
    """Detach the cursors that have yet to yield the entry at index, and prepare the rest for its removal."""
    cdef size_t offset = get_offset(get_table(cache), index)
    while cursors[0]:
        if cursors[0].unread_count and prepare_cursor_for_write(cursors[0], offset):
            cursors = &cursors[0].next
        else:
            detach_cursor(cache, cursors)
    return 0


cdef inline bint prepare_cursor_for_write(Cursor *cursor, size_t write_offset) noexcept:
    """Return whether the entry at write_offset is outside the unread range."""
    update_indices(cursor)
    cursor.first_index = find_next_index(cursor.table, &cursor.offset, 1)
    cursor.offset -= 1  # Back to that entry, which is still unread.
    cursor.is_after_write = write_offset < cursor.offset
    return cursor.is_after_write or write_offset > get_offset(cursor.table, cursor.last_index)


# ---- Writing

cdef int remove_entry_with_cursors(TableObject cache, Cursor **cursors, size_t index) except -1:
    detach_affected_cursors(cache, cursors, index)
    delete_entry(cache, index)
    update_positions(get_table(cache), cursors[0])
    return 0


cdef Py_ssize_t move_entry_with_cursors(TableObject cache, Cursor **cursors, size_t index) except -1:
    """Move the entry at index to the end, and return its new index."""
    detach_affected_cursors(cache, cursors, index)
    index = relocate_entry(cache, index, True)
    update_positions(get_table(cache), cursors[0])
    return index


cdef void update_positions(const Table *table, Cursor *cursor) noexcept:
    while cursor:
        cursor.end_position -= cursor.is_after_write
        # Removing an entry increments index_version once, and changes no other index. A resize increments it
        # again.
        if table.index_version == <uint32_t>(cursor.index_version + 1):
            cursor.index_version, cursor.offset = table.index_version, get_offset(table, cursor.first_index)
        cursor = cursor.next


if not FREE_THREADED:
    set_next_slot(CacheIterator, <void *>advance_iterator)
